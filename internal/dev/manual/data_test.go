package manual

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// listing is what mpiport list --json prints.
type listing struct {
	Platforms []struct {
		Name, Description string
		Aliases, Stacks   []string
	}
	Stacks []struct {
		Name, Title string
		Aliases     []string
		Options     []struct {
			Name, Value, Why string
			Aliases          []string
		}
		Versions []struct {
			Version string
			Proven  []struct {
				Platform, Node string
				Emulated       bool
			}
		}
	}
}

func list(t *testing.T) (l listing) {
	t.Helper()
	if err := json.Unmarshal([]byte(output(t, "mpiport list --json")), &l); err != nil {
		t.Fatal(err)
	}
	return l
}

func platformTable(t *testing.T) string {
	var rows [][]string
	for _, p := range list(t).Platforms {
		rows = append(rows, []string{code(p.Name), code(p.Aliases...), code(p.Stacks...), plain(p.Description)})
	}
	return table([]string{"platform", "aliases", "builds", "machine"}, rows)
}

func stackTable(t *testing.T) string {
	var rows [][]string
	for _, s := range list(t).Stacks {
		var versions []string
		for _, v := range s.Versions {
			versions = append(versions, v.Version)
		}
		rows = append(rows, []string{s.Title, code(append([]string{s.Name}, s.Aliases...)...), strings.Join(versions, ", ")})
	}
	return table([]string{"stack", "names", "versions"}, rows)
}

func optionTable(t *testing.T) string {
	var rows [][]string
	for _, s := range list(t).Stacks {
		for _, o := range s.Options {
			if o.Value != "" {
				o.Name += "[=" + o.Value + "]"
			}
			rows = append(rows, []string{s.Name, code(append([]string{o.Name}, o.Aliases...)...), plain(o.Why)})
		}
	}
	return table([]string{"stack", "option", "meaning"}, rows)
}

func provenTable(t *testing.T) string {
	l := list(t)
	heading, rows := []string{"platform"}, make([][]string, len(l.Platforms))
	for i, p := range l.Platforms {
		rows[i] = []string{p.Name}
	}
	for _, s := range l.Stacks {
		for _, v := range s.Versions {
			if len(v.Proven) == 0 {
				continue
			}
			heading = append(heading, s.Title+" "+v.Version)
			for i, p := range l.Platforms {
				var nodes []string
				for _, proof := range v.Proven {
					if proof.Emulated {
						proof.Node += " (emulated)"
					}
					if proof.Platform == p.Name {
						nodes = append(nodes, proof.Node)
					}
				}
				rows[i] = append(rows[i], strings.Join(nodes, ", "))
			}
		}
	}
	return table(heading, rows)
}

func patchTable(t *testing.T) string {
	var rows [][]string
	for _, name := range files(t, ".patch", "patches") {
		field := func(label string) string {
			if match := regexp.MustCompile(`(?m)^` + label + ` (.*(?:\n +\S.*)*)`).FindStringSubmatch(read(t, name)); match != nil {
				return plain(match[1])
			}
			return ""
		}
		link := fmt.Sprintf("[%s](../../%s)", strings.TrimSuffix(strings.TrimPrefix(name, "patches/"), ".patch"), name)
		rows = append(rows, []string{link, cmp.Or(field("Versions:"), "all"), cmp.Or(field("Why:"), field(`Subject: \[PATCH\]`)), field("Upstream:")})
	}
	return table([]string{"patch", "versions", "why", "upstream"}, rows)
}

// value is any TOML value, as text.
type value string

func (v *value) UnmarshalTOML(data any) error {
	*v = value(fmt.Sprint(data))
	return nil
}

type settings map[string]value

func (s settings) words(separator string) (words []string) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if s[key] != "" {
			words = append(words, key+separator+string(s[key]))
		}
	}
	return words
}

type (
	// recipe is the part of a recipe's file that mpiport list does not print.
	recipe struct {
		Check map[string][]struct{ Subject string }
		Run   []struct {
			When, Env              settings
			Hosts, Launcher, Links value
			HasFile                value `toml:"has_file"`
			Why                    string
		}
		Scale struct {
			Model []struct {
				Name, Why    string
				When         settings
				QPs, Sockets cost
				Automatic    bool
			}
			Limit []struct {
				Networks    []string
				When        settings
				Counts, Why string
				Most        int
			}
		}
	}
	cost struct {
		PerPeer   int `toml:"per_peer"`
		MostPeers int `toml:"most_peers"`
		PerNode   int `toml:"per_node"`
		Fixed     int
	}
)

func (c cost) String() string {
	var terms []string
	if c.PerPeer > 0 {
		terms = append(terms, fmt.Sprintf("%d a peer", c.PerPeer))
	}
	if c.MostPeers > 0 {
		terms[0] += fmt.Sprintf(" (up to %d peers)", c.MostPeers)
	}
	if c.PerNode > 0 {
		terms = append(terms, fmt.Sprintf("%d for each other node", c.PerNode))
	}
	if c.Fixed > 0 {
		terms = append(terms, strconv.Itoa(c.Fixed))
	}
	return strings.Join(terms, " + ")
}

func decode[T any](t *testing.T, name string) (file T) {
	t.Helper()
	if _, err := toml.Decode(read(t, name), &file); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return file
}

// recipeTable has the rows of every recipe file, each after the names of the stacks that have it.
func recipeTable(t *testing.T, heading []string, rowsOf func(recipe) [][]string) string {
	t.Helper()
	var rows [][]string
	for _, name := range files(t, ".toml", "recipes") {
		stack := strings.TrimSuffix(strings.Split(name, "/")[1], path.Ext(name))
		for _, row := range rowsOf(decode[recipe](t, name)) {
			if i := slices.IndexFunc(rows, func(other []string) bool { return slices.Equal(other[1:], row) }); i < 0 {
				rows = append(rows, append([]string{stack}, row...))
			} else if !strings.HasSuffix(rows[i][0], stack) {
				rows[i][0] += ", " + stack
			}
		}
	}
	return table(append([]string{"stack"}, heading...), rows)
}

func checkTable(t *testing.T) string {
	return recipeTable(t, []string{"check", "subject"}, func(r recipe) (rows [][]string) {
		for _, kind := range slices.Sorted(maps.Keys(r.Check)) {
			for _, check := range r.Check[kind] {
				rows = append(rows, []string{kind, plain(check.Subject)})
			}
		}
		return rows
	})
}

func tuningTable(t *testing.T) string {
	return recipeTable(t, []string{"when", "setting", "why"}, func(r recipe) (rows [][]string) {
		for _, run := range r.Run {
			only := settings{"hosts": run.Hosts, "launcher": run.Launcher, "links": run.Links, "has_file": run.HasFile}
			rows = append(rows, []string{code(append(run.When.words(" "), only.words(" ")...)...), code(run.Env.words("=")...), plain(run.Why)})
		}
		return rows
	})
}

func modelTable(t *testing.T) string {
	return recipeTable(t, []string{"model", "when", "QPs", "sockets", "why"}, func(r recipe) (rows [][]string) {
		for _, m := range r.Scale.Model {
			name := code(m.Name)
			if m.Automatic {
				name += " (automatic)"
			}
			rows = append(rows, []string{name, code(m.When.words(" ")...), m.QPs.String(), m.Sockets.String(), plain(m.Why)})
		}
		return rows
	})
}

func limitTable(t *testing.T) string {
	return recipeTable(t, []string{"where", "at most", "why"}, func(r recipe) (rows [][]string) {
		for _, l := range r.Scale.Limit {
			rows = append(rows, []string{code(append(l.Networks, l.When.words(" ")...)...), fmt.Sprintf("%d %s", l.Most, l.Counts), plain(l.Why)})
		}
		return rows
	})
}

func ruleTable(t *testing.T) string {
	type file struct {
		Rule map[string]struct{ Severity, Cause, Remedy string }
	}
	var rows [][]string
	for _, name := range files(t, ".toml", "rules") {
		for id, rule := range decode[file](t, name).Rule {
			rows = append(rows, []string{code(id), rule.Severity, plain(rule.Cause), plain(rule.Remedy)})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return table([]string{"id", "severity", "cause", "fix"}, rows)
}

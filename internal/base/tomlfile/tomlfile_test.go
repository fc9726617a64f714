package tomlfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/usage"
)

type sample struct {
	Name  string            `toml:"name"`
	Count int               `toml:"count"`
	Wait  Duration          `toml:"wait"`
	Words []string          `toml:"words"`
	Env   map[string]string `toml:"env"`
	Items []item            `toml:"item"`
	Pos   Pos               `toml:"-"`
}

type item struct {
	Why   string `toml:"why"`
	Parts []item `toml:"part"`
	Pos   Pos    `toml:"-"`
}

func decode(s *sample, text string) error {
	doc, err := Parse("f.toml", strings.NewReader(text))
	if err != nil {
		return err
	}
	return doc.Decode(s)
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"\nnam = 'a'": `f.toml:2: unknown key "nam"; did you mean "name"?`,
		"[[item]]\nwyh = 'a'\n[[item]]\nwhy = 'b'":   `f.toml:2: unknown key "wyh"; did you mean "why"?`,
		"[[item]]\n[[item]]\n[[item.part]]\nwhy = 1": `f.toml:4: item.part.why must be text in quotes, not 1; write "1"`,
		"item = [\n{why = 'a'},\n{whi = 'b'}]":       `f.toml:3: unknown key "whi"`,
		"name = 2.10":                                `f.toml:1: name must be text in quotes, not 2.10; write "2.10"`,
		"\n\nname = 4.1.4":                           `put text and versions in quotes: name = "4.1.4"`,
		"name = juno\n":                              `put text and versions in quotes: name = "juno"`,
		"name =\u00a0'a'":                            `f.toml:1: expected value but found '\u00a0' instead; the line has a no-break space`,
		"\nname = 'caf\xe9'":                         `f.toml:2: invalid UTF-8 byte: 0xe9; save the file as UTF-8`,
		"count = '3'":                                `count must be a whole number, not the text "3"`,
		"wait = 30":                                  `wait must be text in quotes`,
		"wait = '30'":                                `write one with its unit`,
		"words = 'a'":                                `words must be a list in [brackets]`,
		"env = 'a'":                                  `env must be a table`,
		"[item]\nwhy = 'a'":                          `f.toml:1: item must be a list of tables, each headed [[item]]`,
		"name = 'a'\nname = 'b'":                     `f.toml:2: `,
		"schema = 2\nlater = true":                   `f.toml:1: schema 2 is not one that this mpiport reads`,
		strings.Repeat("#", MaxBytes+1):              `larger than the limit of 256 KiB`,
		"a" + strings.Repeat(".a", 100_000) + " = 1": `nest deeper than the limit`,
		"a = " + strings.Repeat("{a=", 50_000):       `nest deeper than the limit`,
		"a = " + strings.Repeat("[", 200_000):        `nest deeper than the limit`,
	} {
		if err := decode(&sample{}, text); err == nil || !strings.Contains(err.Error(), want) || !usage.Is(err) {
			t.Errorf("%.60q: got %.200v, want a usage error with %q", text, err, want)
		}
	}
}

func TestLaterFilesAreLaidOverEarlier(t *testing.T) {
	var s sample
	for _, text := range []string{
		"name = 'a'\nwait = '90s'\nwords = ['x']\nenv.A = '1'\n[[item]]\nwhy = 'first'",
		"\n\nname = 'b'\nwords = ['y']\nenv.B = '2'\n[[item]]\nwhy = 'second'",
	} {
		if err := decode(&s, text); err != nil {
			t.Fatal(err)
		}
	}
	if s.Name != "b" || s.Wait.Duration != 90*time.Second || !slices.Equal(s.Words, []string{"y"}) || len(s.Env) != 2 || len(s.Items) != 2 {
		t.Errorf("got %+v", s)
	}
	if name, wait := s.Pos.Key("name").Line, s.Pos.Key("wait").Line; name != 3 || wait != 2 {
		t.Errorf("name and wait are at lines %d and %d, want 3 and 2", name, wait)
	}
}

func TestSavingChangesNeitherValuesNorLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			text        string
			whys        []string
			headerLines []int
		)
		for range rapid.IntRange(1, 6).Draw(t, "items") {
			text += rapid.SampledFrom([]string{"", "\n", "# [[item]]\n", " \t\n\n"}).Draw(t, "gap")
			why := rapid.StringMatching(`[a-zé#=\[\]]([a-z \n]{0,12})`).Draw(t, "why")
			whys, headerLines = append(whys, why), append(headerLines, strings.Count(text, "\n")+1)
			text += fmt.Sprintf("[[item]]\nwhy = '''%s'''\n", why)
		}
		text = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") +
			strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end"))
		var s sample
		if err := decode(&s, text); err != nil || len(s.Items) != len(whys) {
			t.Fatalf("got %+v, %v", s, err)
		}
		for i, got := range s.Items {
			if got.Why != whys[i] || got.Pos.Line != headerLines[i] {
				t.Fatalf("item %d is %q at line %d, want %q at line %d", i, got.Why, got.Pos.Line, whys[i], headerLines[i])
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add("name = 'a'\n[[item]]\npart = [{why = 'b'}]\n[env]\nA = 1979-05-27")
	f.Fuzz(func(t *testing.T, text string) {
		if err := decode(&sample{}, text); err != nil && (!usage.Is(err) || !strings.HasPrefix(err.Error(), "f.toml")) {
			t.Errorf("%v does not name the file as a usage error", err)
		}
	})
}

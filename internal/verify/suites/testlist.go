package suites

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// upstreamEntry is a line of a list in the form of MPICH's: PROGRAM [RANKS [KEY=VALUE...]].
type upstreamEntry struct {
	// program is its directory's last part and its name: pt2pt/sendall.
	program string
	ranks   int
	args    []string
	env     []string
	// limit is zero for the usual one.
	limit time.Duration
	// skip is why it is not run.
	skip string
}

const (
	defaultEntryRanks = 2
	maxEntryRanks     = 1024
	maxEntryTime      = 30 * 24 * time.Hour
)

var (
	// configureSwitch begins a line that upstream's configure would keep or turn into a comment.
	configureSwitch = regexp.MustCompile(`^@(\w+)@`)
	programSyntax   = regexp.MustCompile(`^\w[\w-]*$`)
	makeVariable    = regexp.MustCompile(`(?m)^(\w+)_(SOURCES|CPPFLAGS)[ \t]*=(.*)$`)
)

// name tells apart the entries of one program.
func (e upstreamEntry) name() string {
	return strings.Join(slices.Concat([]string{e.program, "-n", strconv.Itoa(e.ranks)}, e.args, e.env), " ")
}

// matches takes a glob for the directory, the program or both.
func (e upstreamEntry) matches(glob string) bool {
	return slices.ContainsFunc([]string{e.program, path.Dir(e.program), path.Base(e.program)}, func(name string) bool {
		matched, _ := path.Match(glob, name) // options are checked for bad globs
		return matched
	})
}

// parseTestList skips, with the reason, an entry that it cannot honour.
func parseTestList(directory, text string, mostGigabytes float64) []upstreamEntry {
	var entries []upstreamEntry
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		e := upstreamEntry{ranks: defaultEntryRanks}
		line = strings.TrimSpace(line)
		if match := configureSwitch.FindStringSubmatch(line); match != nil {
			line, e.skip = line[len(match[0]):], "upstream runs it only if configured for "+match[1]
		}
		fields := strings.Fields(line)
		if len(fields) == 0 || !programSyntax.MatchString(fields[0]) {
			continue
		}
		e.program = directory + "/" + fields[0]
		if len(fields) > 1 {
			if ranks, err := strconv.Atoi(fields[1]); err == nil && ranks > 0 && ranks <= maxEntryRanks {
				e.ranks = ranks
			} else {
				e.skip = fmt.Sprintf("the list gives it %q ranks", fields[1])
			}
			for _, field := range fields[2:] {
				e.take(field, mostGigabytes)
			}
		}
		entries = append(entries, e)
	}
	return entries
}

func (e *upstreamEntry) take(field string, mostGigabytes float64) {
	key, value, hasValue := strings.Cut(field, "=")
	switch {
	case !hasValue, key == "strict", key == "lock", key == "mpix":
		// Upstream ignores a bare word. The keys are for testing another MPI, or several tests at once.
	case key == "arg":
		e.args = append(e.args, value)
	case key == "env" && strings.Contains(value, "="):
		e.env = append(e.env, value)
	case key == "timeLimit":
		e.limit = time.Duration(min(figure(value), maxEntryTime.Seconds()) * float64(time.Second))
	case key == "xfail":
		e.skip = "upstream expects it to fail"
	case key == "mem":
		if figure(value) > mostGigabytes {
			e.skip = fmt.Sprintf("it needs %g GB of memory", figure(value))
		}
	default:
		e.skip = fmt.Sprintf("mpiport cannot honour %q", field)
	}
}

// makeRules holds the sources and the macros that a Makefile.am gives to some of its programs.
type makeRules map[string][]string

func parseMakeRules(text string) makeRules {
	rules := makeRules{}
	for _, match := range makeVariable.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		rules[match[1]+" "+match[2]] = strings.Fields(match[3])
	}
	return rules
}

func (r makeRules) sources(program string) []string {
	if sources := r[program+" SOURCES"]; len(sources) > 0 {
		return sources
	}
	return []string{program + ".c"}
}

func (r makeRules) macros(program string) []string {
	return slices.DeleteFunc(slices.Clone(r[program+" CPPFLAGS"]), func(flag string) bool { return !strings.HasPrefix(flag, "-D") })
}

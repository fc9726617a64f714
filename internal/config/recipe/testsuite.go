package recipe

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// TestSuite describes the tests in the stack's source. Its paths are below the source's root.
type TestSuite struct {
	// Folders each hold C programs, and a file named List with a line for each run or subdirectory.
	Folders []string `toml:"folders"`
	List    string   `toml:"list"`
	// More has further lines, by directory, as the cases' names have it.
	More map[string][]string `toml:"more"`
	// Support lists globs for the C files that every program is linked with.
	Support []string `toml:"support"`
	Include []string `toml:"include"`
	// Headers are those that the suite's configure would write. Each gets Defines: NAME or NAME=VALUE.
	Headers []string `toml:"headers"`
	Defines []string `toml:"defines"`
	// MemoryGigabytes is the most that a test may say it needs, and still be run.
	MemoryGigabytes int `toml:"memory_gb"`
	// Passed matches the line of a test that passed. Failed captures the count of errors of one that did not.
	Passed Pattern `toml:"passed"`
	Failed Pattern `toml:"failed"`
	// Switches has what configure would put for each @NAME@ in a list. A line with any other is not run.
	Switches map[string]string `toml:"switches" digest:"omitempty"`
	// OneHost holds globs of the cases whose ranks must see the same files.
	OneHost []string    `toml:"one_host" digest:"omitempty"`
	Skips   []SuiteSkip `toml:"skip" digest:"omitempty"`
	// Others, if set, offers the suite to every MPI that has none.
	Others *OtherStacks `toml:"others" digest:"omitempty"`
	Pos    tomlfile.Pos `toml:"-"`
}

// SuiteSkip leaves out some cases of a TestSuite.
type SuiteSkip struct {
	Rule
	// Cases holds globs of a directory, a program or a case's whole name.
	Cases []string `toml:"cases"`
	// Emulated leaves them out only on an emulated node, and only from a whole run.
	Emulated bool `toml:"emulated" digest:"omitempty"`
}

// OtherStacks is how a TestSuite differs for an MPI that it did not come with.
type OtherStacks struct {
	Defines []string    `toml:"defines"`
	Skips   []SuiteSkip `toml:"skip"`
}

// MakeCheck names the folders of the build tree whose programs Automake's make check would run.
type MakeCheck struct {
	// Support are folders that are made first.
	Support []string `toml:"support"`
	Folders []string `toml:"folders"`
	// Runs has the arguments for each run of a folder's programs, by the last part of its path.
	Runs map[string][]string `toml:"runs"`
	Pos  tomlfile.Pos        `toml:"-"`
}

func (t TestSuite) validate(options []string) error {
	errs := []error{
		requireList(t.Pos, "folders", t.Folders), requireText(t.Pos, "list", t.List), checkGlobs(t.Pos.Key("support"), t.Support...),
		checkInSource(t.Pos, map[string][]string{"folders": t.Folders, "support": t.Support, "include": t.Include, "headers": t.Headers}),
		checkGlobs(t.Pos.Key("one_host"), t.OneHost...),
	}
	for _, name := range slices.Sorted(maps.Keys(t.More)) {
		top, _, _ := strings.Cut(name, "/")
		errs = append(errs, checkChoice(t.Pos.Key("more"), "directory", top, lastParts(t.Folders)...))
	}
	skips := t.Skips
	if t.Others != nil {
		skips = slices.Concat(skips, t.Others.Skips)
	}
	for _, skip := range skips {
		errs = append(errs, skip.validate(options), requireList(skip.Pos, "cases", skip.Cases), checkGlobs(skip.Pos.Key("cases"), skip.Cases...))
	}
	if t.Passed.re == nil || t.Passed.re.MatchString("") {
		errs = append(errs, t.Pos.Key("passed").Errorf("any line would pass a test; give passed = '...' with the words that it prints"))
	}
	return firstError(append(errs, checkCaptures(t.Pos.Key("failed"), t.Failed, "the count of errors"))...)
}

func (m MakeCheck) validate() error {
	errs := []error{requireList(m.Pos, "folders", m.Folders), checkInSource(m.Pos, map[string][]string{"folders": m.Folders, "support": m.Support})}
	for _, name := range slices.Sorted(maps.Keys(m.Runs)) {
		errs = append(errs, checkChoice(m.Pos.Key("runs"), "directory", name, lastParts(m.Folders)...))
	}
	return firstError(errs...)
}

// checkInSource takes a table's paths by their key.
func checkInSource(table tomlfile.Pos, paths map[string][]string) error {
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		if i := slices.IndexFunc(paths[key], func(path string) bool { return !isBelow(path) }); i >= 0 {
			return table.Key(key).Errorf(`%q is not a path inside the source; write one such as "test/mpi/coll"`, paths[key][i])
		}
	}
	return nil
}

func lastParts(paths []string) (names []string) {
	for _, whole := range paths {
		names = append(names, path.Base(whole))
	}
	return names
}

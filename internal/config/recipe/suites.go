package recipe

import (
	_ "embed" // for the shared benchmarks
	"slices"
	"strings"
	"sync"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Suites holds the benchmarks and tests that come with the stack. docs/reference/configuration.md is the reference of its keys.
type Suites struct {
	Benchmarks []Benchmark `toml:"benchmark"`
	TestSuite  *TestSuite  `toml:"test_suite"`
	MakeCheck  *MakeCheck  `toml:"make_check" digest:"omitempty"`
	Blame      Blame       `toml:"blame"`
	// ForbidTCP says when, on all hosts, the stack's own choice of transport must not be TCP.
	ForbidTCP []Rule     `toml:"forbid_tcp"`
	KnownBugs []KnownBug `toml:"known_bug"`
}

// The tests that benchmarks belong to.
const (
	OSU = "osu"
	IMB = "imb"
)

// Benchmark is a program that an install may have, which prints a row of numbers for each message size.
type Benchmark struct {
	Test string `toml:"test"`
	Name string `toml:"name"`
	// Program lists globs below the prefix, best first.
	Program []string `toml:"program"`
	Args    []string `toml:"args"`
	// Ranks is zero for the whole job.
	Ranks int `toml:"ranks"`
	// The columns count from 1, which is the size. They hold microseconds and MB/s.
	LatencyColumn   int          `toml:"latency_column"`
	BandwidthColumn int          `toml:"bandwidth_column"`
	Pos             tomlfile.Pos `toml:"-"`
}

// Blame reads from a launcher's output where a rank died.
type Blame struct {
	// Patterns each capture a host's name.
	Patterns []Pattern    `toml:"patterns"`
	Pos      tomlfile.Pos `toml:"-"`
}

//go:embed benchmarks.toml
var sharedBenchmarksText string

var sharedBenchmarks = sync.OnceValues(func() ([]Benchmark, error) {
	document, err := tomlfile.Parse("benchmarks.toml", strings.NewReader(sharedBenchmarksText))
	if err != nil {
		return nil, err
	}
	var shared Suites
	err = document.Decode(&shared)
	return shared.Benchmarks, err
})

// BenchmarksOf lists a test's benchmarks. Of several with one name, the last counts.
func (s Suites) BenchmarksOf(test string) []Benchmark {
	var found []Benchmark
	for _, b := range s.Benchmarks {
		if b.Test != test {
			continue
		}
		if i := slices.IndexFunc(found, func(known Benchmark) bool { return known.Name == b.Name }); i >= 0 {
			found[i] = b
		} else {
			found = append(found, b)
		}
	}
	return found
}

func (r *Recipe) finishSuites() error {
	shared, err := sharedBenchmarks()
	r.Benchmarks = slices.Concat(shared, r.Benchmarks)
	errs := []error{err}
	for _, b := range r.Benchmarks {
		errs = append(errs, b.validate())
	}
	for _, pattern := range r.Blame.Patterns {
		errs = append(errs, checkCaptures(r.Blame.Pos.Key("patterns"), pattern, "the host's name"))
	}
	for _, rule := range r.ForbidTCP {
		errs = append(errs, rule.validate(r.OptionNames()))
	}
	for _, bug := range r.KnownBugs {
		errs = append(errs, bug.Rule.validate(r.OptionNames()), bug.validate())
	}
	if r.TestSuite != nil {
		errs = append(errs, r.TestSuite.validate(r.OptionNames()))
	}
	if r.MakeCheck != nil {
		errs = append(errs, r.MakeCheck.validate())
	}
	return firstError(errs...)
}

func (b Benchmark) validate() error {
	badColumn := func(column int) bool { return column < 0 || column == 1 }
	if badColumn(b.LatencyColumn) || badColumn(b.BandwidthColumn) || (b.LatencyColumn == 0 && b.BandwidthColumn == 0) {
		return b.Pos.Errorf("this benchmark needs latency_column or bandwidth_column, of 2 or more: the size is column 1")
	}
	if b.Ranks < 0 {
		return b.Pos.Key("ranks").Errorf("ranks cannot be %d; give a count, or leave it out for the whole job", b.Ranks)
	}
	return firstError(
		checkChoice(b.Pos.Key("test"), "benchmark test", b.Test, OSU, IMB),
		requireText(b.Pos, "name", b.Name), requireList(b.Pos, "program", b.Program),
		checkGlobs(b.Pos.Key("program"), b.Program...), checkPlaceholders(b.Pos.Key("args"), []string{"{ranks}"}, b.Args...),
	)
}

func requireList(table tomlfile.Pos, key string, list []string) error {
	if len(list) == 0 {
		return table.Errorf(`this table has no %s; add %s = ["..."]`, key, key)
	}
	return nil
}

func checkCaptures(pos tomlfile.Pos, pattern Pattern, what string) error {
	if pattern.re == nil || pattern.re.NumSubexp() == 0 {
		return pos.Errorf("this needs a pattern with parentheses around %s", what)
	}
	return nil
}

package upstream

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// testCase is one run of one program.
type testCase struct {
	// program is its directories and its name: threads/pt2pt/alltoall.
	program string
	// sourceDir is that of a listed program, below the source's root.
	sourceDir string
	// ranks is zero for a program of make check, which runs without a launcher.
	ranks                   int
	args, env, launcherArgs []string
	// limit is zero for the usual one.
	limit time.Duration
	// mustFail asks for a status other than 0, and silent for no line that says that it passed.
	mustFail, silent bool
	// alone keeps other cases from running beside it.
	alone bool
	// skip is why it is not run.
	skip string
	// wholePart marks the skip that stands for all the lists, or for all of make check.
	wholePart bool
	// uncompiled is set if its program could not be built.
	uncompiled *launch.CompileError
}

// name tells apart the cases of one program.
func (c testCase) name() string {
	words := []string{c.program}
	if c.ranks > 0 {
		words = append(words, "-n", strconv.Itoa(c.ranks))
	}
	return strings.Join(slices.Concat(words, c.args, c.env), " ")
}

// matches takes a glob for the whole name, for the program, or for a directory above it.
func (c testCase) matches(glob string) bool {
	names := []string{c.name()}
	for name := path.Clean(c.program); name != "."; name = path.Dir(name) {
		names = append(names, name)
	}
	return slices.ContainsFunc(names, func(name string) bool { return globMatches(glob, name) })
}

// pickedBy also takes the program's bare name, as --upstream-only does.
func (c testCase) pickedBy(glob string) bool {
	return c.matches(glob) || globMatches(glob, path.Base(c.program))
}

func globMatches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // options and recipes are checked for bad globs
	return matched
}

// Result is how a case went.
type Result struct {
	result.Case
	// Output has the useful lines of a failure.
	Output []string `json:"output,omitempty"`
}

func (r *Result) fail(failure result.Failure, reason string) {
	r.Verdict, r.Failure, r.Reason = result.Fail, failure, reason
}

func skipped(name, reason string) Result {
	return Result{Case: result.Case{
		Name: name, Transport: launch.DefaultTransport.Name, Outcome: result.Outcome{Verdict: result.Skip, Reason: reason},
	}}
}

// Package upstream runs the tests that come with a stack: the lists of a recipe's test_suite, which
// may serve any MPI, and the programs of its make check.
package upstream

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// Resources are what only the caller can give. Each may be missing.
type Resources struct {
	// Fetch gets the source of a release.
	Fetch func(ctx context.Context, stack *recipe.Recipe, release recipe.Release) (Source, error)
	// Revision is the source of an install that need not be of a release.
	Revision *Source
	// OpenTree locks the tree in which the install was built. Its error completes a sentence about the install.
	OpenTree func(ctx context.Context) (tree BuildTree, release func(), err error)
	// Dir lasts from one run of the install to the next. It keeps the programs, and what an interrupted run has done.
	Dir string
	// PeerDirs are the Dirs of other installs.
	PeerDirs []string
}

// Source is a stack's, on this machine's disk.
type Source struct {
	// ID changes with its contents.
	ID string
	// Unpack makes dir.
	Unpack func(ctx context.Context, dir string) error
}

// Config says which cases to run, and on what.
type Config struct {
	Resources
	Testbed  *launch.Testbed
	Compiler launch.Compiler
	// Recipes are searched for a suite that serves other stacks.
	Recipes []*recipe.Recipe
	// Only holds globs that pick some cases.
	Only []string
}

// Suite is an install's cases, with their programs on the hosts.
type Suite struct {
	Config
	// all has the cases that Only leaves out too.
	all, cases []testCase
	// lists is the recipe's table that the listed cases come from.
	lists *recipe.TestSuite
	// made says what the programs were made from.
	made inputs.Set
	// nodeDir is where the hosts see the programs.
	nodeDir string
}

// unavailable is why a part of the tests cannot be had, which is a skip and no error.
type unavailable string

func (u unavailable) Error() string { return string(u) }

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// Prepare builds the programs that no earlier run has left, and brings them to the hosts.
func Prepare(ctx context.Context, config Config) (*Suite, error) {
	s := &Suite{Config: config, made: inputs.Set{}}
	if s.Dir == "" {
		s.Dir = filepath.Join(s.Testbed.WorkDir, "upstream")
	}
	if err := os.MkdirAll(s.programDir(), 0o755); err != nil {
		return nil, err
	}
	build, err := s.openLists(ctx)
	if err = s.skipIfUnavailable(ctx, "", err); err != nil {
		return nil, err
	}
	if err := s.skipIfUnavailable(ctx, checkDir, s.makeCheck(ctx)); err != nil {
		return nil, err
	}
	if err := s.pick(); err != nil {
		return nil, err
	}
	if build != nil {
		if err := build.compile(ctx, s.cases); err != nil {
			return nil, err
		}
	}
	s.nodeDir, err = s.Testbed.Node.Provide(ctx, s.programDir())
	return s, err
}

func (s *Suite) programDir() string { return filepath.Join(s.Dir, "programs") }

// skipIfUnavailable makes one case of a part that cannot be had.
func (s *Suite) skipIfUnavailable(ctx context.Context, part string, err error) error {
	reason, is := errors.AsType[unavailable](err)
	if !is || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	s.all = append(s.all, testCase{program: part, skip: string(reason), wholePart: true})
	return nil
}

func (s *Suite) pick() error {
	// What was asked for may be in a part that is missing.
	complete := !slices.ContainsFunc(s.all, func(c testCase) bool { return c.wholePart })
	for _, glob := range s.Only {
		if complete && !slices.ContainsFunc(s.all, func(c testCase) bool { return c.pickedBy(glob) }) {
			return usage.Errorf("--upstream-only %q matches none of upstream's %d tests; their names are like %s", glob, len(s.all), s.all[0].program)
		}
	}
	s.cases = slices.DeleteFunc(slices.Clone(s.all), func(c testCase) bool {
		return len(s.Only) > 0 && !c.wholePart && !slices.ContainsFunc(s.Only, c.pickedBy)
	})
	return nil
}

package upstream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// origin is the release whose lists test an install.
type origin struct {
	stack   *recipe.Recipe
	release recipe.Release
	// own says that the install is of that very release.
	own bool
}

// chooseOrigin takes the install's own release, or else the default one of a suite that serves others.
func (s *Suite) chooseOrigin() (origin, error) {
	stack := s.Testbed.Recipe
	reason := "recipe " + stack.Name + " names no test suite in its source"
	if stack.TestSuite != nil {
		release, err := stack.Release(s.Testbed.Version)
		if err == nil || s.Revision != nil {
			return origin{stack, release, true}, nil
		}
		reason = fmt.Sprintf("the source cannot be had: %s; add a [[release]] for it to recipes/%s.toml in a site directory", oneLine(err), stack.Name)
	}
	for _, other := range slices.Concat([]*recipe.Recipe{stack}, s.Recipes) {
		if other.TestSuite == nil || other.TestSuite.Others == nil {
			continue
		}
		if release, err := other.Release(other.Default); err == nil {
			return origin{other, release, false}, nil
		}
	}
	return origin{}, unavailable(reason)
}

func (s *Suite) fetch(ctx context.Context, from origin) (Source, error) {
	if from.own && s.Revision != nil {
		return *s.Revision, nil
	}
	if s.Fetch == nil {
		return Source{}, unavailable("this command fetches no source; run it with mpiport smoke")
	}
	source, err := s.Fetch(ctx, from.stack, from.release)
	if err != nil {
		return Source{}, unavailable("the source cannot be had: " + oneLine(err))
	}
	return source, nil
}

// openLists adds the listed cases, and returns what compiles their programs.
func (s *Suite) openLists(ctx context.Context) (*suiteBuild, error) {
	from, err := s.chooseOrigin()
	if err != nil {
		return nil, err
	}
	source, err := s.fetch(ctx, from)
	if err != nil {
		return nil, err
	}
	s.lists = from.stack.TestSuite
	b := &suiteBuild{Suite: s, own: from.own, tree: filepath.Join(s.Dir, "source")}
	s.made["source"] = []string{source.ID}
	if err := b.unpack(ctx, source); err != nil {
		return nil, err
	}
	if err := b.readHeader(ctx); err != nil {
		return nil, err
	}
	s.made["programs"] = b.recipeInputs()

	ownLauncher := from.own && !s.Testbed.Conditions.OtherLauncher
	cases, err := listReader{tree: os.DirFS(b.tree), suite: s.lists, standard: b.header.standard, ownLauncher: ownLauncher}.cases()
	if err != nil {
		return nil, unavailable("the source's test suite is not as the recipe says: " + err.Error())
	}
	skips := s.lists.Skips
	if !from.own {
		s.Testbed.Say("taking the tests of %s %s", from.stack.Name, from.release.Version)
		skips = slices.Concat(skips, s.lists.Others.Skips)
	}
	s.all = append(s.all, s.withSkips(cases, skips)...)
	return b, nil
}

func (s *Suite) withSkips(cases []testCase, skips []recipe.SuiteSkip) []testCase {
	for _, skip := range skips {
		if !s.Testbed.Conditions.OnAnyHost(skip.When) || skip.Emulated && (len(s.Only) > 0 || !s.Testbed.Node.Emulated()) {
			continue
		}
		for i, c := range cases {
			if c.skip == "" && slices.ContainsFunc(skip.Cases, c.matches) {
				cases[i].skip = strings.TrimSpace(skip.Why)
			}
		}
	}
	return cases
}

// unpack keeps only the top directories that the suite uses.
func (b *suiteBuild) unpack(ctx context.Context, source Source) error {
	var tops []string
	for _, name := range slices.Concat(b.lists.Folders, b.lists.Support, b.lists.Include, b.lists.Headers) {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, top)
	}
	slices.Sort(tops)
	tops = slices.Compact(tops)
	made := inputs.Set{"source": {source.ID}, "directories": tops}
	if isStamped(b.tree, made) {
		return nil
	}
	b.Testbed.Say("unpacking the source, for its tests")
	if err := os.RemoveAll(b.tree); err != nil {
		return err
	}
	if err := source.Unpack(ctx, b.tree); err != nil {
		return unavailable("the source cannot be had: " + oneLine(err))
	}
	entries, err := os.ReadDir(b.tree)
	for _, entry := range entries {
		if !slices.ContainsFunc(tops, func(top string) bool { return globMatches(top, entry.Name()) }) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(b.tree, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return stamp(b.tree, made)
}

package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/result"
)

// Checkout is the user's directory that is built in place of the release's tarball, or "".
func (p *Plan) Checkout() string { return strings.Join(p.Values(result.ChoiceCheckout), "") }

// resolveCheckout plans the source in a directory. Of its files only the one that states the version is read.
func resolveCheckout(c *catalog.Catalog, req Request, stacks []string) (*Plan, error) {
	dir, err := filepath.Abs(req.Source)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, usage.Errorf("--source: %w; name the top directory of a checkout or of an unpacked tarball", err)
	}
	dir = home.Physical(dir)
	refs := make([]catalog.StackRef, len(stacks))
	for i, stack := range stacks {
		if refs[i], err = c.StackOrLibrary(stack); err != nil {
			return nil, err
		}
	}
	if len(req.Stacks) == 0 && len(refs) > 1 {
		refs = slices.DeleteFunc(refs, func(ref catalog.StackRef) bool { return statedVersion(ref.Recipe, dir).IsZero() })
	}
	if len(refs) != 1 {
		return nil, usage.Errorf("--source %s holds one stack; name it with --stack", req.Source)
	}
	r := refs[0].Recipe
	v, why := checkoutVersion(req, refs[0], dir)
	if v.IsZero() {
		return nil, usage.Errorf("nothing says which version %s is; write --stack %s@VERSION", req.Source, r.Name)
	}
	listed, _ := r.Release(v) // a checkout's version need not be a release
	p, err := resolveUnreleased(c, req, r, recipe.Release{Version: v, Proven: listed.Proven}, why)
	if err != nil {
		return nil, err
	}
	marks := []string{"configure", "configure.ac", "configure.in", "autogen.sh"}
	for _, rule := range p.Prepares {
		marks = append(marks, rule.Run[0])
	}
	if !slices.ContainsFunc(marks, func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }) {
		return nil, usage.Errorf("--source %s has no configure, configure.ac or autogen script; name the top directory of %s's source", req.Source, r.Title)
	}
	if file := r.Git.VersionFile; file != "" && !refs[0].HasVersion() && statedVersion(r, dir).IsZero() {
		return nil, usage.Errorf("--source %s has no %s that states a version of %s; if it is that stack, write --stack %s@VERSION", req.Source, file, r.Title, r.Name)
	}
	p.Choices = slices.Insert(p.Choices, 0, asked(result.ChoiceCheckout, dir, "Built as it stands, from a copy."))
	return p, nil
}

func checkoutVersion(req Request, ref catalog.StackRef, dir string) (v version.Version, why string) {
	r := ref.Recipe
	switch stated, picked := statedVersion(r, dir), req.Platform.Stacks[r.Name].Version; {
	case ref.HasVersion():
		return ref.Version, "Asked for."
	case !stated.IsZero():
		return stated, "The checkout's " + r.Git.VersionFile + "."
	case !picked.IsZero():
		return picked, "The platform's choice, as the checkout names no version."
	}
	return r.Default, "The default, as the checkout names no version."
}

func statedVersion(r *recipe.Recipe, dir string) version.Version {
	text, _ := os.ReadFile(filepath.Join(dir, r.Git.VersionFile)) // another stack's source lacks it
	if v, stated := r.Git.VersionIn(string(textfile.Decode(text))); stated {
		return v
	}
	return version.Version{}
}

func asked(kind result.ChoiceKind, value, why string) result.Choice {
	return result.Choice{Kind: kind, Values: []string{value}, Why: why, From: result.FromCommandLine, Because: []string{}}
}

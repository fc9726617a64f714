package patch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/worktree"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

// saveRequest asks for a work tree's edits as a patch.
type saveRequest struct {
	Name string
	// Files limits the patch to some of the edits.
	Files []string
	// Platform and Stack pick among the work trees.
	Platform, Stack string
	// Author is NAME <ADDRESS>, or empty for the user.
	Author string
	patch.Fields
}

// SavedPatch is the report of patch save.
type SavedPatch struct {
	Schema int `json:"schema"`
	worktree.Cell
	Name    string   `json:"name"`
	Path    string   `json:"path"`
	Updated bool     `json:"updated"`
	Files   []string `json:"files"`
	// LeftOut lists the new files that git would ignore, and Unpatchable the edits that no patch can hold.
	LeftOut     []string `json:"left_out"`
	Unpatchable []string `json:"unfit"`
	// Listings is empty for a patch that is listed already. Either of them will do.
	Listings []Listing `json:"listings"`
}

// Listing is TOML that makes builds apply a patch.
type Listing struct {
	For  string `json:"for"`
	File string `json:"file"`
	TOML string `json:"toml"`
}

// WriteText says what was saved, and where to list it.
func (s SavedPatch) WriteText(w io.Writer) error {
	text := fmt.Sprintf("%s %s: %s\n", map[bool]string{false: "wrote", true: "updated"}[s.Updated], s.Path, worktree.Few(s.Files))
	if len(s.LeftOut) > 0 {
		text += "left out, as an editor's or a build's (name a file after NAME to take it): " + worktree.Few(s.LeftOut) + "\n"
	}
	if len(s.Unpatchable) > 0 {
		text += "NOT saved, as a patch cannot hold binary files or links: " + worktree.Few(s.Unpatchable) + "\n"
	}
	for i, l := range s.Listings {
		text += fmt.Sprintf("\n%s %s, add this to the end of %s:\n\n%s", []string{"To apply it on", "Or, on"}[i], l.For, l.File, l.TOML)
	}
	_, err := io.WriteString(w, text)
	return err
}

var patchName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+-]{0,199}$`)

// save replaces no file but the patch that it updates.
func save(ctx context.Context, w *workspace.Workspace, req saveRequest) (r SavedPatch, err error) {
	t, err := pickWorkTree(w, req)
	if err != nil {
		return r, err
	}
	release, err := lockWorkTree(ctx, w, t)
	if err != nil {
		return r, err
	}
	defer release()
	r = SavedPatch{Schema: result.Schema, Cell: t.Cell, Listings: []Listing{}}
	data := cmp.Or(w.Catalog.Top(), t.Data)
	if r.Name, r.Path, err = placePatch(w, t, req.Name, data); err != nil {
		return r, err
	}
	r.Updated = t.Find(r.Name) >= 0
	edits, err := editsToSave(w, t, req, r.Updated)
	if err != nil {
		return r, err
	}
	if !r.Updated {
		req.Fields = newHeader(w, req.Fields, t, r.Name)
	}
	author, err := authorOf(ctx, w, req.Author, data)
	if err != nil {
		return r, err
	}
	p, err := t.Save(r.Name, r.Path, req.Fields, author, edits.Files)
	if err != nil {
		return r, err
	}
	r.Files, r.LeftOut, r.Unpatchable = p.Files(), edits.Ignored, edits.Unpatchable
	warnOfPatch(w, t, p)
	if !isListed(w, t.Cell, r.Name) && t.Patches[t.Find(r.Name)].Unlisted {
		line := fmt.Sprintf("file = %q\n", r.Name)
		r.Listings = []Listing{
			{t.Platform, filepath.Join(data, "platforms", t.Platform+".toml"), "[[stack." + tomlKey(t.Stack) + ".patch]]\n" + line},
			{"every platform", filepath.Join(data, "recipes", t.Stack+".toml"), "[[patch]]\n" + line},
		}
	}
	return r, nil
}

func tomlKey(name string) string {
	if strings.Contains(name, ".") {
		return `"` + name + `"`
	}
	return name
}

// pickWorkTree takes the only one that the flags allow, else the one that we are in, else the only one with edits.
func pickWorkTree(w *workspace.Workspace, req saveRequest) (*worktree.Tree, error) {
	if req.Platform != "" {
		p, err := w.Platform(req.Platform)
		if err != nil {
			return nil, err
		}
		req.Platform = p.Name
	}
	stack, wanted, _ := strings.Cut(strings.ToLower(req.Stack), "@")
	trees := slices.DeleteFunc(worktree.All(w.Home), func(t *worktree.Tree) bool {
		return cmp.Or(req.Platform, t.Platform) != t.Platform || cmp.Or(stack, t.Stack) != t.Stack || cmp.Or(wanted, t.Version) != t.Version
	})
	for _, fits := range []func(*worktree.Tree) bool{
		func(*worktree.Tree) bool { return true },
		func(t *worktree.Tree) bool { _, inside := pathIn(t, w.Host.WorkDir); return inside },
		func(t *worktree.Tree) bool { edits, err := t.Edits(); return err != nil || len(edits.Files) > 0 },
	} {
		if left := slices.DeleteFunc(slices.Clone(trees), func(t *worktree.Tree) bool { return !fits(t) }); len(left) == 1 {
			return left[0], nil
		}
	}
	if len(trees) == 0 {
		return nil, usage.Errorf("there is no such work tree in %s; make one with mpiport patch edit PLATFORM --stack S", worktree.Root(w.Home))
	}
	var choices []string
	for _, t := range trees {
		choices = append(choices, fmt.Sprintf("--platform %s --stack %s@%s", t.Platform, t.Stack, t.Version))
	}
	return nil, usage.Errorf("there are %d work trees; run this inside one, or name it:\n  %s", len(trees), strings.Join(choices, "\n  "))
}

// pathIn is an absolute path's name in the tree.
func pathIn(t *worktree.Tree, file string) (name string, inside bool) {
	name, err := filepath.Rel(home.Physical(t.Dir()), home.Physical(file))
	return name, err == nil && filepath.IsLocal(name)
}

// placePatch finds the tree's patch of that name, or a free place under data for a new one.
func placePatch(w *workspace.Workspace, t *worktree.Tree, given, data string) (name, file string, err error) {
	stem := strings.TrimSuffix(strings.TrimPrefix(given, t.Stack+"/"), ".patch")
	name = t.Stack + "/" + stem + ".patch"
	at := slices.IndexFunc(t.Patches, func(a worktree.Applied) bool {
		return a.Name == name || a.Name == given || path.Base(a.Name) == path.Base(name)
	})
	if at >= 0 {
		name, file = t.Patches[at].Name, t.Patches[at].Path
	}
	switch {
	case at < 0 && !patchName.MatchString(stem):
		return "", "", usage.Errorf("%q cannot name a patch; use letters, digits, _ . + and - only, as in riscv64-timer", given)
	case file != "":
		return name, file, nil
	case data == "":
		return "", "", usage.Errorf("there is no directory to keep the patch in; make one, and name it with --site DIR or MPIPORT_SITE")
	}
	file = filepath.Join(data, "patches", name)
	if _, err := os.Lstat(file); at < 0 && (err == nil || w.Catalog.HasPatch(name)) {
		return "", "", usage.Errorf("there is a patch %s that this work tree does not have, and it is not overwritten; choose another name, or list it and run mpiport patch edit", name)
	}
	return name, file, nil
}

// editsToSave takes the named files from where we are, if that is in the tree, and otherwise from its top.
func editsToSave(w *workspace.Workspace, t *worktree.Tree, req saveRequest, updating bool) (worktree.Edits, error) {
	from := t.Dir()
	if _, inside := pathIn(t, w.Host.WorkDir); inside {
		from = w.Host.WorkDir
	}
	var names []string
	for _, file := range req.Files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(from, file)
		}
		name, inside := pathIn(t, file)
		if edits, err := t.Edits(name); !inside || err == nil && len(edits.Unsaved()) == 0 {
			return edits, usage.Errorf("%s is no edited file of the work tree %s", file, t.Dir())
		}
		names = append(names, name)
	}
	edits, err := t.Edits(names...)
	switch {
	case err != nil, len(edits.Files) > 0, updating && len(edits.Unpatchable) == 0:
		return edits, err
	case len(edits.Unpatchable) > 0:
		return edits, usage.Errorf("a patch cannot hold binary files or links, and the only edits are to %s", worktree.Few(edits.Unpatchable))
	}
	return edits, usage.Errorf("there is nothing to save: %s has no edits, other than to line ends or by editors and builds", t.Dir())
}

func newHeader(w *workspace.Workspace, given patch.Fields, t *worktree.Tree, name string) patch.Fields {
	if strings.TrimSpace(given.Why) == "" {
		given.Why = strings.NewReplacer("-", " ", "_", " ").Replace(strings.TrimSuffix(path.Base(name), ".patch"))
		w.Say("the patch's name stands in for its reason; save it again with --why REASON")
	}
	given.Versions, given.Upstream = cmp.Or(given.Versions, t.Version), cmp.Or(given.Upstream, "not sent")
	return given
}

// warnOfPatch tells now what a build would tell later, or not at all.
func warnOfPatch(w *workspace.Workspace, t *worktree.Tree, p *patch.Patch) {
	if v, err := version.Parse(t.Version); err == nil && !p.Versions.Contains(v) {
		w.Say("builds of %s will leave it out, as it says Versions: %s", v, p.Versions)
	}
	if r, err := w.Catalog.Recipe(t.Stack); err == nil && r.Git.Ungenerated(p) != "" {
		w.Say("builds will run autogen for it, as it changes %s", r.Git.Ungenerated(p))
	}
}

func isListed(w *workspace.Workspace, c worktree.Cell, name string) bool {
	r, errRecipe := w.Catalog.Recipe(c.Stack)
	p, errPlatform := w.Platform(c.Platform)
	return errRecipe == nil && errPlatform == nil &&
		slices.ContainsFunc(slices.Concat(r.Patches, p.Stacks[c.Stack].Patches), func(rule recipe.Patch) bool { return rule.File == name && !rule.Drop })
}

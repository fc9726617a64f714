package checkout

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/srctree"
)

// lister tells source from what builds and editors have left among it.
type lister struct {
	*Snapshot
	// foreign reports whether a path is mpiport's own.
	foreign func(path string) bool
	// tracked and ignored are what the repositories say. tracked has the directories too, and ignored only the topmost of them.
	tracked, ignored map[string]bool
	// configured says that configure was run in the top directory.
	configured bool
}

func (l *lister) has(name string) bool { return fsutil.Exists(filepath.Join(l.Dir, name)) }

// walk lists a directory. above holds the real paths of the linked directories that led to it.
func (l *lister) walk(ctx context.Context, dir string, above []string) error {
	if l.has(path.Join(dir, ".git")) {
		if err := l.askGit(ctx, dir); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(filepath.Join(l.Dir, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case !l.isSource(name, entry.IsDir()):
		case entry.IsDir():
			err = l.walk(ctx, name, above)
		case entry.Type().IsRegular():
			l.Files[name] = File{}
		case entry.Type()&fs.ModeSymlink != 0:
			err = l.addLink(ctx, name, above)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *lister) askGit(ctx context.Context, dir string) error {
	repository := git.Repository(filepath.Join(l.Dir, dir))
	list := func(args ...string) ([]string, error) {
		text, err := repository.Output(ctx, append([]string{"ls-files", "-z"}, args...)...)
		if err != nil && ctx.Err() == nil {
			err = usage.Errorf("git cannot say which files of %s are source: %w", repository, err)
		}
		return strings.FieldsFunc(text, func(r rune) bool { return r == 0 }), err
	}
	tracked, err := list("--cached")
	if err != nil {
		return err
	}
	for _, name := range tracked {
		for name = path.Join(dir, name); name != "." && !l.tracked[name]; name = path.Dir(name) {
			l.tracked[name] = true
		}
	}
	if l.has("configure") && !l.tracked["configure"] && !l.configured {
		return nil // the ignored files are those of the user's own autogen
	}
	ignored, err := list("--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range ignored {
		l.ignored[path.Join(dir, name)] = true
	}
	return err
}

func (l *lister) isSource(name string, isDir bool) bool {
	switch {
	case path.Base(name) == ".git", l.foreign(filepath.Join(l.Dir, name)):
		return false
	case l.tracked[name]:
		return true
	case l.ignored[name]:
		return false
	case isDir:
		builtIn := l.has(name+"/config.log") && !l.has(name+"/configure")
		return !builtIn && !srctree.InToolDir(name+"/")
	}
	return !srctree.IsLeftover(name) && (!l.configured || !l.has(name+".in"))
}

// addLink keeps a link that stays in the tree. One that leaves it is read through, as the copy must not lead a write out of itself.
func (l *lister) addLink(ctx context.Context, name string, above []string) error {
	link := filepath.Join(l.Dir, name)
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		// Its target may be one that autogen makes.
		if written, _ := os.Readlink(link); !path.IsAbs(written) && filepath.IsLocal(path.Join(path.Dir(name), written)) {
			l.Files[name] = File{Link: written}
		}
		return nil // any other leads nowhere
	}
	if isWithin(target, l.Dir) {
		relative, err := filepath.Rel(filepath.Dir(link), target)
		l.Files[name] = File{Link: relative}
		return err
	}
	info, err := os.Stat(target)
	loops := slices.ContainsFunc(above, func(dir string) bool { return isWithin(dir, target) })
	switch {
	case err != nil || l.foreign(target):
	case info.Mode().IsRegular():
		l.Files[name] = File{}
	case info.IsDir() && !loops && l.isSource(name, true):
		return l.walk(ctx, name, append(slices.Clone(above), target))
	}
	return err
}

func isWithin(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

package install

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// relocation frees the files in dir from the prefix that they were built for.
// That lets a candidate be tested while an older install still stands there.
type relocation struct {
	dir, prefix string
	buildTree   []string
	// held are the prefixes of the libraries that were copied in.
	held []string
}

// fromFile is the way from the directory of the file rel to a path under the prefix.
func (r relocation) fromFile(rel, path string) (string, bool) {
	if !isUnder(path, r.prefix) {
		return path, false
	}
	way, err := filepath.Rel(filepath.Join(r.prefix, filepath.Dir(rel)), path)
	return way, err == nil
}

func isUnder(path, dir string) bool { return strings.HasPrefix(filepath.Clean(path)+"/", dir+"/") }

// links makes absolute links into the prefix relative.
func (r relocation) links() error {
	return fsutil.Walk(r.dir, func(rel string, entry fs.DirEntry) error {
		if entry.Type() != fs.ModeSymlink {
			return nil
		}
		link := filepath.Join(r.dir, rel)
		target, err := os.Readlink(link)
		if way, inside := r.fromFile(rel, target); inside {
			return errors.Join(os.Remove(link), os.Symlink(way, link))
		}
		return err
	})
}

// wrapper makes a shell or Perl script find the prefix from its own place.
// Both languages spell ${mpiport_prefix} alike.
func (r relocation) wrapper(rel string) error {
	path, err := filepath.EvalSymlinks(filepath.Join(r.dir, rel))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a wrapper for a language that was turned off
	}
	script, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr); err != nil {
		return err
	}
	shebang, body, _ := bytes.Cut(script, []byte("\n"))
	if !bytes.HasPrefix(shebang, []byte("#!")) || !bytes.Contains(body, []byte(r.prefix)) || bytes.Contains(body, []byte("'"+r.prefix)) {
		return nil // a program, or a script where a variable would not be expanded
	}
	up, _ := r.fromFile(rel, r.prefix)
	var locate string
	switch {
	case bytes.Contains(shebang, []byte("perl")):
		locate = `use Cwd (); use File::Basename (); my $mpiport_prefix = Cwd::abs_path(File::Basename::dirname(Cwd::abs_path(__FILE__)) . "/` + up + `");`
	case bytes.Contains(shebang, []byte("sh")):
		locate = `mpiport_prefix=$(readlink -f "$(dirname "$(readlink -f "$0")")/` + up + `")`
	default:
		return nil
	}
	// Only the whole path: /opt/mpi is not the start of /opt/mpi-tools.
	whole := regexp.MustCompile(regexp.QuoteMeta(r.prefix) + `([^\w.+\-\x{80}-\x{10FFFF}]|$)`)
	body = whole.ReplaceAll(body, []byte("$${mpiport_prefix}${1}"))
	return os.WriteFile(path, fmt.Appendf(nil, "%s\n%s\n%s", shebang, locate, body), 0)
}

// binary checks that an ELF file is for the target, and rewrites its run path. Other files are left alone.
func (r relocation) binary(rel string, want architecture.ELF) error {
	file, err := os.OpenFile(filepath.Join(r.dir, rel), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	binary, err := elf.NewFile(file)
	if err != nil {
		return nil // not an ELF file
	}
	if got := architecture.OfFile(binary); !want.Accepts(got) {
		return fmt.Errorf("%s was built for the wrong architecture: it is %s, and the platform is %s; check the platform's compiler", rel, got, want)
	}
	for _, tag := range []elf.DynTag{elf.DT_RUNPATH, elf.DT_RPATH} {
		paths, _ := binary.DynString(tag) // a static file has none
		offsets, _ := binary.DynValue(tag)
		table := binary.Section(".dynstr")
		if len(paths) != 1 || table == nil {
			continue
		}
		replacement, err := r.runPath(rel, paths[0])
		if err != nil {
			return err
		}
		if _, err := file.WriteAt(replacement, int64(table.Offset+offsets[0])); err != nil {
			return err
		}
	}
	return file.Close()
}

// runPath returns the bytes to write over a run path, which cannot grow.
func (r relocation) runPath(rel, old string) ([]byte, error) {
	var dirs []string
	for _, dir := range filepath.SplitList(old) {
		if slices.ContainsFunc(r.buildTree, func(tree string) bool { return isUnder(dir, tree) }) {
			dir = filepath.Join(r.prefix, "lib")
		}
		for _, library := range r.held {
			if isUnder(dir, library) {
				dir = r.prefix + strings.TrimPrefix(filepath.Clean(dir), library)
			}
		}
		if way, inside := r.fromFile(rel, dir); inside {
			dir = strings.TrimSuffix("$ORIGIN/"+way, "/.")
		}
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	path := strings.Join(dirs, ":")
	if len(path) > len(old) {
		return nil, fmt.Errorf("the run path of %s, %s, has no room for %s; use a prefix that is %d characters longer", rel, old, path, len(path)-len(old))
	}
	// The linker may share the old path's last word with a symbol's name, so that stays.
	replacement := make([]byte, max(len(path)+1, strings.LastIndex(old, "/")+1))
	copy(replacement, path)
	return replacement, nil
}

package postmortem

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// files says where on this machine gdb finds what a process ran.
type files struct {
	program, sysroot string
	searchPath       []string
}

// locate brings over what this machine lacks: a backtrace made with other libraries than the process's is wrong.
func (e *Examiner) locate(ctx context.Context, session node.Session, c core, loaderPrefix string) (files, error) {
	if len(c.files) == 0 {
		f := emulatedFiles(loaderPrefix, e.LibraryDirs)
		f.program = c.program
		return f, nil
	}
	libraries := slices.DeleteFunc(slices.Clone(c.files), func(path string) bool { return !strings.Contains(filepath.Base(path), ".so") })
	paths := slices.Concat(libraries, []string{c.program})
	stamps, err := session.Stamps(ctx, paths)
	if err != nil {
		return files{}, err
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return stamps[path] != agent.Stamp(path) }) {
		return files{program: c.program}, nil
	}

	// gdb finds nothing under this sysroot by its whole path, and so takes the file of that name from the same directory.
	dir := filepath.Join(e.Dir, "files-"+safeName(session.Host))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return files{}, err
	}
	f := files{sysroot: dir, searchPath: []string{dir}}
	for _, path := range paths {
		if stamps[path] == "" && path != c.program {
			continue
		}
		local, err := e.localCopy(ctx, session, path, stamps[path])
		if err != nil {
			return files{}, fmt.Errorf("cannot fetch %s: %w", path, err)
		}
		if path == c.program {
			f.program = local
			continue
		}
		for _, name := range append(sonames(local), filepath.Base(path)) {
			_ = os.Symlink(local, filepath.Join(dir, filepath.Base(name))) // An earlier rank may have made it.
		}
	}
	return f, nil
}

func (e *Examiner) localCopy(ctx context.Context, session node.Session, path, stamp string) (string, error) {
	for theirs, ours := range e.Originals {
		if rest, inside := strings.CutPrefix(path, theirs+"/"); inside && agent.Stamp(filepath.Join(ours, rest)) != "" {
			return filepath.Join(ours, rest), nil
		}
	}
	if stamp != "" && stamp == agent.Stamp(path) {
		return path, nil
	}
	fetched := filepath.Join(e.Dir, "fetched", safeName(stamp), safeName(filepath.Base(path)))
	if agent.Stamp(fetched) != "" {
		return fetched, nil
	}
	if err := os.MkdirAll(filepath.Dir(fetched), 0o755); err != nil {
		return "", err
	}
	return fetched, session.Fetch(ctx, path, fetched)
}

// sonames are what the loader, and so gdb, knows a library by.
func sonames(path string) []string {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.DynString(elf.DT_SONAME)
	return names
}

func safeName(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '/' || r == ':' || r <= ' ' || r > '~' {
			return '_'
		}
		return r
	}, text)
}

package suites

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/verify/launch"
)

//go:embed programs
var embedded embed.FS

const (
	// harnessProgram is programs/main.c with the tests beside it.
	harnessProgram = "mpiport-smoke"
	doesNotCompile = "it does not compile against this MPI"
)

var harnessFlags = []string{"-std=gnu99", "-g", "-O1"}

func compileHarness(ctx context.Context, r *Runner) (*launch.CompileError, error) {
	dir := r.bed.ProgramDir()
	source, err := writeSources(r.sources, dir, r.table)
	if err != nil {
		return nil, err
	}
	cc, found, err := r.bed.Toolchain().FindC(ctx, filepath.Join(dir, harnessProgram), slices.Concat(harnessFlags, []string{source})...)
	r.Compiler = cc
	r.Findings.Add(found...)
	if failed, is := errors.AsType[*launch.CompileError](err); is {
		return failed, nil
	}
	return nil, err
}

// compileSeparate makes the executable of a test that has a file of its own.
func compileSeparate(ctx context.Context, r *Runner, t test) (*launch.CompileError, error) {
	output := filepath.Join(r.bed.ProgramDir(), t.executable())
	if err := writeUnit(r.sources, output+".c", []test{t}, t.file); err != nil {
		return nil, err
	}
	return r.bed.Toolchain().Compile(ctx, r.Compiler, output, slices.Concat(harnessFlags, []string{output + ".c"}, t.cflags)...)
}

func (t test) executable() string {
	if t.file == "" {
		return harnessProgram
	}
	return harnessProgram + "-" + t.name
}

// writeSources copies programs/ to dir, and returns the file to compile for the tests that share an executable.
func writeSources(sources fs.FS, dir string, tests []test) (string, error) {
	err := fs.WalkDir(sources, "programs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, strings.TrimPrefix(name, "programs"))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		text, err := fs.ReadFile(sources, name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, text, 0o644)
	})
	if err != nil {
		return "", err
	}
	all := filepath.Join(dir, "all.c")
	return all, writeUnit(sources, all, slices.DeleteFunc(slices.Clone(tests), func(t test) bool { return t.prepare != nil || t.file != "" }))
}

// writeUnit writes a file that lists the tests for main.c and includes the sources. One unit halves the time to compile them.
func writeUnit(sources fs.FS, path string, tests []test, more ...string) error {
	var text strings.Builder
	text.WriteString("#define TESTS(X)")
	for _, t := range tests {
		team := "EVERYONE"
		if t.pair {
			team = "PAIR"
		}
		fmt.Fprintf(&text, " \\\n    X(%q, %s, test_%s)", t.name, team, strings.ReplaceAll(t.name, "-", "_"))
	}
	text.WriteString("\n")
	files, err := fs.Glob(sources, "programs/*.c")
	if err != nil {
		return err
	}
	for _, file := range append(files, more...) {
		fmt.Fprintf(&text, "#include %q\n", strings.TrimPrefix(file, "programs/"))
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}

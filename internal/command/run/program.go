package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// program is what the ranks run.
type program struct {
	// path is absolute and on the hosts, or below ProgramDir, or else a command's name.
	path string
	// brought says that path and libraries are below ProgramDir.
	brought   bool
	libraries string
}

// isCommand reports whether a word is for the node's PATH, as it names no file here.
func isCommand(word string) bool {
	info, err := os.Stat(word)
	return (err != nil || info.IsDir()) && !strings.Contains(word, "/") && launch.LanguageOf(word) == ""
}

// checkProgram refuses, before a node is waited for, what no install could run.
func checkProgram(file string, compileArgs []string) error {
	isSource := launch.LanguageOf(file) != ""
	if len(compileArgs) > 0 && !isSource {
		return usage.Errorf("--compile-arg is for a source file, and %s is none", file)
	}
	if isCommand(file) {
		return nil
	}
	info, err := os.Stat(file)
	if err != nil {
		return usage.Errorf("%w; name a source file or an executable", err)
	}
	if !info.Mode().IsRegular() || !isSource && info.Mode()&0o111 == 0 {
		return usage.Errorf("%s is neither executable nor named as C, C++ or Fortran source is (.c, .cpp, .f90 and their kin)", file)
	}
	return nil
}

// build compiles a source. An executable stays where it is, if the ranks see this machine's files.
func (t *target) build(ctx context.Context, file string, compileArgs []string) (program, error) {
	if err := os.MkdirAll(t.ProgramDir(), 0o777); err != nil {
		return program{}, err
	}
	if isCommand(file) {
		return t.findCommand(ctx, file)
	}
	whole, err := filepath.Abs(file)
	if err != nil {
		return program{}, err
	}
	if launch.LanguageOf(file) != "" {
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		err := t.Toolchain().CompileSource(ctx, whole, filepath.Join(t.ProgramDir(), name), compileArgs)
		if failed, is := errors.AsType[*launch.CompileError](err); is {
			t.keep = true
			err = fmt.Errorf("%s does not compile:\n%s\nAll of it is in %s", file, failed.Error(), failed.Log)
		}
		return program{path: name, brought: true}, err
	}
	if t.Parts.OtherArch(file) {
		theirs, _ := install.Inspect(file)
		return program{}, usage.Errorf("%s is for the architecture %s, and the MPI in %s is for %s; build it with that MPI, or give its source", file, theirs, t.Prefix, t.Parts.Arch)
	}
	if other := (launch.Program{Path: file}).OtherMPI(t.Testbed); other != "" {
		return program{}, usage.Errorf("%s is linked to %s, which is not the MPI in %s; name its MPI with --stack or --prefix, or give its source", file, other, t.Prefix)
	}
	if t.onThisMachine() {
		return program{path: whole}, nil
	}
	libraries, err := t.CopyExecutable(file)
	return program{path: filepath.Base(file), brought: true, libraries: libraries}, err
}

// findCommand looks in the install first.
func (t *target) findCommand(ctx context.Context, name string) (program, error) {
	if t.FindFile("bin/"+name) == "bin/"+name {
		return program{path: filepath.Join(t.NodePrefix, "bin", name)}, nil
	}
	found, err := t.hostHas(ctx, t.Hosts[0], name)
	if err == nil && !found {
		err = usage.Errorf("%s is no file here, and no command on %s", name, t.Node.Name())
	}
	return program{path: name}, err
}

func (t *target) hostHas(ctx context.Context, host string, commands ...string) (bool, error) {
	const script = `for name; do command -v "$name" || exit; done`
	exit, err := t.Node.Run(ctx, node.Job{Hosts: []string{host}, CallerEnv: t.Env, Args: slices.Concat([]string{"/bin/sh", "-c", script, "sh"}, commands)})
	return exit.Code == 0, err
}

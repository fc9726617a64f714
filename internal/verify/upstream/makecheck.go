package upstream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

const (
	// checkDir begins the names of make check's cases, and holds their programs.
	checkDir = "check"
	// automakeSkip is the status by which such a program says that it does not apply.
	automakeSkip = 77
	// listTests is a rule that prints the programs that make check would run in a directory.
	listTests = "mpiport-list: ; @echo $(TESTS)"
)

// BuildTree is where an install was built.
type BuildTree struct {
	Objects string
	// Env is the whole environment of its build.
	Env []string
}

// makeCheck adds the cases of Automake's make check. That would run them here, which a cross build cannot.
// Each is a file in the programs' directory, which is empty if the program did not build.
func (s *Suite) makeCheck(ctx context.Context) error {
	check := s.Testbed.Recipe.MakeCheck
	if check == nil || !s.mayPickCheck() {
		return nil
	}
	dir := filepath.Join(s.programDir(), checkDir)
	made := inputs.Set{"install": installFiles(s.Testbed), "folders": slices.Concat(check.Support, check.Folders)}
	if !isStamped(dir, made) {
		if err := s.buildCheck(ctx, check, dir); err != nil {
			return err
		}
		if err := stamp(dir, made); err != nil {
			return err
		}
	}
	var cases []testCase
	for _, folder := range check.Folders {
		name := path.Base(folder)
		files, _ := os.ReadDir(filepath.Join(dir, name)) // not every release has each folder
		for _, file := range files {
			c := testCase{program: path.Join(checkDir, name, file.Name()), silent: true}
			if info, err := file.Info(); err != nil || info.Size() == 0 {
				c.uncompiled = &launch.CompileError{Log: s.checkLog()}
			}
			if len(check.Runs[name]) == 0 {
				cases = append(cases, c)
			}
			for _, args := range check.Runs[name] {
				c.args = strings.Fields(args)
				cases = append(cases, c)
			}
		}
	}
	s.all = append(s.all, cases...)
	return nil
}

// mayPickCheck saves the build where every glob has found its cases in the lists.
func (s *Suite) mayPickCheck() bool {
	return len(s.Only) == 0 || slices.ContainsFunc(s.Only, func(glob string) bool {
		top, _, _ := strings.Cut(glob, "/")
		return globMatches(top, checkDir) || !slices.ContainsFunc(s.all, func(c testCase) bool { return c.pickedBy(glob) })
	})
}

func (s *Suite) checkLog() string { return filepath.Join(s.Dir, "make-check.log") }

func (s *Suite) buildCheck(ctx context.Context, check *recipe.MakeCheck, dir string) error {
	if s.OpenTree == nil {
		return unavailable("make check needs the tree in which mpiport built the install; name it with --stack, and no --prefix")
	}
	tree, release, err := s.OpenTree(ctx)
	if err != nil {
		return unavailable(fmt.Sprintf("make check cannot be built, as %s; run mpiport build --clean", oneLine(err)))
	}
	defer release()
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	log, err := os.Create(s.checkLog())
	if err != nil {
		return err
	}
	defer log.Close()
	s.Testbed.Say("building the programs of make check")
	m := maker{tree, log}
	for _, folder := range check.Support {
		m.build(ctx, folder, "check", "TESTS=")
	}
	for _, folder := range check.Folders {
		if !fsutil.Exists(filepath.Join(tree.Objects, folder)) {
			continue
		}
		if err := m.copyTests(ctx, folder, filepath.Join(dir, path.Base(folder))); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// maker runs make in a build tree.
type maker struct {
	BuildTree
	log *os.File
}

func (m maker) command(folder string, args ...string) process.Command {
	return process.Command{Args: append([]string{"make"}, args...), Dir: filepath.Join(m.Objects, folder), Env: m.Env, Stderr: m.log, Group: true}
}

// build starts afresh, as the stack's build does not keep these folders up to date. A failure shows as a missing program.
func (m maker) build(ctx context.Context, folder string, targets ...string) {
	for _, args := range [][]string{{"clean"}, append([]string{"-k", fmt.Sprintf("-j%d", runtime.GOMAXPROCS(0))}, targets...)} {
		command := m.command(folder, args...)
		command.Stdout = m.log
		fmt.Fprintf(m.log, "$ cd %s && %s\n", command.Dir, launch.ShellLine(nil, command.Args))
		if err := command.Cmd(ctx).Run(); err != nil {
			fmt.Fprintln(m.log, err)
		}
	}
}

func (m maker) copyTests(ctx context.Context, folder, to string) error {
	listed, err := m.command(folder, "--silent", "--eval", listTests, "mpiport-list").Cmd(ctx).Output()
	if err != nil {
		return unavailable(fmt.Sprintf("make does not list the tests of %s; see %s", folder, m.log.Name()))
	}
	programs := strings.Fields(string(listed))
	if err := os.MkdirAll(to, 0o755); err != nil || len(programs) == 0 {
		return err
	}
	m.build(ctx, folder, programs...)
	for _, program := range programs {
		// Where libtool has made a script of a program, the real one is below it.
		built, kept := filepath.Join(m.Objects, folder, ".libs", program), filepath.Join(to, path.Base(program))
		if !fsutil.Exists(built) {
			built = filepath.Join(m.Objects, folder, program)
		}
		if fsutil.Exists(built) {
			err = fsutil.CopyFile(built, kept)
		} else {
			err = os.WriteFile(kept, nil, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
)

// Toolchain compiles against a testbed's install, on this machine. Its methods may be called concurrently.
type Toolchain struct{ bed *Testbed }

// Toolchain needs the install provided, as programs find their libraries where the hosts see them.
func (b *Testbed) Toolchain() Toolchain { return Toolchain{b} }

// Compiler is one way to compile against the install.
type Compiler struct {
	Command, Env []string
	// Libraries follow the source file.
	Libraries []string
}

// FindC compiles a program with the first C compiler that works, and returns that. There is a finding if it is not
// the plain wrapper. If none works, the error is the last one's *CompileError.
func (t Toolchain) FindC(ctx context.Context, output string, args ...string) (Compiler, []finding.Finding, error) {
	b := t.bed
	if header := b.Parts.Layout.FallbackHeader; header != "" && b.Parts.Header == "" {
		if err := CopyFromRecipe(b.Recipe, header, filepath.Join(t.includeDir(), "mpi.h")); err != nil {
			return Compiler{}, nil, err
		}
	}
	var first, last *CompileError
	for _, cc := range t.compilers() {
		failed, err := t.Compile(ctx, cc, output, args...)
		switch {
		case err != nil || failed == nil && first == nil:
			return cc, nil, err
		case failed == nil:
			return cc, []finding.Finding{t.wrapperFinding(first, cc)}, nil
		}
		first, last = cmp.Or(first, failed), failed
	}
	if last == nil || (b.Cross && b.CC == "") {
		return Compiler{}, nil, usage.Errorf("the MPI in %s has no compiler wrapper that works on this machine; "+
			"name its platform, whose compiler will do: mpiport smoke PLATFORM --prefix DIR", b.Prefix)
	}
	return Compiler{}, nil, cmp.Or[error](t.checkCC(ctx), last)
}

// checkCC keeps a machine without a C compiler from counting against the install.
func (t Toolchain) checkCC(ctx context.Context) error {
	if cc := strings.Fields(t.bed.CC); len(cc) > 0 && !t.bed.Env.Has(cc[0]) {
		return localFailure(ctx, fmt.Errorf("cannot compile the tests: %s is not on PATH; install it, or load its module", cc[0]))
	}
	return nil
}

// Compile makes output, and appends the command and its messages to Log. A compiler that rejects
// its input is a CompileError. An error is the end of ctx, or else a *node.Error.
func (t Toolchain) Compile(ctx context.Context, cc Compiler, output string, args ...string) (*CompileError, error) {
	return t.run(ctx, "", cc.Env, slices.Concat(cc.Command, []string{"-o", output}, args, cc.Libraries), output)
}

// CompileOwn is Compile with the command of a recipe's own test, which runs in dir.
func (t Toolchain) CompileOwn(ctx context.Context, test recipe.OwnTest, dir, source, output string, ranks int) (*CompileError, error) {
	b := t.bed
	if slices.ContainsFunc(test.Compile, func(word string) bool { return strings.Contains(word, "{cc}") }) {
		if b.CC == "" {
			return nil, usage.Errorf("%s is for another architecture; name its platform, whose compiler will do: mpiport smoke PLATFORM --prefix DIR", b.Prefix)
		}
		if err := t.checkCC(ctx); err != nil {
			return nil, err
		}
	}
	fill := strings.NewReplacer("{prefix}", b.Prefix, "{node_prefix}", b.NodePrefix, "{source}", source, "{output}", output,
		"{cc}", b.CC, "{wrapper}", filepath.Join(b.Prefix, b.Parts.Wrapper), "{library}", filepath.Join(b.Prefix, b.Parts.Library),
		"{ranks}", strconv.Itoa(ranks))
	var command []string
	for _, word := range test.Compile {
		if word == "{cc}" {
			command = append(command, strings.Fields(b.CC)...)
		} else {
			command = append(command, fill.Replace(word))
		}
	}
	return t.run(ctx, dir, t.wrapperEnv(), command, output)
}

// Log is the file with every compiler's command and messages.
func (t Toolchain) Log() string { return filepath.Join(t.bed.WorkDir, "compile.log") }

// run runs a command that makes output, in dir or else in the current directory.
func (t Toolchain) run(ctx context.Context, dir string, env, command []string, output string) (*CompileError, error) {
	// A wrapper's children must end with it.
	text, failure := process.Command{Args: command, Dir: dir, Env: append(t.bed.Env.Pairs(), env...), Group: true}.CombinedOutput(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// A wrapper from another machine calls this one's compiler, which may find this one's MPI.
	if failure = errors.Unwrap(failure); failure == nil && t.bed.Parts.OtherArch(output) {
		failure = errors.New("error: it makes programs for another architecture than the MPI library's")
	}
	if failure != nil {
		text += fmt.Sprintf("%s: %v\n", filepath.Base(command[0]), failure)
	}

	log, err := os.OpenFile(t.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, localFailure(ctx, err)
	}
	defer log.Close()
	if _, err := fmt.Fprintf(log, "$ %s\n%s", ShellLine(env, command), text); err != nil || failure == nil {
		return nil, localFailure(ctx, err)
	}
	if reason := abortReason(failure, text); reason != "" {
		return nil, localFailure(ctx, fmt.Errorf("the compiler could not finish on this machine: %s (%s)", reason, t.Log()))
	}
	return &CompileError{Lines: compilerLines(text), Log: t.Log()}, nil
}

func localFailure(ctx context.Context, err error) error { return node.Failure(ctx, "local", err) }

// wrapperEnv is what a wrapper needs away from the prefix that it was configured with.
func (t Toolchain) wrapperEnv() []string {
	var env []string
	for _, choice := range t.bed.relocation() {
		for name, value := range choice.Env {
			env = append(env, name+"="+strings.ReplaceAll(value, "{prefix}", t.bed.Prefix))
		}
	}
	return slices.Clip(env)
}

// includeDir holds mpi.h: the install's, or the copy of the recipe's fall-back.
func (t Toolchain) includeDir() string {
	if t.bed.Parts.Header == "" {
		return filepath.Join(t.bed.WorkDir, "include")
	}
	return filepath.Dir(filepath.Join(t.bed.Prefix, t.bed.Parts.Header))
}

// searchPaths come first, as a moved wrapper may name its old prefix, where another install can be.
func (t Toolchain) searchPaths() []string {
	if t.bed.Parts.System {
		return nil
	}
	libraries := t.bed.LibraryDir()
	return []string{
		"-I" + t.includeDir(), "-L" + libraries,
		"-Xlinker", "-rpath-link", "-Xlinker", libraries,
		"-Xlinker", "-rpath", "-Xlinker", filepath.Join(t.bed.NodePrefix, filepath.Dir(t.bed.Parts.Library)),
	}
}

// Fortran lists the install's Fortran wrapper, if it has one, and then that wrapper calling FC, if that is known.
func (t Toolchain) Fortran() []Compiler {
	file := t.bed.FindFile(t.bed.Parts.Layout.FortranWrapper)
	if file == "" {
		return nil
	}
	wrapper := slices.Concat([]string{filepath.Join(t.bed.Prefix, file)}, t.searchPaths())
	compilers := []Compiler{{Command: wrapper, Env: t.wrapperEnv()}}
	if variable := t.bed.Recipe.Wrapper.FortranVariable; variable != "" && t.bed.FC != "" {
		compilers = append(compilers, Compiler{Command: wrapper, Env: append(t.wrapperEnv(), variable+"="+t.bed.FC)})
	}
	return compilers
}

// compilers lists the ways to try, from the one that users take to the most direct.
func (t Toolchain) compilers() []Compiler {
	env, paths := t.wrapperEnv(), t.searchPaths()
	library := filepath.Join(t.bed.Prefix, t.bed.Parts.Library)
	var compilers []Compiler
	if t.bed.Parts.Wrapper != "" {
		wrapper := slices.Concat([]string{filepath.Join(t.bed.Prefix, t.bed.Parts.Wrapper)}, paths)
		compilers = append(compilers, Compiler{Command: wrapper, Env: env})
		if variable := t.bed.Recipe.Wrapper.CompilerVariable; variable != "" && t.bed.CC != "" {
			compilers = append(compilers, Compiler{Command: wrapper, Env: append(env, variable+"="+t.bed.CC)})
		}
	}
	if cc := strings.Fields(t.bed.CC); len(cc) > 0 {
		if t.bed.Parts.System {
			paths = []string{"-I" + t.includeDir()}
		}
		compilers = append(compilers, Compiler{Command: slices.Concat(cc, paths), Libraries: []string{library}})
	}
	return compilers
}

func (t Toolchain) wrapperFinding(failed *CompileError, used Compiler) finding.Finding {
	return finding.Finding{
		ID: "wrapper-unusable", Severity: finding.Harmless,
		Evidence: fmt.Sprintf("%s (%s)", failed.Lines[firstError(failed.Lines)], failed.Log),
		Cause:    "The compiler wrapper does not work on this machine as it stands: it may be for another machine, or name a missing compiler.",
		Confirm:  ShellLine(nil, []string{filepath.Join(t.bed.Prefix, t.bed.Parts.Wrapper), "--version"}),
		Remedy:   "Compile as the tests did: " + ShellLine(used.Env, slices.Concat(used.Command, []string{"FILE.c"}, used.Libraries)),
	}
}

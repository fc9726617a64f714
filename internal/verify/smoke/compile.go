package smoke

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
	"syscall"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
)

//go:embed programs
var embedded embed.FS

const suiteProgram = "mpiport-smoke"

// compiler is one way to compile against the install.
type compiler struct {
	command, env []string
	// libraries follow the source file.
	libraries []string
}

// compileError is a compiler's refusal.
type compileError struct {
	lines []string
	log   string
}

func (e *compileError) Error() string { return "  " + strings.Join(e.lines, "\n  ") }

// compilePrograms returns the directory with our program and the user's.
func (s *session) compilePrograms(ctx context.Context) (string, error) {
	dir := filepath.Join(s.WorkDir, "programs")
	source, err := writeSources(dir)
	if err != nil {
		return "", err
	}
	if header := s.parts.Layout.FallbackHeader; header != "" && s.parts.Header == "" {
		if err := s.copyFromRecipe(header, filepath.Join(s.includeDir(), "mpi.h")); err != nil {
			return "", err
		}
	}
	cc, err := s.compileSuite(ctx, source, filepath.Join(dir, suiteProgram))
	if s.cc = cc; err != nil || s.Program == "" {
		return dir, err
	}
	if err := s.writeStarter(dir); err != nil {
		return "", err
	}
	if !isSource(s.Program) {
		return dir, s.placeExecutable(dir)
	}
	program, err := filepath.Abs(s.Program)
	if err != nil {
		return "", err
	}
	refusal, err := s.compile(ctx, cc, filepath.Join(dir, programTest), "-g", "-O1", program, "-lm")
	if refusal != nil {
		return "", s.programRefused(refusal)
	}
	return dir, err
}

// programRefused does not wrap: a compileError would blame the MPI.
func (s *session) programRefused(refusal *compileError) error {
	return usage.Errorf("--program %s does not compile:\n%s\nAll of it is in %s", s.Program, refusal.Error(), refusal.log)
}

// writeSources returns a file that includes all the others, which halves the time to compile them.
func writeSources(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	files, err := fs.ReadDir(embedded, "programs")
	if err != nil {
		return "", err
	}
	var includes strings.Builder
	for _, file := range files {
		text, err := embedded.ReadFile("programs/" + file.Name())
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(dir, file.Name()), text, 0o644); err != nil {
			return "", err
		}
		if filepath.Ext(file.Name()) == ".c" {
			fmt.Fprintf(&includes, "#include %q\n", file.Name())
		}
	}
	all := filepath.Join(dir, "all.c")
	return all, os.WriteFile(all, []byte(includes.String()), 0o644)
}

// compileSuite returns the first compiler that works, and notes it if that is not the plain wrapper.
func (s *session) compileSuite(ctx context.Context, source, output string) (compiler, error) {
	var first, last *compileError
	for _, cc := range s.compilers() {
		refusal, err := s.compile(ctx, cc, output, "-std=gnu99", "-g", "-O1", source)
		if err != nil {
			return cc, err
		}
		if refusal == nil {
			if first != nil {
				s.findings.Add(s.wrapperFinding(first, cc))
			}
			return cc, nil
		}
		if last = refusal; first == nil {
			first = refusal
		}
	}
	if last == nil || (s.Cross && s.CC == "") {
		return compiler{}, usage.Errorf("the MPI in %s has no compiler wrapper that works on this machine; "+
			"name its platform, whose compiler will do: mpiport smoke PLATFORM --prefix DIR", s.Prefix)
	}
	return compiler{}, last
}

// wrapperEnv is what a wrapper needs away from the prefix that it was configured with.
func (s *session) wrapperEnv() []string {
	var env []string
	for _, choice := range s.relocation() {
		for name, value := range choice.Env {
			env = append(env, name+"="+strings.ReplaceAll(value, "{prefix}", s.Prefix))
		}
	}
	return slices.Clip(env)
}

// includeDir holds mpi.h: the install's, or the copy of the recipe's fall-back.
func (s *session) includeDir() string {
	if s.parts.Header == "" {
		return filepath.Join(s.WorkDir, "include")
	}
	return filepath.Dir(filepath.Join(s.Prefix, s.parts.Header))
}

// searchPaths come first, as a moved wrapper may name its old prefix, where another install can be.
func (s *session) searchPaths() []string {
	if s.parts.System {
		return nil
	}
	libraries := s.libraryDir()
	return []string{
		"-I" + s.includeDir(), "-L" + libraries,
		"-Xlinker", "-rpath-link", "-Xlinker", libraries,
		"-Xlinker", "-rpath", "-Xlinker", filepath.Join(s.nodePrefix, filepath.Dir(s.parts.Library)),
	}
}

// fortranCompilers lists the install's Fortran wrapper, if it has one, and then that wrapper calling fc, if fc is given.
func (s *session) fortranCompilers(fc string) []compiler {
	file := s.FindFile(s.parts.Layout.FortranWrapper)
	if file == "" {
		return nil
	}
	wrapper := slices.Concat([]string{filepath.Join(s.Prefix, file)}, s.searchPaths())
	compilers := []compiler{{command: wrapper, env: s.wrapperEnv()}}
	if variable := s.Recipe.Wrapper.FortranVariable; variable != "" && fc != "" {
		compilers = append(compilers, compiler{command: wrapper, env: append(s.wrapperEnv(), variable+"="+fc)})
	}
	return compilers
}

// compilers lists the ways to try, from the one that users take to the most direct.
func (s *session) compilers() []compiler {
	env, paths := s.wrapperEnv(), s.searchPaths()
	library := filepath.Join(s.Prefix, s.parts.Library)
	var compilers []compiler
	if s.parts.Wrapper != "" {
		wrapper := slices.Concat([]string{filepath.Join(s.Prefix, s.parts.Wrapper)}, paths)
		compilers = append(compilers, compiler{command: wrapper, env: env})
		if variable := s.Recipe.Wrapper.CompilerVariable; variable != "" && s.CC != "" {
			compilers = append(compilers, compiler{command: wrapper, env: append(env, variable+"="+s.CC)})
		}
	}
	if cc := strings.Fields(s.CC); len(cc) > 0 {
		if s.parts.System {
			paths = []string{"-I" + s.includeDir()}
		}
		compilers = append(compilers, compiler{command: slices.Concat(cc, paths), libraries: []string{library}})
	}
	return compilers
}

// compile appends what it runs and sees to compile.log.
func (s *session) compile(ctx context.Context, cc compiler, output string, args ...string) (*compileError, error) {
	return s.runCompiler(ctx, "", cc.env, slices.Concat(cc.command, []string{"-o", output}, args, cc.libraries), output)
}

// runCompiler runs a command that makes output, in dir or else in the current directory.
func (s *session) runCompiler(ctx context.Context, dir string, env, command []string, output string) (*compileError, error) {
	cmd := process.Command{Args: command, Env: s.Env}.Cmd(ctx)
	cmd.Dir = dir
	cmd.Env = append(s.Env.Pairs(), env...)
	// A wrapper's children must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	text, failure := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// A wrapper from another machine calls this one's compiler, which may find this one's MPI.
	if failure == nil && s.parts.OtherArch(output) {
		failure = errors.New("error: it makes programs for another architecture than the MPI library's")
	}
	if failure != nil {
		text = fmt.Appendf(text, "%s: %v\n", filepath.Base(command[0]), failure)
	}

	log, err := os.OpenFile(filepath.Join(s.WorkDir, "compile.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if _, err := fmt.Fprintf(log, "$ %s\n%s", shellLine(env, command), text); err != nil {
		return nil, err
	}
	if failure == nil {
		return nil, nil
	}
	return &compileError{lines: compilerLines(string(text)), log: log.Name()}, nil
}

// firstError is the first line with words, if none says that it is an error.
func firstError(lines []string) int {
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error:") })
	return max(i, slices.IndexFunc(lines, hasWords), 0)
}

// compilerLines starts just before the first error, so that warnings do not crowd it out.
func compilerLines(text string) []string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(text), "\n")
	start := max(firstError(lines)-2, 0)
	return printable.Lines(lines[start:min(start+most, len(lines))])
}

func (s *session) wrapperFinding(refusal *compileError, used compiler) finding.Finding {
	return finding.Finding{
		ID: "wrapper-unusable", Severity: finding.Harmless,
		Evidence: fmt.Sprintf("%s (%s)", refusal.lines[firstError(refusal.lines)], refusal.log),
		Cause:    "The compiler wrapper does not work on this machine as it stands: it may be for another machine, or name a missing compiler.",
		Confirm:  shellLine(nil, []string{filepath.Join(s.Prefix, s.parts.Wrapper), "--version"}),
		Remedy:   "Compile as the tests did: " + shellLine(used.env, slices.Concat(used.command, []string{"FILE.c"}, used.libraries)),
	}
}

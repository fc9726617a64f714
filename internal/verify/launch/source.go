package launch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Language is that of a user's source file.
type Language string

// The languages.
const (
	C       Language = "C"
	CXX     Language = "C++"
	Fortran Language = "Fortran"
)

// LanguageOf goes by a file's name, as GCC does. It is empty for what is no source.
func LanguageOf(file string) Language {
	switch ext := filepath.Ext(file); {
	case ext == ".c":
		return C
	case slices.Contains([]string{".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"}, ext):
		return CXX
	case slices.Contains([]string{".f", ".for", ".ftn", ".fpp", ".f90", ".f95", ".f03", ".f08"}, strings.ToLower(ext)):
		return Fortran
	}
	return ""
}

// CompileSource compiles a user's source with the first of its language's compilers that works. Paths in flags are from the working directory.
func (t Toolchain) CompileSource(ctx context.Context, source, output string, flags []string) error {
	args := slices.Concat([]string{source}, flags)
	var compilers []Compiler
	switch LanguageOf(source) {
	case CXX:
		compilers = t.cxx()
	case Fortran:
		if compilers = t.Fortran(); compilers == nil {
			return usage.Errorf("the MPI in %s has no Fortran wrapper; build it --with fortran", t.bed.Prefix)
		}
	default:
		_, _, err := t.FindC(ctx, output, append(args, "-lm")...)
		return err
	}
	if len(compilers) == 0 {
		return usage.Errorf("the MPI in %s has no compiler wrapper; name its platform, whose compiler will do", t.bed.Prefix)
	}
	dir := ""
	if LanguageOf(source) == Fortran {
		// Compilers write their modules where they run, each with its own flag against it.
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		dir, args = filepath.Dir(output), append(replacePaths(args, here), "-I"+here)
	}
	var failed *CompileError
	for _, cc := range compilers {
		var err error
		if failed, err = t.run(ctx, dir, cc.Env, slices.Concat(cc.Command, []string{"-o", output}, args, cc.Libraries), output); failed == nil {
			return err
		}
	}
	return failed
}

// replacePaths makes the files among a compiler's arguments, and the directories of -I and -L, absolute.
func replacePaths(args []string, from string) []string {
	whole := slices.Clone(args)
	for i, arg := range args {
		flag := ""
		if strings.HasPrefix(arg, "-I") || strings.HasPrefix(arg, "-L") {
			flag, arg = arg[:2], arg[2:]
		}
		if _, err := os.Stat(arg); err == nil && !filepath.IsAbs(arg) {
			whole[i] = flag + filepath.Join(from, arg)
		}
	}
	return whole
}

// cxx lists the C wrapper's sibling, such as mpicxx, and then the C compilers, which know C++ by the file's name.
func (t Toolchain) cxx() (compilers []Compiler) {
	dir, name := filepath.Split(t.bed.Parts.Wrapper)
	if sibling := strings.Replace(name, "cc", "cxx", 1); sibling != name && t.bed.FindFile(dir+sibling) != "" {
		compilers = append(compilers, Compiler{Command: slices.Concat([]string{filepath.Join(t.bed.Prefix, dir, sibling)}, t.searchPaths()), Env: t.wrapperEnv()})
	}
	for _, cc := range t.compilers() {
		cc.Libraries = append(cc.Libraries, "-lstdc++", "-lm")
		compilers = append(compilers, cc)
	}
	return compilers
}

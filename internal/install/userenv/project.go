package userenv

import (
	"context"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/install"
)

// Project is what another build system needs in order to compile against an install, and to run the result.
type Project struct {
	Settings
	Version string
	// Cross says that the programs are for another machine, which Arch and ELF describe.
	Cross bool
	Arch  string
	ELF   architecture.ELF
	// Languages has C first, and then those of the others that have a compiler.
	Languages []Language
	// CFlags are the platform's.
	CFlags []string
	// Binutils has each tool's file by its name, such as ar.
	Binutils map[string]string
	// Sysroot holds the target's C library. The compilers' own arguments name it, if they have to.
	// RuntimeDir holds the compiler's own libraries, such as libatomic.
	Sysroot, RuntimeDir string
	// Emulator goes before a program. It is empty where programs run here.
	Emulator []string
	// Launcher goes before -n N and a program. It is empty for an install that has none.
	Launcher []string
}

// The languages, as CMake spells them.
const (
	C       = "C"
	CXX     = "CXX"
	Fortran = "Fortran"
)

// Language is a compiler, and what it needs for the MPI.
type Language struct {
	Name     string
	Compiler []string
	// Wrapper is empty unless it runs on this machine. Header and Library then stand in for it.
	Wrapper, Header, Library string
	// Compile and Link are empty where the MPI has no bindings for the language.
	Compile, Link []string
}

// Environment lists the variables that are set outright, as NAME=VALUE.
func (s Settings) Environment() (env []string) {
	for _, v := range s.Variables {
		if !v.Prepend {
			env = append(env, v.Name+"="+v.Value)
		}
	}
	return env
}

// HasFortran reports whether an install has the Fortran bindings. Open MPI installs the wrapper even without them.
func HasFortran(i install.Install, parts install.Parts) bool {
	headers := filepath.Dir(parts.Header)
	return i.FindFile(parts.Layout.FortranWrapper) != "" && i.FindFile(headers+"/mpif.h") != "" &&
		i.FindFile(filepath.Dir(parts.Library)+"/libmpi*f*.so*", filepath.Dir(parts.Library)+"/libmpi*f*.a") != ""
}

// Language asks the install's wrapper for its flags. Where that cannot run here, C and C++ get the header and the library alone.
func (s Settings) Language(ctx context.Context, i install.Install, parts install.Parts, name string, compiler []string) Language {
	l := Language{Name: name, Compiler: compiler}
	if name == Fortran && !HasFortran(i, parts) {
		return l
	}
	dir, file := filepath.Split(parts.Wrapper)
	wrapper := map[string]string{C: parts.Wrapper, CXX: dir + strings.Replace(file, "cc", "cxx", 1), Fortran: parts.Layout.FortranWrapper}[name]
	if wrapper = i.FindFile(wrapper); wrapper != "" {
		wrapper = filepath.Join(i.Prefix, wrapper)
		if l.Compile, l.Link = wrapperFlags(ctx, wrapper, append(i.Env(nil).Pairs(), s.Environment()...)); l.Link != nil {
			l.Wrapper = wrapper
			return l
		}
	}
	if name != Fortran && parts.Header != "" {
		l.Header, l.Library = filepath.Join(i.Prefix, parts.Header), filepath.Join(i.Prefix, parts.Library)
		l.Compile = []string{"-I" + filepath.Dir(l.Header)}
		l.Link = []string{"-L" + filepath.Dir(l.Library), "-Wl,-rpath," + filepath.Dir(l.Library), "-l" + libraryName(l.Library)}
	}
	return l
}

func libraryName(file string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(file), "lib"), ".")
	return name
}

// wrapperFlags tries the two ways in which wrappers print their command.
func wrapperFlags(ctx context.Context, wrapper string, env process.Env) (compile, link []string) {
	for _, flag := range []string{"-show", "--showme"} {
		line, err := process.Command{Args: []string{wrapper, flag}, Env: env}.Output(ctx)
		if compile, link = splitFlags(strings.Fields(line)); err == nil && link != nil {
			return compile, link
		}
	}
	return nil, nil
}

// splitFlags leaves the compiler out. Flags such as -pthread and -fsanitize are for both steps.
func splitFlags(words []string) (compile, link []string) {
	for i, word := range words {
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
		}
		switch {
		case i == 0:
		case words[i-1] == "-Xlinker" || starts("-L", "-l", "-Wl,", "-Xlinker"):
			link = append(link, word)
		case starts("-I", "-D"):
			compile = append(compile, word)
		case starts("-f", "-pthread"):
			compile, link = append(compile, word), append(link, word)
		}
	}
	return compile, link
}

// cpuFamily is Meson's name for the machine, which is mostly ELF's.
func (p Project) cpuFamily() string {
	byWordSize, differs := map[string][2]string{
		elf.EM_386.String(): {"x86", "x86"}, elf.EM_68K.String(): {"m68k", "m68k"}, elf.EM_SH.String(): {"sh4", "sh4"},
		elf.EM_S390.String(): {"s390", "s390x"}, elf.EM_MIPS.String(): {"mips", "mips64"}, elf.EM_RISCV.String(): {"riscv32", "riscv64"},
		elf.EM_SPARCV9.String(): {"sparc", "sparc64"}, elf.EM_LOONGARCH.String(): {"loongarch32", "loongarch64"}, elf.EM_IA_64.String(): {"ia64", "ia64"},
	}[p.ELF.Machine]
	switch {
	case !differs:
		return strings.ToLower(strings.TrimPrefix(p.ELF.Machine, "EM_"))
	case p.ELF.Bits == "32":
		return byWordSize[0]
	}
	return byWordSize[1]
}

// Package sanitizers gives an install its sanitizers' runtimes, and tries whether a node can run them.
package sanitizers

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
)

// Compiler is the target's C compiler.
type Compiler struct {
	Command string
	Env     process.Env
}

func (cc Compiler) run(ctx context.Context, input string, args ...string) (string, error) {
	out, err := process.Command{Args: slices.Concat(strings.Fields(cc.Command), args), Dir: "/", Env: cc.Env, Stdin: strings.NewReader(input)}.CombinedOutput(ctx)
	if err != nil && out != "" {
		first, _, _ := strings.Cut(out, "\n")
		err = fmt.Errorf("%s", printable.Line(first))
	}
	return strings.TrimSpace(out), err
}

// trialSource has a check of each sanitizer, so that the linker keeps both runtimes.
const trialSource = "int main(int argc, char **argv) { return argv[argc] != 0; }\n"

// link makes a program that looks for the runtimes beside itself.
func (cc Compiler) link(ctx context.Context, list []string, program string) error {
	_, err := cc.run(ctx, trialSource, "-fsanitize="+strings.Join(list, ","), "-Wl,-rpath,$ORIGIN", "-o", program, "-x", "c", "-")
	return err
}

// Runtimes names the shared libraries that a program with these sanitizers loads. Clang links them in, and so has none.
// The error is the compiler's, if it cannot link such a program.
func (cc Compiler) Runtimes(ctx context.Context, list []string) ([]string, error) {
	dir, err := os.MkdirTemp("", "mpiport-sanitize-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "trial")
	if err := cc.link(ctx, list, program); err != nil {
		return nil, err
	}
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	needed, err := file.ImportedLibraries()
	return slices.DeleteFunc(needed, func(name string) bool { return !strings.Contains(name, "san.so") }), err
}

// CopyRuntimes puts them into dir, as few nodes have them.
func (cc Compiler) CopyRuntimes(ctx context.Context, list []string, dir string) error {
	names, err := cc.Runtimes(ctx, list)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".so")
		if len(names) > 1 && stem == "libubsan" && cc.relinkUBSan(ctx, filepath.Join(dir, name)) == nil {
			continue
		}
		if err := cc.copyLibrary(ctx, filepath.Join(dir, name), name, stem+".so"); err != nil {
			return err
		}
	}
	return nil
}

// relinkUBSan binds the library's calls to its own functions. Beside libasan, GCC's libubsan sets that one's
// log_path and not its own, and so reports to standard error, where the ranks' lines mix.
func (cc Compiler) relinkUBSan(ctx context.Context, path string) error {
	_, err := cc.run(ctx, "", "-shared", "-o", path, "-Wl,-soname,"+filepath.Base(path), "-Wl,-Bsymbolic-functions", "-Wl,-z,defs", "-Wl,--strip-debug",
		"-Wl,--whole-archive", "-l:libubsan.a", "-Wl,--no-whole-archive", "-lstdc++", "-ldl", "-lrt", "-pthread")
	return err
}

// copyLibrary takes the first of the names that the compiler finds.
func (cc Compiler) copyLibrary(ctx context.Context, to string, names ...string) error {
	for _, name := range names {
		if path, err := cc.run(ctx, "", "-print-file-name="+name); err == nil && filepath.IsAbs(path) {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return fsutil.WriteFile(to, data, 0o755)
		}
	}
	return fmt.Errorf("%s links programs with %s, and does not say where that is; add its directory to LIBRARY_PATH", cc.Command, names[0])
}

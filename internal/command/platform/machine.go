package platform

import (
	"context"
	"debug/elf"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// machine is the architecture that a file is written for.
type machine struct {
	architecture.Architecture
	// Listed says that the table has it. Otherwise it is what its compiler says.
	Listed bool
}

// findMachine gives a machine with the triple to write. arch and libc are a probe's, and may be empty if there is a triple.
func findMachine(ctx context.Context, table *architecture.Table, triple, arch, libc string) (machine, error) {
	if triple == "" {
		a, listed := table.Find(arch)
		if !listed {
			return machine{}, usage.Errorf("the architecture %q is not among %s; name its cross compiler's triple with --triple", arch, strings.Join(table.Names(), ", "))
		}
		if libc == architecture.Musl {
			// Only glibc's triples for MIPS name the ABI.
			a.Triple = strings.TrimSuffix(strings.Replace(a.Triple, "-linux-gnu", "-linux-musl", 1), "abi64")
		}
		return machine{a, true}, nil
	}
	if a, listed := table.ForTriple(triple); listed {
		a.Triple = triple
		return machine{a, true}, nil
	}
	return askCompiler(ctx, triple)
}

// askCompiler reads what the table would say from a program that the triple's compiler has linked.
func askCompiler(ctx context.Context, triple string) (machine, error) {
	dir, err := os.MkdirTemp("", "mpiport-platform-")
	if err != nil {
		return machine{}, err
	}
	defer os.RemoveAll(dir)
	link := process.Command{Args: []string{triple + "-gcc", "-x", "c", "-", "-o", "program"}, Dir: dir, Stdin: strings.NewReader("int main(void) { return 0; }\n")}
	if err := link.Run(ctx); err != nil {
		return machine{}, usage.Errorf("the table of architectures has none for %s, and its compiler cannot say what it is (%w); "+
			"put %[1]s-gcc on PATH, or describe the architecture under %[3]s/ in a site directory", triple, err, architecture.Dir)
	}
	program, err := elf.Open(filepath.Join(dir, "program"))
	if err != nil {
		return machine{}, usage.Errorf("%s-gcc does not make Linux programs: %w", triple, err)
	}
	defer program.Close()
	kind, cpu := architecture.OfFile(program), architecture.ParseTriple(triple).CPU
	bits, err := strconv.Atoi(kind.Bits)
	return machine{Architecture: architecture.Architecture{
		Name: cpu, Triple: triple, QEMU: cpu, ELFMachine: kind.Machine, WordBits: bits, ByteOrder: kind.ByteOrder, Loader: architecture.Interpreter(program),
	}}, err
}

package barriers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// targets has each architecture's toolchain, and a CPU with all the instructions of its programs.
var targets = map[string]struct{ triple, cpu string }{
	"aarch64": {"aarch64-linux-gnu", "neoverse-n1"},
	"ppc64le": {"powerpc64le-linux-gnu", "power8"},
	"riscv64": {"riscv64-linux-gnu", ""},
}

// cache is shared by the tests, which so compile the plug-in once.
var cache string

func TestMain(m *testing.M) {
	var err error
	if cache, err = os.MkdirTemp("", "barriers,test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

// bench is a program for one architecture, and the means to trace it.
type bench struct {
	Tracer
	cpu, sysroot, program string
}

func newBench(t *testing.T, arch string, compile ...string) bench {
	t.Helper()
	tracer, err := NewTracer(t.Context(), arch, nil, cache)
	if _, is := errors.AsType[Unavailable](err); is {
		testenv.Lacks(t, "%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	b := bench{tracer, targets[arch].cpu, "/usr/" + targets[arch].triple, filepath.Join(t.TempDir(), "program")}
	cc := append([]string{testenv.Need(t, targets[arch].triple+"-gcc"), "-O1", "-g", "-pthread", "-o", b.program}, compile...)
	if err := (process.Command{Args: cc}).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b bench) trace(t *testing.T, argument string) *Trace {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "trace")
	run := process.Command{Args: []string{b.Emulator, "-L", b.sysroot, b.program, argument}, Env: b.Env(b.cpu, dir, file), Dir: dir, Group: true}
	if err := run.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	trace, err := ReadTrace(file)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

type litmus struct {
	Code      []string `toml:"code"`
	Lacks     string   `toml:"lacks"`
	WrongKind bool     `toml:"wrong_kind"`
}

// assembly makes a function of each part, and the table of them that main.c takes.
func assembly(arch string, programs map[string]litmus) string {
	var code, table strings.Builder
	fmt.Fprintf(&code, ".include \"testdata/litmus/%s.s\"\n.set A, 0\n.set B, 64\n.set F, 128\n.set G, 192\n.text\n", arch)
	for i, name := range slices.Sorted(maps.Keys(programs)) {
		parts := []string{"0", "0", "0"}
		for j, text := range programs[name].Code {
			parts[j] = fmt.Sprintf("part_%d_%d", i, j)
			fmt.Fprintf(&code, "%s: begin; %s; finish\n", parts[j], text)
		}
		fmt.Fprintf(&table, ".quad %s\n", strings.Join(parts, ", "))
	}
	return code.String() + ".data\n.balign 8\n.globl programs\nprograms:\n" + table.String()
}

func verdictOf(faults []Fault) (verdict litmus) {
	release := slices.ContainsFunc(faults, func(f Fault) bool { return f.NoRelease })
	acquire := slices.ContainsFunc(faults, func(f Fault) bool { return f.NoAcquire })
	if len(faults) > 0 {
		verdict.Lacks = cmp.Or(map[[2]bool]string{{true, false}: "release", {false, true}: "acquire", {true, true}: "both"}[[2]bool{release, acquire}], "unknown")
	}
	verdict.WrongKind = slices.ContainsFunc(faults, func(f Fault) bool { return f.WrongKind != nil })
	return verdict
}

func TestLitmusProgramsAreJudgedAsTheMemoryModelDoes(t *testing.T) {
	for _, arch := range Architectures() {
		t.Run(arch, func(t *testing.T) {
			programs := map[string]litmus{}
			for _, file := range []string{"common", arch} {
				if _, err := toml.DecodeFile("testdata/litmus/"+file+".toml", &programs); err != nil {
					t.Fatal(err)
				}
			}
			source := filepath.Join(t.TempDir(), "programs.s")
			if err := os.WriteFile(source, []byte(assembly(arch, programs)), 0o644); err != nil {
				t.Fatal(err)
			}
			b := newBench(t, arch, "testdata/litmus/main.c", source)
			for i, name := range slices.Sorted(maps.Keys(programs)) {
				t.Run(name, func(t *testing.T) {
					trace := b.trace(t, fmt.Sprint(i))
					got, want := verdictOf(trace.Faults()), programs[name]
					if got.Lacks != want.Lacks || got.WrongKind != want.WrongKind || trace.Exchanges == 0 {
						t.Errorf("%q: got lacks=%q wrong_kind=%v after %d exchanges, want %q %v", want.Code, got.Lacks, got.WrongKind, trace.Exchanges, want.Lacks, want.WrongKind)
					}
				})
			}
		})
	}
}

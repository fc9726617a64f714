package portcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

// examine makes one check with a shipped platform's compiler.
func examine(t *testing.T, platform string, declared bool, checks recipe.PortChecks) result.CheckRecord {
	t.Helper()
	shipped, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := shipped.Platform(platform, architecture.OfThisMachine())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := fsutil.WriteFile(filepath.Join(dir, "Makefile"), []byte("CC = "+testenv.Need(t, p.Triple+"-gcc")+"\nCFLAGS = -O0 -flto\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	req := Request{Checks: checks, Prefix: dir, WorkDir: dir, OpenTree: func() (Tree, error) { return Tree{dir, dir, os.Environ()}, nil }}
	if declared {
		req.Fences = p.Fences
	}
	records, err := Examine(t.Context(), req)
	if err != nil || len(records) != 1 {
		t.Fatal(records, err)
	}
	return records[0]
}

func expect(t *testing.T, r result.CheckRecord, verdict result.Verdict, detail string) {
	t.Helper()
	if r.Verdict != verdict || !strings.Contains(r.Detail, detail) {
		t.Errorf("got %s: %s\nwant %s: %s", r.Verdict, r.Detail, verdict, detail)
	}
}

const barriers = `
#define ASM(text) __asm__ volatile(text ::: "memory")
static inline void acquire(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
static inline void release(void) { __atomic_thread_fence(__ATOMIC_RELEASE); }
static inline void full(void) { __sync_synchronize(); }`

func fence(kind string, statements ...string) recipe.PortChecks {
	c := recipe.FenceCheck{Check: recipe.Check{Subject: "test", Code: barriers}}
	*map[string]*[]string{"read": &c.Read, "write": &c.Write, "full": &c.Full}[kind] = statements
	return recipe.PortChecks{Fences: []recipe.FenceCheck{c}}
}

func TestEachPlatformKnowsItsCompilersFences(t *testing.T) {
	for _, platform := range []string{"aarch64", "i686", "ppc64le", "riscv64", "s390x", "x86_64"} {
		t.Run(platform, func(t *testing.T) {
			all := fence("full", "full()")
			all.Fences[0].Read, all.Fences[0].Write = []string{"acquire()", "full()"}, []string{"release()", "full()"}
			expect(t, examine(t, platform, true, all), result.Pass, "full() is")
			expect(t, examine(t, platform, true, fence("full", `ASM("")`)), result.Fail, "emits no instruction")
		})
	}
}

func TestFence(t *testing.T) {
	for _, c := range []struct {
		platform        string
		declared        bool
		kind, statement string
		verdict         result.Verdict
		detail          string
	}{
		{"aarch64", true, "write", `ASM("dmb ishld")`, result.Fail, "no write fence"},
		{"aarch64", true, "full", `ASM("dmb ishst")`, result.Fail, "no full fence"},
		{"aarch64", true, "read", `ASM("dmb nsh")`, result.Fail, "no read fence"},
		{"aarch64", true, "read", `ASM("nop // ; dmb ish")`, result.Fail, `"nop"`},
		{"aarch64", true, "read", `ASM("1: nop; DMB  ISHLD /* loads */")`, result.Pass, "DMB ISHLD"},
		{"riscv64", true, "write", `ASM("fence.i")`, result.Fail, "no write fence"},
		{"riscv64", true, "write", `ASM("fence w, w")`, result.Pass, "fence w,w"},
		{"riscv64", true, "read", `ASM("fence w,w # fence r,r")`, result.Fail, "no read fence"},
		{"ppc64le", true, "full", `ASM("lwsync")`, result.Fail, "no full fence"},
		{"s390x", true, "write", `ASM("")`, result.Pass, "without a fence"},
		{"x86_64", true, "read", "GONE()", result.Fail, "does not compile"},
		{"aarch64", false, "read", "acquire()", result.Pass, "as the compiler's own"},
		{"aarch64", false, "read", "full()", result.Pass, "as the compiler's own"},
		{"aarch64", false, "write", `ASM("")`, result.Fail, "emits no instruction"},
		{"aarch64", false, "write", `ASM("dmb ishst")`, result.Skip, "[fences]"},
		{"x86_64", false, "write", `ASM("")`, result.Pass, "without a fence"},
	} {
		t.Run(c.platform+" "+c.statement, func(t *testing.T) {
			expect(t, examine(t, c.platform, c.declared, fence(c.kind, c.statement)), c.verdict, c.detail)
		})
	}
}

func TestMissingDirFailsUnlessBundled(t *testing.T) {
	checks := fence("full", "full()")
	checks.Fences[0].Dir = "elsewhere"
	expect(t, examine(t, "native", true, checks), result.Fail, "has no elsewhere/Makefile")
	checks.Fences[0].Bundled = true
	expect(t, examine(t, "native", true, checks), result.Skip, "bundled copy")
}

func localNode(t *testing.T) node.Node {
	t.Helper()
	n, err := kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return n
}

func counter(t *testing.T, ticks string) result.CheckRecord {
	t.Helper()
	return examine(t, "native", true, recipe.PortChecks{Counters: []recipe.CounterCheck{{
		Check: recipe.Check{Subject: "test", Code: "#include <signal.h>\n#include <stdlib.h>"}, Ticks: ticks, Timer: `"mine"`,
	}}})
}

func TestCounter(t *testing.T) {
	n := localNode(t)
	for ticks, want := range map[string]result.Check{
		"time(0)":            {Verdict: result.Pass, Detail: "mine advances"},
		"-time(0)":           {Verdict: result.Fail, Detail: "mine does not advance"},
		"raise(SIGILL)":      {Verdict: result.Fail, Detail: "mine ends the program with SIGILL on local"},
		"(exit(0), 1)":       {Verdict: result.Fail, Detail: "mine gives no reading"},
		"(exit(127), 1)":     {Verdict: result.Fail, Detail: "mine gives no reading"},
		"no_such_function()": {Verdict: result.Fail, Detail: "does not compile"},
	} {
		r := counter(t, ticks)
		if Runnable(r) {
			r = RunCounter(t.Context(), n, nil, t.TempDir(), r)
		}
		expect(t, r, want.Verdict, want.Detail)
	}
}

// failingNode answers each job with some output and an error.
type failingNode struct {
	node.Node
	output string
	err    error
}

func (n failingNode) Run(_ context.Context, job node.Job) (node.Exit, error) {
	fmt.Fprint(job.Output, n.output)
	return node.Exit{}, n.err
}

func TestOnlyACounterThatRanCanFail(t *testing.T) {
	n, r := localNode(t), counter(t, "time(0)")
	lost, timeout := &node.Error{Err: errors.New("the host is gone")}, node.TimeoutError{What: "no end", Limit: time.Minute}
	const started = "mpiport-timer mine\n"
	for _, c := range []struct {
		node    failingNode
		verdict result.Verdict
		detail  string
	}{
		{failingNode{n, "", lost}, result.Skip, "the host is gone"},
		{failingNode{n, started, lost}, result.Skip, "the host is gone"},
		{failingNode{n, started, &node.Error{Err: timeout}}, result.Skip, "no end"},
		{failingNode{n, "", timeout}, result.Skip, "no end"},
		{failingNode{n, started, timeout}, result.Fail, "mine gives no reading"},
	} {
		expect(t, RunCounter(t.Context(), c.node, nil, t.TempDir(), r), c.verdict, c.detail)
	}

	if err := os.Chmod(r.Program, 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, RunCounter(t.Context(), n, nil, t.TempDir(), r), result.Skip, "denied")
	failed := judged(r, result.Fail, "mine is stuck")
	expect(t, RunCounter(t.Context(), n, nil, t.TempDir(), failed), result.Fail, "mine is stuck")
}

func TestACompilerThatDoesNotRunIsNoFailureOfTheStack(t *testing.T) {
	testenv.Need(t, "make")
	for name, script := range map[string]string{"missing": "", "killed": "#!/bin/sh\nkill -KILL $$\n"} {
		dir := t.TempDir()
		err := os.WriteFile(filepath.Join(dir, "Makefile"), []byte("CC = "+name+"-cc\n"), 0o666)
		if script != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+"-cc"), []byte(script), 0o777))
		}
		if err != nil {
			t.Fatal(err)
		}
		tree := Tree{dir, dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}}
		records, err := Examine(t.Context(), Request{Checks: fence("full", "full()"), WorkDir: dir, OpenTree: func() (Tree, error) { return tree, nil }})
		// Only the tree's own PATH leads to the compiler that is killed.
		if err == nil || errors.Is(err, exec.ErrNotFound) != (script == "") {
			t.Errorf("%s: got %+v, %v", name, records, err)
		}
	}
}

func TestLayout(t *testing.T) {
	const code = `
typedef union { unsigned long long number; void *pointer; } handle;
struct same { int kind; unsigned small : 3, flag : 1; handle h; char name[8]; };
struct inner { int a; long long b; };
struct nested { struct inner in[2]; };
struct wide { long long pad; long word __attribute__((aligned(8))); };`
	for _, c := range []struct {
		name, other string
		verdict     result.Verdict
		detail      string
	}{
		{"struct same", "i686", result.Pass, "agree"},
		{"struct same", "s390x", result.Pass, "agree"},
		{"struct nested", "riscv64", result.Pass, "agree"},
		{"struct nested", "ppc64le", result.Pass, "agree"},
		{"struct nested", "i686", result.Fail, "32 and 24 bytes"},
		{"struct wide", "i686", result.Fail, "has word of 8 and 4 bytes"},
		{"struct undefined", "i686", result.Fail, "does not compile"},
	} {
		t.Run(c.name+" "+c.other, func(t *testing.T) {
			checks := recipe.PortChecks{Layouts: []recipe.LayoutCheck{{Check: recipe.Check{Subject: "test", Code: code}, Types: []string{c.name}}}}
			mine := examine(t, "x86_64", true, checks)
			expect(t, CompareLayout(mine, "x86_64", []result.CheckRecord{examine(t, c.other, true, checks)}, c.other), c.verdict, c.detail)
			if r := CompareLayout(mine, "x86_64", nil, c.other); r.Verdict == result.Pass {
				t.Errorf("passed against nothing: %s", r.Detail)
			}
		})
	}
}

func TestInstructionsIgnoreCommentsLabelsAndDirectives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.SampledFrom([]string{"dmb ish", "fence rw,w", "mov x0,#1", "lock"})).Draw(t, "code")
		text := "other:\n\tsync\nmpiport_f:\n"
		for _, line := range want {
			text += rapid.SampledFrom([]string{"", "\t", ".L1: ", "\t.cfi_startproc\n", "# 3 \"a.c\" 1\n", "/* sync\n*/"}).Draw(t, "before")
			text += strings.NewReplacer(" ", "\t", ",", ", ").Replace(line)
			text += rapid.SampledFrom([]string{"\n", ";", " // sync; sync\n", " # sync\n"}).Draw(t, "after")
		}
		if got := instructions(text + "\t.size\tmpiport_f, .-mpiport_f\n\tsync\n")["mpiport_f"]; !slices.Equal(got, want) {
			t.Fatalf("got %q from\n%s", got, text)
		}
	})
}

func FuzzInstructions(f *testing.F) {
	f.Add("mpiport_f: dmb ish; .size mpiport_f, 4")
	f.Fuzz(func(t *testing.T, assembly string) {
		for _, code := range instructions(assembly) {
			if slices.Contains(code, "") {
				t.Fatalf("an empty instruction in %q", code)
			}
		}
	})
}

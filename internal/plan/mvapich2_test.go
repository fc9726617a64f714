package plan_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/plan"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// junoPatches are those that the Juno platform picks for a release.
func junoPatches(t *testing.T, release string) []*patch.Patch {
	t.Helper()
	c, err := catalog.Load(nil)
	check(t, err)
	juno, err := c.Platform("juno", "x86_64")
	check(t, err)
	plans, err := plan.Resolve(c, plan.Request{
		Selection: plan.Selection{Stacks: []string{"mvapich2@" + release}},
		Platform:  juno, Host: plan.Host{Arch: "x86_64", Has: func(string) bool { return true }},
	})
	check(t, err)
	return plans[0].Patches
}

// armTree is the stand-in for MVAPICH2's source, compiled for aarch64.
type armTree struct {
	*testing.T
	dir   string
	flags []string
}

func (a armTree) run(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(a.Context(), testenv.Need(a, program), args...)
	cmd.Dir = a.dir
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (a armTree) must(program string, args ...string) string {
	a.Helper()
	output, err := a.run(program, args...)
	if err != nil {
		a.Fatalf("%s: %v\n%s", program, err, output)
	}
	return output
}

// orderings compiles a file, and lists each function's barriers and counter reads.
func (a armTree) orderings(file string) map[string]string {
	a.Helper()
	a.must("aarch64-linux-gnu-gcc", append(a.flags, "-c", "-o", "out.o", file)...)
	found, function := map[string]string{}, ""
	listing := a.must("aarch64-linux-gnu-objdump", "-d", "out.o")
	for _, match := range regexp.MustCompile(`(?m)<(\w+)>:$|\t(dmb\t\w+|isb)$|(cntvct_el0)`).FindAllStringSubmatch(listing, -1) {
		if match[1] != "" {
			function = match[1]
		} else if function != "main" {
			found[function] = strings.Join(strings.Fields(found[function]+" "+match[2]+match[3]), " ")
		}
	}
	return found
}

func TestJunoPatchesGiveMVAPICH2ACounterAndBarriers(t *testing.T) {
	const full = "dmb ish"
	for release, c := range map[string]struct {
		flag string
		// fenced lists the functions that end up with a barrier. In 2.2 upstream has those of the readers.
		fenced []string
	}{
		"2.1": {"-UBARRIERS_IN_HEADER", []string{"publish", "give_back", "wrap", "read_body", "read_header"}},
		"2.2": {"-DBARRIERS_IN_HEADER", []string{"publish", "give_back", "wrap"}},
	} {
		t.Run(release, func(t *testing.T) {
			tree := armTree{t, t.TempDir(), []string{"-O2", "-Isrc/include", c.flag}}
			files, err := txtar.ParseFile("testdata/mvapich2.txtar")
			check(t, err)
			check(t, txtar.Write(files, tree.dir))

			if before := tree.orderings("src/mpid/ch3/channels/mrail/src/rdma/ch3_smp_progress.c"); len(before) > 0 {
				t.Errorf("before the patches: %v", before)
			}
			if output, err := tree.run("aarch64-linux-gnu-gcc", "-fsyntax-only", "main.c"); err == nil || !strings.Contains(output, "no counter") {
				t.Errorf("before the patches it has a counter: %v\n%s", err, output)
			}

			changes, err := patch.Apply(os.DirFS(tree.dir), junoPatches(t, release))
			check(t, err)
			for name, change := range changes {
				check(t, os.WriteFile(filepath.Join(tree.dir, name), change.Content, change.Mode))
			}
			want := map[string]string{"read_counter": "isb cntvct_el0"}
			for _, function := range c.fenced {
				want[function] = full
			}
			if after := tree.orderings("main.c"); !maps.Equal(after, want) {
				t.Errorf("after the patches:\n got %v\nwant %v", after, want)
			}

			// An emulator shows that the code runs, and nothing about ordering.
			tree.must("aarch64-linux-gnu-gcc", "-static", "-o", "main", "out.o")
			output := tree.must("qemu-aarch64-static", "./main")
			for _, line := range []string{"counted the sleep: 1", "received 16384", "Segmentation fault (signal 11)", "Child exited"} {
				if !strings.Contains(output, line) {
					t.Errorf("%q is missing from:\n%s", line, output)
				}
			}
		})
	}
}

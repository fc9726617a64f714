package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/tiny"
)

// writeScript makes the file that a TOML example names in its first line.
func writeScript(t *testing.T, example block) string {
	t.Helper()
	first, _, _ := strings.Cut(example.text, "\n")
	file, ok := strings.CutPrefix(first, "# ")
	if !ok || !strings.HasPrefix(file, "site/") {
		t.Fatalf("this example should begin with # site/FILE:\n%s", example.text)
	}
	return fmt.Sprintf("mkdir -p %s\ncat > %s <<'END'\n%sEND\n", path.Dir(file), file, example.text)
}

func TestTOMLExamplesLoad(t *testing.T) {
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if b.language == "toml" {
				// The one plans every cell, and the other reads the rules.
				output(t, writeScript(t, b)+"mpiport --site site matrix --format github\necho fine | mpiport --site site diagnose")
			}
		}
	}
}

// With --help, a command parses its flags and does nothing else.
func TestEveryCommandLineParses(t *testing.T) {
	call, target := regexp.MustCompile(`(?m)(?:^|[( ])mpiport ([a-z][^#|>)\n]*)`), regexp.MustCompile(`go tool mage ((?:[a-z][\w:]* ?)+)`)
	targets := mageTargets(t)
	for _, p := range pages(t) {
		lines := p.code()
		for _, b := range p.blocks {
			if b.language == "sh" {
				lines = append(lines, strings.Split(b.text, "\n")...)
			}
		}
		for _, line := range lines {
			line, _, _ = strings.Cut(line, " #")
			if match := call.FindStringSubmatch(line); match != nil {
				// Before the other flags, so that none takes it as its value.
				script := strings.Replace("mpiport "+match[1]+" --help", " --", " --help --", 1)
				out, err := shell(t.TempDir(), script, "STACK=mpich")
				if err != nil || !strings.Contains(out, "\n  mpiport "+strings.Fields(match[1])[0]) {
					t.Errorf("%s: %s: %v\n%s", p.name, line, err, out)
				}
			}
			if match := target.FindStringSubmatch(line); match != nil {
				for name := range strings.FieldsSeq(match[1]) {
					if _, ok := targets[name]; !ok {
						t.Errorf("%s: there is no mage target %s", p.name, name)
					}
				}
			}
		}
	}
}

// What the guides take the reader to have: an editor, and a compiler's module.
const readerSetup = `
mkdir -p modules/llvm
echo '#%Module' > modules/llvm/14
edit() { echo '/* edited */' >> one.c; }
export EDITOR=edit MODULEPATH=$PWD/modules
`

// A guide runs as one script, with the tiny stack as $STACK. Its toml blocks are written to their files, its sh blocks run
// unless they begin with "# Needs", and each line of its output blocks must have been printed.
func TestGuidesRun(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		testenv.Lacks(t, "the guides are written for an x86_64 host")
	}
	for _, program := range []string{"gcc", "make", "mpicc.mpich", "mpicc.openmpi", "modulecmd", "riscv64-linux-gnu-gcc", "qemu-riscv64-static"} {
		testenv.Need(t, program)
	}
	// With another home directory, Go would compile the probes' standard library again.
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	exitStatus := regexp.MustCompile(`(?m)^(.*\S) +# exits with (\d+)$`)
	for _, name := range files(t, ".md", "docs/guides") {
		t.Run(path.Base(name), func(t *testing.T) {
			script, want := readerSetup+"set -x\n", []string{}
			for _, b := range parse(t, name).blocks {
				switch {
				case b.language == "toml":
					script += writeScript(t, b)
				case b.language == "sh" && !strings.HasPrefix(b.text, "# Needs "):
					script += exitStatus.ReplaceAllString(b.text, `status=0; $1 || status=$$?; test $$status = $2`)
				case b.language == "output":
					want = slices.AppendSeq(want, strings.Lines(b.text))
				}
			}
			dir, stack := t.TempDir(), t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
				t.Fatal(err)
			}
			if err := tiny.Write(stack); err != nil {
				t.Fatal(err)
			}
			// A guide names its own site, so the recipe goes there.
			if err := os.CopyFS(dir+"/site", os.DirFS(stack+"/site")); err != nil {
				t.Fatal(err)
			}
			out, err := shell(dir, script, "STACK=tiny", "MPIPORT_SITE="+dir+"/site", "MPIPORT_MIRROR="+stack+"/mirror", "MPIPORT_SOURCES=mirror",
				"GOCACHE="+strings.TrimSpace(string(goCache)))
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			t.Log(out)
			for _, line := range want {
				if !strings.Contains(out, strings.TrimSpace(line)) {
					t.Errorf("no command printed %q", line)
				}
			}
		})
	}
}

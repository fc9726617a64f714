package compat

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const moduleRoot = "../../.."

var (
	update = flag.Bool("update", false, "rewrite testdata/help")

	binDir string
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "mpiport-compat-bin-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// override is the program that the environment names in place of the checkout's, or "".
func override(name string) string { return os.Getenv("MPIPORT_TEST_" + strings.ToUpper(name)) }

var buildPrograms = sync.OnceValue(func() error {
	for _, name := range []string{"mpiport", "mpiprobe"} {
		cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binDir, "./cmd/"+name)
		if other := override(name); other != "" {
			cmd = exec.Command("cp", other, filepath.Join(binDir, name))
		}
		cmd.Dir = moduleRoot
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	return nil
})

// program is the path of mpiport or mpiprobe.
func program(t *testing.T, name string) string {
	t.Helper()
	if err := buildPrograms(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, name)
}

type output struct {
	stdout, stderr string
	status         int
}

// run runs a command line that does no work, such as one with --help.
func run(t *testing.T, words ...string) output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program(t, words[0]), words[1:]...)
	cmd.Dir, cmd.Env = binDir, []string{"HOME=" + binDir}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// releasedLines reads a list in testdata/released, without its comments.
func releasedLines(t *testing.T, name string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "released", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return lines
}

// Package manual tests the README and docs/ against the built command and the data, and writes their generated parts.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// bin is the directory of the built commands.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "manual"); err != nil {
		panic(err)
	}
	status := 1
	if out, err := exec.Command("go", "build", "-o", bin, root+"/cmd/mpiport", root+"/cmd/mpiprobe").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "go build: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

// shell runs a script in dir, as a user with mpiport on PATH, dir as the home directory, and no other settings for mpiport than env.
func shell(dir, script string, env ...string) (string, error) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = slices.Concat(
		slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MPIPORT_") }),
		[]string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + dir, "XDG_DATA_HOME=" + dir + "/data"},
		env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func output(t *testing.T, script string) string {
	t.Helper()
	out, err := shell(t.TempDir(), script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// files lists the files under some of the checkout's directories whose names end in suffix, without test data.
func files(t *testing.T, suffix string, dirs ...string) (names []string) {
	t.Helper()
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS(root), dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case !entry.IsDir() && strings.HasSuffix(name, suffix):
				names = append(names, name)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(names) == 0 {
		t.Fatalf("there is no *%s in %s", suffix, dirs)
	}
	return names
}

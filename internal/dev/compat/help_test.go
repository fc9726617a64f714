package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var (
	commandList = regexp.MustCompile(`(?m)^[A-Z].*:\n((?:  [a-z][a-z-]* {1,20}[A-Z].*\n)+)`)
	// The default of --jobs is this machine's number of cores.
	coreCount = regexp.MustCompile(`(?m)^(.* --jobs .*\(default )\d+`)
)

// helpPages adds the help of a command and of all below it, by file name.
func helpPages(t *testing.T, pages map[string]string, command ...string) {
	t.Helper()
	help := run(t, slices.Concat(command, []string{"--help"})...)
	if help.status != 0 {
		t.Fatalf("%s --help: exit status %d\n%s", command, help.status, help.stderr)
	}
	pages[strings.Join(command, "-")+".txt"] = coreCount.ReplaceAllString(help.stdout, "${1}CORES")
	_, usage, _ := strings.Cut(help.stdout, "Usage:")
	for _, list := range commandList.FindAllStringSubmatch(usage, -1) {
		for line := range strings.Lines(list[1]) {
			helpPages(t, pages, slices.Concat(command, strings.Fields(line)[:1])...)
		}
	}
}

func TestHelp(t *testing.T) {
	dir, pages := filepath.Join("testdata", "help"), map[string]string{}
	helpPages(t, pages, "mpiport")
	helpPages(t, pages, "mpiprobe")
	if *update {
		rewrite(t, dir, pages)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if _, exists := pages[entry.Name()]; !exists {
			t.Errorf("no command has the help %s", entry.Name())
		}
	}
	for name, got := range pages {
		want, _ := os.ReadFile(filepath.Join(dir, name)) // a new command's help is all difference
		if got != string(want) {
			t.Errorf("the help has changed; if that is meant, run the test with -update\n%s", udiff.Unified(name, "now", string(want), got))
		}
	}
}

func rewrite(t *testing.T, dir string, pages map[string]string) {
	t.Helper()
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

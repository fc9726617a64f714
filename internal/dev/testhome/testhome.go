// Package testhome gives a test a home of its own, and a site with the stack tiny.
package testhome

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/tiny"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// Open makes a workspace. more names each stack, which is a copy of tiny, and has the text that its recipe ends with.
func Open(t *testing.T, more map[string]string) *workspace.Workspace {
	t.Helper()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	for _, program := range []string{"gcc", "make", "ccache", "mpicc.mpich"} {
		testenv.Need(t, program)
	}
	dir := t.TempDir()
	check(tiny.Write(dir))
	text, err := os.ReadFile(filepath.Join(dir, "site/recipes/tiny.toml"))
	check(err)
	for stack, end := range more {
		check(os.WriteFile(filepath.Join(dir, "site/recipes", stack+".toml"), []byte(string(text)+"\n"+end), 0o666))
	}
	t.Setenv("MPIPORT_HOME", filepath.Join(dir, "home"))
	t.Setenv("MPIPORT_MIRROR", filepath.Join(dir, "mirror"))
	t.Setenv("MPIPORT_SOURCES", "mirror")
	w, err := workspace.Open([]string{filepath.Join(dir, "site")}, t.Output())
	check(err)
	return w
}

// Query picks stacks for this machine.
func Query(stacks ...string) pipeline.Query {
	return pipeline.Query{Platform: catalog.Native, Selection: plan.Selection{Stacks: stacks}}
}

// Install builds and publishes a query's one stack, without tests.
func Install(t *testing.T, w *workspace.Workspace, q pipeline.Query) install.Slot {
	t.Helper()
	r, err := pipeline.Build(t.Context(), w, pipeline.BuildRequest{Query: q, Jobs: 2, NoSmoke: true})
	if err != nil || r.Failed() {
		t.Fatalf("it does not build: %v", err)
	}
	return install.Slot{Prefix: r.Cells[0].Prefix}
}

// Unpublish leaves a slot as a first build does that has failed its tests.
func Unpublish(t *testing.T, slot install.Slot) {
	if err := os.Rename(slot.Prefix, slot.Candidate()); err != nil {
		t.Fatal(err)
	}
}

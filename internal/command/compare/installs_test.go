package compare

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testhome"
	"github.com/mpiport/mpiport/internal/pipeline"
)

func TestAPublishedInstallIsPreferredToACandidate(t *testing.T) {
	w := testhome.Open(t, map[string]string{"tiny": "[[enable]]\nwhen = { 'verbs.usable' = true }\noption = 'greeting'\nvalue = 'verbs'\nwhy = 'w'\n"})
	q := testhome.Query("tiny")
	want := func(when string, q pipeline.Query, prefix string) {
		t.Helper()
		all, slots, err := findInstalls(t.Context(), w, q, nil)
		if err != nil || len(all) != 1 || len(slots) != 1 {
			t.Fatalf("%s: %d installs, %d slots, %v", when, len(all), len(slots), err)
		}
		if got := all[0].Install.Prefix; got != prefix {
			t.Errorf("%s: %s, want %s", when, got, prefix)
		}
	}
	plain := testhome.Install(t, w, q)
	if err := os.CopyFS(plain.Candidate(), os.DirFS(plain.Prefix)); err != nil {
		t.Fatal(err)
	}
	want("beside its own candidate", q, plain.Prefix)

	forNode := q
	forNode.FactsFile = filepath.Join(t.TempDir(), "facts.json")
	facts := fmt.Sprintf(`{"schema": 1, "nodes": [{"name": "n1", "facts": {"arch": %q, "verbs": {"devices": [{"name": "mlx5_0"}]}}}]}`, w.Host.Arch)
	if err := os.WriteFile(forNode.FactsFile, []byte(facts), 0o666); err != nil {
		t.Fatal(err)
	}
	withVerbs := testhome.Install(t, w, forNode)
	want("after a build for a node", q, withVerbs.Prefix)

	testhome.Unpublish(t, withVerbs)
	want("after a build for a node that failed", q, plain.Prefix)
	want("with that node's facts", forNode, withVerbs.Candidate())
}

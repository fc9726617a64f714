package suites

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// Packages below this one cannot import it, and keep a list of their own.
func TestResultNamesTheSameTests(t *testing.T) {
	if !slices.Equal(Names(), result.TestNames()) {
		t.Errorf("the table has %q, and result.TestNames has %q", Names(), result.TestNames())
	}
}

func TestEntriesHaveNoFieldThatWouldBeIgnored(t *testing.T) {
	for _, e := range table {
		ownJob := e.skip != nil || e.alsoDefault != nil || e.ranks > 0 || e.sizes != nil || e.parts != nil || e.run != nil || e.prepare != nil
		if e.basic && ownJob || e.sweep && !e.basic || (e.threads || e.everyTransport) && e.parts == nil || e.prepare != nil && e.run != nil ||
			e.parts != nil && (e.run != nil || e.prepare != nil || e.skip != nil) {
			t.Errorf("%+v", e)
		}
	}
}

func TestANewTestIsOneFileAndOneEntry(t *testing.T) {
	testenv.Need(t, "mpicc.mpich")
	root := writeFiles(t, map[string]string{
		"programs/plain.c": "void test_plain(void) { say(\"note %d ranks\", job.ranks); }\n",
		"programs/conformance/added.c": `#include "conformance.h"
PART(added, sound) { say("note %d ranks", ranks); }
PART(added, wrong) { with("MPI_INT", "MPI_SUM"), at("MPI_Scan", "%d elements", 3), expect("the sum", me == 2, 0); }
PART(added, crash) { AT("MPI_Bcast"); if (me == 1) *(volatile int *)0 = 1; }
PART(added, unfit) { skip("not here"); }
`,
	})
	if err := os.CopyFS(root, embedded); err != nil {
		t.Fatal(err)
	}
	added := []test{
		{name: "plain", ranks: 1},
		{name: "added", parts: []string{"sound", "wrong", "crash", "unfit"}},
	}

	mpich := must(install.Identify(t.Context(), "/usr", []*recipe.Recipe{must(shipped(t).Recipe("mpich"))(t)}))(t)
	local := must(kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()}))(t)
	defer local.Close()
	bed := must(launch.New(launch.Config{Install: mpich, Node: local, WorkDir: t.TempDir(), Timeout: 2 * time.Minute}))(t)
	r := must(New(bed, Config{
		Tests: namesOf(added, func(test) bool { return true }), Transports: []string{result.DefaultTransport},
		Findings: &postmortem.Findings{}, Rerun: func(string) string { return "" },
	}))(t)
	r.table, r.sources = slices.Concat(table, added), os.DirFS(root)
	if err := errors.Join(bed.ProvideInstall(t.Context()), r.Prepare(t.Context())); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, ran := range must(r.Run(t.Context(), 1))(t) {
		for _, c := range ran.Cases {
			reason := regexp.MustCompile(`^the job.*?, `).ReplaceAllString(c.Reason, "")
			got = append(got, fmt.Sprintf("%s/%s %s %s: %s%s", ran.Name, c.Name, c.Verdict, c.Failure, c.Note, reason))
		}
	}
	wanted := []string{
		"plain/ pass : 1 ranks", "added/sound pass : 5 ranks",
		"added/wrong fail corrupt: rank 2: MPI_Scan of MPI_INT with MPI_SUM, 3 elements: the sum is 1, and should be 0",
		"added/crash fail crash: with rank 1 in MPI_Bcast", "added/unfit skip : not here",
	}
	if !slices.Equal(got, wanted) {
		t.Errorf("got %q, want %q", got, wanted)
	}
}

func TestTheTableListsEveryPart(t *testing.T) {
	var defined, listed []string
	for _, file := range must(fs.Glob(embedded, "programs/conformance/*.c"))(t) {
		for _, match := range regexp.MustCompile(`(?m)^PART\((\w+), (\w+)\)`).FindAllSubmatch(must(fs.ReadFile(embedded, file))(t), -1) {
			defined = append(defined, fmt.Sprintf("%s/%s", match[1], match[2]))
		}
	}
	for _, e := range table {
		for _, part := range e.parts {
			listed = append(listed, e.name+"/"+part)
		}
	}
	if !slices.Equal(Union(defined), Union(listed)) {
		t.Errorf("C has %q, and the table %q", Union(defined), Union(listed))
	}
	for _, r := range shipped(t).Recipes() {
		for _, bug := range r.KnownBugs {
			for _, glob := range bug.Cases {
				if !strings.HasPrefix(glob, result.UpstreamTest+"/") && !slices.ContainsFunc(listed, func(name string) bool { matches, _ := path.Match(glob, name); return matches }) {
					t.Errorf("%s: there is no case %s", bug.Pos, glob)
				}
			}
		}
	}
}

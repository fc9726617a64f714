package sanitizer

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
)

type stopOnOutput context.CancelFunc

func (stop stopOnOutput) Write(data []byte) (int, error) {
	stop()
	return len(data), nil
}

func TestAJobThatIsStoppedStillGivesItsReports(t *testing.T) {
	f, path := compileFaults(t, "-g1"), filepath.Join(t.TempDir(), "reports")
	n, err := kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()})
	check(t, err)
	defer n.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err = n.Run(ctx, node.Job{
		Args: []string{"/bin/sh", "-c", `"$0" past_heap after_free; "$0" past_heap; echo hangs; sleep 1000`, f.program},
		Env:  Env(process.Env{"ASAN_OPTIONS=log_path=stderr"}), Output: stopOnOutput(stop),
		Collect: func(sessions []node.Session) { check(t, Collect(t.Context(), sessions, path)) },
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the job ended with %v", err)
	}
	reports, err := ReadFile(path)
	check(t, err)
	counts := map[Place]int{}
	for _, r := range reports {
		counts[r.Site] = r.Count
	}
	if len(counts) != 2 || counts[f.site("past_heap")] != 2 || counts[f.site("after_free")] != 1 {
		t.Errorf("got %+v", reports)
	}
}

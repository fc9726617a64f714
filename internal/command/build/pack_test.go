package build

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/dev/testhome"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

func cellAt(prefix string, verdict result.Verdict) *result.Cell {
	c := result.NewCell("board", "tiny", "1.0", prefix)
	c.Verdict = verdict
	return c
}

func TestEachInstallThatHasNotFailedIsPacked(t *testing.T) {
	w, dir := testhome.Open(t, nil), t.TempDir()
	prefix := testhome.Install(t, w, testhome.Query("tiny")).Prefix
	gone, failed, built := cellAt(filepath.Join(dir, "gone"), result.Pass), cellAt(prefix, result.Fail), cellAt(prefix, result.Built)
	if err := packAll(t.Context(), w, report.Cells{Cells: []*result.Cell{gone, failed, built}}, dir, ""); err != nil {
		t.Fatal(err)
	}
	if gone.Verdict != result.Fail || gone.Findings[0].ID != "package-failed" || failed.Package != "" {
		t.Errorf("a missing install gives %+v, and a failed one %q", gone.Findings, failed.Package)
	}
	if want := filepath.Join(dir, filepath.Base(prefix)+"-board.tar.gz"); built.Package != want || !fsutil.Exists(want) {
		t.Errorf("%q (%s), want %s", built.Package, built.Error, want)
	}
}

// interrupter ends a run at its first line of progress.
type interrupter context.CancelFunc

func (cancel interrupter) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestAnInstallIsNotPackedWhileAnotherRunMayReplaceIt(t *testing.T) {
	w := testhome.Open(t, nil)
	slot := testhome.Install(t, w, testhome.Query("tiny"))
	release, err := w.LockSlots(t.Context(), slot)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	w.Progress = interrupter(cancel)
	c := cellAt(slot.Prefix, result.Pass)
	if err := packAll(ctx, w, report.Cells{Cells: []*result.Cell{c}}, t.TempDir(), ""); !errors.Is(err, context.Canceled) || c.Package != "" || c.Verdict != result.Pass {
		t.Errorf("%s, packed as %q: %v", c.Verdict, c.Package, err)
	}
}

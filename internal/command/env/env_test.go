package env

import (
	"context"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testhome"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
)

func TestSettingsAreOfOnePublishedInstall(t *testing.T) {
	w, q := testhome.Open(t, map[string]string{"other": ""}), testhome.Query("tiny")
	refused := func(why string, stacks ...string) {
		t.Helper()
		if _, err := run(t.Context(), w, testhome.Query(stacks...), testbed.On{}); !usage.Is(err) || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	refused("is not installed", "tiny")
	slot := testhome.Install(t, w, q)
	refused("2 stacks were chosen", "tiny", "other")

	// The node's facts pick the install, and then its settings.
	opens := 0
	w.OpenNode = func(ctx context.Context, _ nodespec.Spec, o node.Options) (node.Node, error) {
		opens++
		return kinds.Open(ctx, nodespec.MustParse("local"), o)
	}
	if r, err := run(t.Context(), w, q, testbed.On{Spec: nodespec.MustParse("slurm")}); err != nil || r.Prefix != slot.Prefix || opens != 1 {
		t.Errorf("%q, with %d nodes opened: %v", r.Prefix, opens, err)
	}

	testhome.Unpublish(t, slot)
	refused("has not passed its tests", "tiny")
}

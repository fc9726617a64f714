package matrix

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testhome"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func startupOf(stacks ...string) (req runRequest) {
	req.Platforms, req.Stacks = []string{catalog.Native}, stacks
	req.Build.Jobs, req.Build.Options.Tests = 2, []string{result.StartupTest}
	return req
}

func outcomes(record *runs.Run) (all []string) {
	for _, c := range record.Cells {
		text := c.Stack + " " + string(c.Outcome)
		if c.Outcome == runs.Fail {
			text += " " + c.Findings[len(c.Findings)-1].ID
		}
		all = append(all, text)
	}
	return all
}

func TestARunGoesOnPastACellThatIsRefused(t *testing.T) {
	const extra = "[[transport]]\nname = 'extra'\nwhy = 'w'\n"
	for name, other := range map[string]string{
		"before the builds": extra + "[[enable]]\noption = 'lib'\nvalue = '/nonesuch'\nwhy = 'w'\n[option.lib]\nvalue = 'DIR'\nwhy = 'w'\n",
		"at its tests":      "",
	} {
		t.Run(name, func(t *testing.T) {
			w, record := testhome.Open(t, map[string]string{"tiny": extra, "other": other}), runs.New(nil)
			req := startupOf("other", "tiny")
			req.Build.Transports = []string{"extra"}
			err := runAll(t.Context(), w, req, record)
			if got := outcomes(record); err != nil || !slices.Equal(got, []string{"other fail not-built", "tiny pass"}) {
				t.Errorf("%q, %v", got, err)
			}
		})
	}
}

func TestAnInterruptedRunHasStoredItsCellsAsNotRun(t *testing.T) {
	w, record := testhome.Open(t, nil), runs.New(nil)
	ctx, cancel := context.WithCancel(t.Context())
	w.OpenNode = func(context.Context, nodespec.Spec, node.Options) (node.Node, error) {
		cancel()
		return nil, ctx.Err()
	}
	err := runAll(ctx, w, startupOf("tiny"), record)
	if got := outcomes(record); !errors.Is(err, context.Canceled) || !record.IsStored() || !slices.Equal(got, []string{"tiny not-run"}) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAFailedNodeIsNoKnownFailure(t *testing.T) {
	w, record := testhome.Open(t, map[string]string{"tiny": "[[known_failure]]\nwhy = 'w'\n"}), runs.New(nil)
	w.OpenNode = func(context.Context, nodespec.Spec, node.Options) (node.Node, error) {
		return nil, errors.New("no kernel")
	}
	err := runAll(t.Context(), w, startupOf("tiny"), record)
	if got := outcomes(record); err != nil || !slices.Equal(got, []string{"tiny fail node-failed"}) {
		t.Errorf("%q, %v", got, err)
	}
}

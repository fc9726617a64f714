package probes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/diagnose"
)

// cluster is like nodes, with the noise that real ones have.
func cluster(size int) facts.Report {
	var report facts.Report
	for i := range size {
		name := fmt.Sprintf("n%03d", i+1)
		report.Nodes = append(report.Nodes, facts.Node{Name: name, Facts: facts.Facts{
			Arch: "aarch64", WordBits: 64, ByteOrder: "little", PageSize: 4096, Kernel: "6.1.0",
			CPU:     &facts.CPU{Models: []facts.CPUModel{{Name: "Neoverse-N1", Count: 80}}, Features: []string{"asimd", "lse"}},
			Counter: &facts.Counter{Name: "cntvct_el0", Usable: new(true), DeclaredHz: 50e6, Hz: 50e6 + int64(i)*99, CostNS: float64(i)},
			CMA:     &facts.CMA{Access: facts.Open},
			Verbs: &facts.Verbs{Status: facts.VerbsOK, Devices: []facts.Device{
				{Name: "mlx5_0", Status: facts.VerbsOK, MaxQP: 131072, QPsInUse: new(i), Ports: []facts.Port{{Number: 1, State: "active"}}},
			}},
			Limits:       &facts.Limits{Memlock: &facts.Limit{Soft: facts.Unlimited, Hard: facts.Unlimited}},
			SharedMemory: &facts.SharedMemory{Bytes: new(64<<30 - int64(i)*4096), FreeBytes: new(int64(i+1) << 30)},
			Hostname:     &facts.Hostname{Name: name, Resolves: new(true), Addresses: []string{fmt.Sprintf("127.0.1.%d", i%250)}},
		}})
		report.Nodes[i].Findings = diagnose.Findings(report.Nodes[i].Facts)
	}
	return report
}

func TestLikeNodesFoldAndOddOnesStandOut(t *testing.T) {
	report := cluster(254)
	odd := &report.Nodes[0]
	odd.Facts.CMA = &facts.CMA{Access: facts.Denied, BlockedBy: "yama", YamaScope: new(2)}
	Require(odd, []string{"cma"})
	report.Nodes[99] = facts.Node{Name: "n100", Error: "connection\n\x1b[2Jrefused"}
	report.Nodes[100] = facts.Node{Name: "n101", Error: "timed out"}
	var out strings.Builder
	if err := WriteText(&out, report); err != nil {
		t.Fatal(err)
	}
	entries := strings.Split(out.String(), "\n\n")
	starts := []string{
		"n[002-099,102-254]: ok (251 nodes; details from n002)\n  machine       aarch64",
		"n001: FAILED; differs from the first entry\n  cma          denied, blocked by yama, Yama scope 2 (first entry: open)\n  [fatal] cma-denied",
		"n100: NOT PROBED: connection [2Jrefused\nn101: NOT PROBED: timed out",
		"254 nodes: 251 ok, 1 failed, 2 not probed\n",
	}
	for i, start := range starts {
		if len(entries) != len(starts) || !strings.HasPrefix(entries[i], start) {
			t.Fatalf("want entry %d to start with\n%s\nin\n%s", i, start, &out)
		}
	}
}

func BenchmarkFold10000Nodes(b *testing.B) {
	report := cluster(10000)
	for i := 0; i < len(report.Nodes); i += 100 {
		report.Nodes[i].Facts.Kernel = fmt.Sprint("6.1.", i)
	}
	for b.Loop() {
		if err := WriteText(io.Discard, report); err != nil {
			b.Fatal(err)
		}
	}
}

func TestRequire(t *testing.T) {
	for _, c := range []struct {
		change  func(*facts.Facts)
		require string
		want    string
	}{
		{func(*facts.Facts) {}, "cma counter verbs", ""},
		{func(f *facts.Facts) { f.CMA.Access = facts.OptIn }, "cma", ""},
		{func(f *facts.Facts) { f.CMA.Access = facts.Denied }, "verbs", ""},
		{func(f *facts.Facts) { f.CMA.Access = facts.Denied }, "cma cma", "cma-denied"},
		{func(f *facts.Facts) { f.CMA = nil }, "cma", "probe-no-answer"},
		{func(f *facts.Facts) { f.Counter.Usable = new(false) }, "counter", "no-cycle-counter"},
		{func(f *facts.Facts) { f.Verbs = &facts.Verbs{Status: facts.NoAdapter} }, "verbs", "no-verbs-device"},
		{func(f *facts.Facts) { f.Verbs.Status, f.Verbs.Devices[0].Status = facts.PortDown, facts.PortDown }, "verbs", "verbs-port-down"},
		{func(*facts.Facts) {}, "gpu", "unknown-requirement"},
	} {
		report := cluster(1)
		node := &report.Nodes[0]
		c.change(&node.Facts)
		node.Facts.Hostname = nil
		node.Findings = diagnose.Findings(node.Facts)
		Require(node, strings.Fields(c.require))
		if Failed(report) != (c.want != "") || c.want != "" && (len(node.Findings) != 1 || node.Findings[0].ID != c.want) {
			t.Errorf("%s: want %q, got %+v", c.require, c.want, node.Findings)
		}
	}
	if !Failed(facts.Report{Nodes: []facts.Node{{Error: "down"}}}) {
		t.Error("a dead node is no failure")
	}
}

func TestAProbeThatHangsOrFailsCostsOnlyItsOwnResult(t *testing.T) {
	var stuck, broken, good *int
	ctx := t.Context()
	waitStuck := start(ctx, "stuck", time.Millisecond, &stuck, func(context.Context) (*int, error) { <-ctx.Done(); return new(1), nil })
	waitBroken := start(ctx, "broken", time.Hour, &broken, func(context.Context) (*int, error) { return new(2), errors.New("no") })
	waitGood := start(ctx, "good", time.Hour, &good, func(context.Context) (*int, error) { return new(3), nil })
	if got := fmt.Sprint(waitStuck(), waitBroken(), waitGood()); got != "&{stuck no answer within 1ms} &{broken no} <nil>" {
		t.Error(got)
	}
	if stuck != nil || broken != nil || *good != 3 {
		t.Error(stuck, broken, good)
	}
}

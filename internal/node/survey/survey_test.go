package survey_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/survey"
)

func probeOne(t *testing.T, spec string, target node.Target) facts.Node {
	t.Helper()
	n, err := kinds.Open(t.Context(), nodespec.MustParse(spec), node.Options{Target: target, CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	report, err := survey.Probe(t.Context(), n, survey.Options{})
	if err != nil || len(report.Nodes) != 1 || report.Nodes[0].Error != "" || report.Nodes[0].Facts.CMA == nil {
		t.Fatalf("%+v, %v", report, err)
	}
	return report.Nodes[0]
}

func TestQEMUUserHasNoCMA(t *testing.T) {
	arch, loader := "aarch64", "/lib/ld-linux-aarch64.so.1"
	if runtime.GOARCH == "arm64" {
		arch, loader = "x86_64", "/lib64/ld-linux-x86-64.so.2"
	}
	testenv.Need(t, "qemu-"+arch+"-static")
	testenv.Need(t, arch+"-linux-gnu-gcc")
	row := probeOne(t, "qemu-user", node.Target{
		Arch: arch, Loader: loader, Sysroot: "/usr/" + arch + "-linux-gnu", Emulator: node.Emulator{Arch: arch},
	})
	if row.Facts.Arch != arch || !row.Emulated || row.Facts.CMA.Access != facts.Absent {
		t.Errorf("%+v, %+v", row, row.Facts.CMA)
	}
}

func TestThisMachineNeedsNoGo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if row := probeOne(t, "local", node.Target{}); row.Facts.Arch != architecture.OfThisMachine() || row.Emulated || row.Facts.CMA.Access == "" {
		t.Errorf("%+v", row)
	}
}

// scripted is a node whose hosts behave as they are named.
type scripted struct {
	node.Node
	hosts   []string
	running atomic.Int32
}

func (s *scripted) Hosts() []string { return s.hosts }
func (s *scripted) Emulated() bool  { return false }

func (s *scripted) Run(_ context.Context, job node.Job) (node.Exit, error) {
	defer s.running.Add(-1)
	if s.running.Add(1) > node.FanOut || !slices.Equal(job.Args[1:], []string{"--json", "--qp-stress", "9"}) {
		return node.Exit{}, fmt.Errorf("too many at once, or the wrong command: %q", job.Args)
	}
	runtime.Gosched()
	switch job.Hosts[0] {
	case "dead":
		return node.Exit{}, errors.New("dead: no route")
	case "crashing":
		_, _ = io.WriteString(job.Errors, "bad opcode\nstack")
		return node.Exit{Code: 132, Signal: "SIGILL"}, nil
	case "newer":
		_, _ = io.WriteString(job.Output, `{"schema": 99, "nodes": [{}]}`)
	default:
		_, _ = io.WriteString(job.Output, `{"schema": 1, "nodes": [{"name": "its.own.name", "facts": {"arch": "s390x"}}]}`)
	}
	return node.Exit{Code: 1}, nil
}

func TestEachHostHasItsOwnRow(t *testing.T) {
	n := &scripted{hosts: []string{"dead", "crashing", "newer"}}
	wantErrors := []string{"no route", "mpiprobe gave no report: SIGILL: bad opcode", "mpiprobe writes schema 99"}
	for i := range 1000 {
		n.hosts = append(n.hosts, fmt.Sprint("n", i))
	}
	report, err := survey.Probe(t.Context(), n, survey.Options{QPStress: 9})
	if err != nil || len(report.Nodes) != len(n.hosts) {
		t.Fatalf("%d rows, %v", len(report.Nodes), err)
	}
	for i, row := range report.Nodes {
		good := row.Error == "" && row.Facts.Arch == "s390x"
		if i < len(wantErrors) {
			good = strings.HasPrefix(row.Error, wantErrors[i])
		}
		if !good || row.Name != n.hosts[i] {
			t.Fatalf("row %d: %+v", i, row)
		}
	}
}

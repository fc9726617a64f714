package survey_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/probebin"
	"github.com/mpiport/mpiport/internal/node/survey"
)

func compiledProbe(b *testing.B, cache string) string {
	probe, err := probebin.Locate(b.Context(), architecture.OfThisMachine(), cache)
	if err != nil {
		b.Fatal(err)
	}
	return probe
}

// timeSurvey opens a node, probes it and closes it.
func timeSurvey(b *testing.B, spec, cache string) time.Duration {
	start := time.Now()
	n, err := kinds.Open(b.Context(), nodespec.MustParse(spec), node.Options{CacheDir: cache})
	if err != nil {
		b.Fatal(err)
	}
	report, err := survey.Probe(b.Context(), n, survey.Options{})
	if err != nil || n.Close() != nil {
		b.Fatal(err)
	}
	for _, row := range report.Nodes {
		if row.Error != "" {
			b.Fatalf("%s: %s", row.Name, row.Error)
		}
	}
	return time.Since(start)
}

func timeCommand(b *testing.B, reports int, program string, args ...string) time.Duration {
	start := time.Now()
	output, _ := exec.Command(program, args...).CombinedOutput() // A fatal finding fails it.
	if got := bytes.Count(output, []byte(`"schema"`)); got != reports {
		b.Fatalf("%s gave %d reports of %d:\n%.2000s", program, got, reports, output)
	}
	return time.Since(start)
}

func BenchmarkOneNode(b *testing.B) {
	cache := b.TempDir()
	probe := compiledProbe(b, cache)
	var alone, driven time.Duration
	for b.Loop() {
		alone += timeCommand(b, 1, probe, "--json")
		driven += timeSurvey(b, "local", cache)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*alone.Seconds()/float64(b.N), "mpiprobe-ms")
	b.ReportMetric(1000*driven.Seconds()/float64(b.N), "on-local-ms")
}

// The hosts are 100 names for one sshd. pdsh needs the probe on a shared file system.
// mpiport is timed with that same file, and with one that it must copy to each host.
func BenchmarkHundredHostsBesidePdsh(b *testing.B) {
	const hosts = 100
	pdsh := testenv.Need(b, "pdsh")
	cluster := testcluster.WithSSH(b)
	probe := compiledProbe(b, cluster.Shared)
	list := fmt.Sprintf("a[1-%d]", hosts)
	ssh := filepath.Join(cluster.Bin, "ssh")
	private := b.TempDir()
	compiledProbe(b, private)
	var theirs, shared, copied time.Duration
	for b.Loop() {
		shared += timeSurvey(b, "ssh:"+list, cluster.Shared)
		theirs += timeCommand(b, hosts, pdsh, "-R", "exec", "-f", strconv.Itoa(node.FanOut), "-w", list, ssh, "-x", "%h", probe, "--json")
		copied += timeSurvey(b, "ssh:"+list, private)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "pdsh-s")
	b.ReportMetric(shared.Seconds()/theirs.Seconds(), "shared/pdsh")
	b.ReportMetric(copied.Seconds()/theirs.Seconds(), "copied/pdsh")
}

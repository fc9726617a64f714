package suites

import (
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

func TestWhoIsBlamed(t *testing.T) {
	const started = "rank 0 0 n1|rank 1 0 n2|rank 2 0 n3|rank 3 0 n4|begin|try 8"
	crashed, stalled := launch.Outcome{Exit: node.Exit{Code: 139}}, launch.Outcome{Stalled: time.Second}
	bed := &launch.Testbed{Hosts: []string{"n1", "n2", "n3.lan", "n4"}}
	bed.Recipe = must(shipped(t).Recipe("mpich"))(t)
	for name, c := range map[string]struct {
		test, output string
		end          launch.Outcome
		hosts        string
	}{
		"a rank and its peer":     {"ring", said(started + "|suspects 0 3|suspects 2 1|fail 0 8 corrupt rank 2: bad"), launch.Outcome{}, "n2 n3.lan"},
		"every rank is 0 of 1":    {"ring", said("here n2|suspects 0 -1|fail -1 -1 launch rank 0: alone"), launch.Outcome{}, ""},
		"the pair":                {"datatypes", said(started), crashed, "n1 n4"},
		"nobody is known":         {"ring", said(started), crashed, ""},
		"the launcher's message":  {"ring", said(started) + "\n=   PID 7 RUNNING AT n3\n=   PID 8 RUNNING AT n1", crashed, "n3.lan"},
		"a host never began":      {"ring", said("here n1|here n3|here n4.lan"), stalled, "n2"},
		"an unknown host began":   {"ring", said("here n1|here other"), stalled, ""},
		"stuck in MPI_Init":       {"ring", said("here n1|here n2|here n3|here n4|rank 0 0 n1|rank 1 0 n2|rank 2 0 n3"), stalled, "n4"},
		"all wait for one":        {"ring", said(started + "|waiting 0 1|waiting 1 3|waiting 2 0|waiting 3 0|waiting 3 -1"), stalled, "n4"},
		"two wait for each other": {"ring", said(started + "|waiting 0 1|waiting 1 3|waiting 2 0|waiting 3 1"), stalled, "n2 n4"},
	} {
		record := newTranscript(stepsFor(table, []string{c.test}, launch.DefaultTransport))
		record.evidence = newEvidence(bed, 1)
		for line := range strings.SplitSeq(c.output, "\n") {
			if progress, _ := record.Parse(line); progress && strings.Contains(line, "waiting") {
				t.Errorf("%s counts as progress", line)
			}
		}
		if got := strings.Join(record.conclude(c.end)[0].Hosts, " "); got != c.hosts {
			t.Errorf("%s: got %q, want %q", name, got, c.hosts)
		}
	}
}

package smoke

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

func TestWhoIsBlamed(t *testing.T) {
	const started = "rank 0 0 n1|rank 1 0 n2|rank 2 0 n3|rank 3 0 n4|begin|try 8"
	crashed, stalled := ending{exit: node.Exit{Code: 139}}, ending{stalled: time.Second}
	patterns := must(shipped(t).Recipe("mpich"))(t).Blame.Patterns
	for name, c := range map[string]struct {
		test, output string
		end          ending
		hosts        string
	}{
		"a rank and its peer":     {"ring", said(started + "|suspects 0 3|suspects 2 1|fail 0 8 corrupt rank 2: bad"), ending{}, "n2 n3.lan"},
		"every rank is 0 of 1":    {"ring", said("here n2|suspects 0 -1|fail -1 -1 launch rank 0: alone"), ending{}, ""},
		"the pair":                {"datatypes", said(started), crashed, "n1 n4"},
		"nobody is known":         {"ring", said(started), crashed, ""},
		"the launcher's word":     {"ring", said(started) + "\n=   PID 7 RUNNING AT n3\n=   PID 8 RUNNING AT n1", crashed, "n3.lan"},
		"a host never began":      {"ring", said("here n1|here n3|here n4.lan"), stalled, "n2"},
		"a stranger began":        {"ring", said("here n1|here other"), stalled, ""},
		"stuck in MPI_Init":       {"ring", said("here n1|here n2|here n3|here n4|rank 0 0 n1|rank 1 0 n2|rank 2 0 n3"), stalled, "n4"},
		"all wait for one":        {"ring", said(started + "|waiting 0 1|waiting 1 3|waiting 2 0|waiting 3 0|waiting 3 -1"), stalled, "n4"},
		"two wait for each other": {"ring", said(started + "|waiting 0 1|waiting 1 3|waiting 2 0|waiting 3 1"), stalled, "n2 n4"},
	} {
		s := session{hosts: []string{"n1", "n2", "n3.lan", "n4"}}
		record := newTranscript(stepsFor([]string{c.test}, defaultTransport))
		record.places, record.accusations = s.places(1), patterns
		for line := range strings.SplitSeq(c.output, "\n") {
			if progress, _ := record.hear(line); progress && strings.Contains(line, "waiting") {
				t.Errorf("%s counts as progress", line)
			}
		}
		if got := strings.Join(record.conclude(c.end)[0].Hosts, " "); got != c.hosts {
			t.Errorf("%s: got %q, want %q", name, got, c.hosts)
		}
	}
}

func TestSlowLinksAndHostsAreTold(t *testing.T) {
	for name, c := range map[string]struct {
		hosts int
		rate  func(a, b int) float64
		want  string
	}{
		"all alike":                {300, func(a, b int) float64 { return float64(1000 - a - b/2) }, "pass [] []"},
		"two hosts":                {2, func(int, int) float64 { return 1 }, "pass [] []"},
		"one link":                 {3, ratesWith(400, func(a, _ int) bool { return a == 1 }), "pass [h1 h2] [slow-link]"},
		"one host of three":        {3, ratesWith(400, func(_, b int) bool { return b == 2 }), "pass [h2] [slow-host]"},
		"a link beside a poor one": {3, func(a, b int) float64 { return []float64{0, 200, 1000, 1}[a+b] }, "fail [h1 h2] [slow-link]"},
		"a host, and a link":       {300, ratesWith(5, func(a, b int) bool { return a == 7 || b == 7 || (a == 1 && b == 2) }), "fail [h1 h2 h7] [slow-host slow-link]"},
	} {
		measured := Case{Case: result.Case{Outcome: result.Outcome{Verdict: result.Pass}}}
		for b := range c.hosts {
			for a := range b {
				measured.Links = append(measured.Links, result.Link{Hosts: [2]string{fmt.Sprint("h", a), fmt.Sprint("h", b)}, MegabytesPerSecond: c.rate(a, b)})
			}
		}
		var ids []string
		for _, f := range judgeLinks(&measured) {
			ids = append(ids, f.ID)
		}
		if got := fmt.Sprint(measured.Verdict, " ", union(measured.Hosts), ids); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func ratesWith(slowRate float64, isSlow func(a, b int) bool) func(a, b int) float64 {
	return func(a, b int) float64 {
		if isSlow(a, b) {
			return slowRate
		}
		return 1000
	}
}

func TestFaultsAmongThreeHosts(t *testing.T) {
	cluster := testcluster.WithHosts(t, 3)
	testenv.Need(t, "tc")
	request := faulty(t, "none", "wireup", "pairs")
	// The hosts have their own /tmp.
	preload := &request.Recipe.Launch[len(request.Recipe.Launch)-1]
	layer := filepath.Join(cluster.Shared, "fault.so")
	if err := os.WriteFile(layer, must(os.ReadFile(preload.Args[2]))(t), 0o755); err != nil {
		t.Fatal(err)
	}
	preload.Args[2] = layer
	request.Recipe.Transports = []recipe.Transport{{Name: "tcp", Setting: recipe.Setting{Env: map[string]string{"UCX_TLS": "self,tcp"}}}}
	request.Node = must(kinds.Open(t.Context(), nodespec.MustParse("ssh:n[1-3]"), node.Options{CacheDir: t.TempDir()}))(t)
	t.Cleanup(func() { request.Node.Close() })
	request.PerNode, request.WireupStarts = 1, 1
	opened := must(Open(t.Context(), request))(t)
	round := func(fault, test string) (result.Test, result.Smoke) {
		preload.Env["FAULT"], opened.session.Tests = fault, []string{test}
		res := must(opened.Round(t.Context()))(t)
		t.Logf("%s:\n%s", fault, text(res))
		return res.Tests[0], res
	}

	for _, name := range []string{"wireup", "pairs"} {
		if test, _ := round("host-corrupts", name); test.Failure != result.Corrupt || len(test.Hosts) != 2 || !slices.Contains(test.Hosts, "n2") {
			t.Errorf("%s: %+v", name, test.Outcome)
		}
	}

	// What n2 sends to n3 goes at 1 MB/s.
	cluster.Shell(t, "n2", `set -e; PATH=$PATH:/usr/sbin:/sbin
		tc qdisc add dev eth0 root handle 1: htb
		tc class add dev eth0 parent 1: classid 1:1 htb rate 8mbit
		tc filter add dev eth0 parent 1: protocol ip u32 match ip dst 10.77.0.3 flowid 1:1`)
	test, res := round("none", "pairs")
	links := test.Cases[0].Links
	if test.Failure != result.Slow || len(links) != 3 || len(res.Findings) == 0 {
		t.Fatalf("%+v", test)
	}
	if l := links[0]; l.Hosts != [2]string{"n2", "n3"} || !l.Slow || !l.Alone || l.Forward > 1.2 || l.Backward <= l.Forward {
		t.Errorf("the slowest link is %+v", l)
	}
	// On a loaded machine, a second link may look broken as well.
	if links[1].MegabytesPerSecond > brokenShare*links[2].MegabytesPerSecond {
		checkContains(t, text(res), "slow-link (slow): n2 to n3 carries", "suspect: n2, n3")
	}
}

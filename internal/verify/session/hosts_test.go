package session

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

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
		preload.Env["FAULT"], opened.tests.Tests = fault, []string{test}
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
	if links[1].MegabytesPerSecond > links[2].MegabytesPerSecond/10 {
		checkContains(t, text(res), "slow-link (slow): n2 to n3 carries", "suspect: n2, n3")
	}
}

package scale_test

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/scale"
)

func shipped(t *testing.T) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func judge(t *testing.T, c *catalog.Catalog, stack string, req scale.Request) scale.Report {
	t.Helper()
	name, wanted, _ := strings.Cut(stack, "@")
	r, err := c.Recipe(name)
	if err != nil {
		t.Fatal(err)
	}
	req.Version = wanted
	report, err := scale.Judge(r, req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func ids(r scale.Report) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, f.ID)
	}
	return strings.Join(all, " ")
}

func TestQPsFollowEachTransportsFormula(t *testing.T) {
	const hosts, ppn, all = 50, 8, 50 * 8
	c := shipped(t)
	for _, test := range []struct {
		stack, model        string
		numQPs, peers, want int64
	}{
		{"gasnet", "", 0, 0, 4 * ppn * (hosts - 1)},
		{"upc", "ibv", 2, 0, 4 * 2 * ppn * (hosts - 1)},
		{"gasnet", "ibv-srq", 0, 0, 2 * ppn * (all - ppn)},
		{"gasnet", "ibv-rc", 0, 6, ppn * (all - ppn)},
		{"gasnet", "ibv-on-demand", 0, 6, ppn * (4*6 + 1)},
		{"openmpi", "ucx-rc", 0, 0, ppn * (all - ppn + 1)},
		{"mpich", "ucx-dc", 0, 0, 9 * ppn},
		{"mvapich", "ucx-ud", 0, 0, ppn},
		{"openmpi@4.1.4", "", 0, 0, 4 * ppn * (all - ppn)},
		{"mvapich2", "", 0, 0, ppn * (all - ppn)},
		{"mvapich2", "hybrid", 0, 0, ppn * (64 + 65)},
		{"mpich", "", 0, 0, 0},
	} {
		req := scale.Request{Layout: scale.Layout{Nodes: hosts, PPN: ppn, Peers: test.peers}, Model: test.model, NumQPs: test.numQPs, MaxQP: 262144}
		if got := judge(t, c, test.stack, req).QPsPerNode; got != test.want {
			t.Errorf("%+v: got %d QPs a node", test, got)
		}
	}
}

func TestLimitsHoldToTheLastProcess(t *testing.T) {
	c := shipped(t)
	for _, test := range []struct {
		stack, with       string
		nodes, ppn, maxQP int64
		fits              bool
		findings          string
	}{
		{"gasnet", "", 2000, 40, 262144, false, "rank-limit qp-create-failed"},
		{"gasnet", "", 13107, 5, 1 << 20, true, "near-rank-limit"},
		{"gasnet", "", 16384, 4, 1 << 20, false, "rank-limit"},
		{"gasnet", "", 101, 10, 4000, true, "near-qp-limit"},
		{"gasnet", "", 101, 10, 3999, false, "qp-create-failed"},
		{"gasnet", "", 101, 10, 8000, true, ""},
		{"gasnet", "", 101, 10, 0, true, "qp-limit-unknown"},
		{"gasnet", "", 1, 10, 0, true, ""},
		{"gasnet", "ucx", 2000, 40, 262144, true, ""},
		{"upc", "packed-pointers", 205, 5, 262144, false, "rank-limit"},
		{"mvapich2", "", 32768, 1, 262144, true, "near-rank-limit"},
		{"mvapich2", "", 32769, 1, 262144, false, "rank-limit"},
		{"mvapich2", "rank-bits=16", 32769, 1, 262144, false, "rank-limit"},
		{"mvapich2", "rank-bits", 32769, 1, 262144, true, ""},
		{"mvapich2", "rank-bits", 5000, 100, 0, false, "qp-create-failed"},
		{"mpich", "", 4, 4, 0, true, ""},
	} {
		r := judge(t, c, test.stack, scale.Request{Layout: scale.Layout{Nodes: test.nodes, PPN: test.ppn}, MaxQP: test.maxQP, With: strings.Fields(test.with)})
		if r.Fits != test.fits || ids(r) != test.findings {
			t.Errorf("%+v: fits %v, with %q", test, r.Fits, ids(r))
		}
	}
}

func TestFactsGiveTheWeakestNodesLimit(t *testing.T) {
	node := func(devices ...facts.Device) facts.Node {
		return facts.Node{Name: "n", Facts: facts.Facts{Verbs: &facts.Verbs{Devices: devices}}}
	}
	big, c := facts.Device{MaxQP: 262144}, shipped(t)
	for name, test := range map[string]struct {
		nodes []facts.Node
		maxQP int64
		model string
	}{
		"two kinds":       {[]facts.Node{node(big), node(facts.Device{MaxQP: 131072})}, 131072, "ibv-xrc"},
		"a port down":     {[]facts.Node{node(facts.Device{MaxQP: 64, Status: facts.PortDown}, big)}, 262144, "ibv-xrc"},
		"some in use":     {[]facts.Node{node(facts.Device{MaxQP: 1000, QPsInUse: new(10)})}, 990, "ibv-xrc"},
		"gave out":        {[]facts.Node{node(facts.Device{MaxQP: 262144, Stress: &facts.QPStress{Created: 130763, StoppedBy: "adapter"}})}, 130763, "ibv-xrc"},
		"ran out of time": {[]facts.Node{node(facts.Device{MaxQP: 262144, Stress: &facts.QPStress{Created: 9, StoppedBy: "time"}})}, 262144, "ibv-xrc"},
		"no XRC":          {[]facts.Node{node(facts.Device{MaxQP: 500, XRC: new(false)})}, 500, "ibv-srq"},
	} {
		r := judge(t, c, "gasnet", scale.Request{Layout: scale.Layout{Nodes: 100, PPN: 4}, Facts: test.nodes})
		if *r.MaxQP != test.maxQP || r.Model != test.model {
			t.Errorf("%s: got %d and %s", name, *r.MaxQP, r.Model)
		}
		if name == "no XRC" && slices.ContainsFunc(r.Alternatives, func(a scale.Alternative) bool { return a.Model == "ucx-dc" }) {
			t.Error("DC was offered on an adapter that cannot have it")
		}
	}
	limited := facts.Node{Facts: facts.Facts{Limits: &facts.Limits{OpenFiles: &facts.Limit{Soft: 1024, Hard: 4096}}}}
	for nodes, fits := range map[int64]bool{200: true, 500: false} {
		r := judge(t, c, "mpich", scale.Request{Layout: scale.Layout{Nodes: nodes, PPN: 10}, Facts: []facts.Node{limited}})
		if r.Fits != fits || ids(r) != "open-files-limit" {
			t.Errorf("%d nodes: fits %v, with %q", nodes, r.Fits, ids(r))
		}
	}
}

func TestEveryAlternativeFitsWhenAskedFor(t *testing.T) {
	recipes := shipped(t).Recipes()
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.SampledFrom(recipes).Draw(t, "recipe")
		req := scale.Request{
			Layout: scale.Layout{Nodes: rapid.Int64Range(1, 30000).Draw(t, "nodes"), PPN: rapid.Int64Range(1, 300).Draw(t, "ppn")},
			MaxQP:  rapid.Int64Range(0, 1<<20).Draw(t, "max_qp"),
		}
		report, err := scale.Judge(r, req)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range report.Alternatives {
			again := scale.Request{Layout: a.Layout, Model: a.Model, MaxQP: req.MaxQP}
			words := strings.Fields(a.Check)
			for i, word := range words {
				if word == "--with" {
					again.With = append(again.With, words[i+1])
				}
			}
			if got, err := scale.Judge(r, again); err != nil || !got.Fits || got.QPsPerNode != a.QPsPerNode {
				t.Fatalf("%s: %v, %+v", a.Check, err, got.Checks)
			}
			if a.Change == "" || a.SameSize != (a.Processes*a.Threads == report.Processes) || strings.Contains(a.Settings.Run+a.Settings.Compile, "{") {
				t.Fatalf("%+v", a)
			}
		}
	})
}

func TestCountsAreExactOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) int64 { return rapid.Int64Range(1, math.MaxInt32).Draw(t, name) }
		nodes, ppn, perPeer, stripes := draw("nodes"), draw("ppn"), draw("per_peer"), draw("stripes")
		r := &recipe.Recipe{}
		r.Scale.Models = []recipe.Model{{Name: "m", Automatic: true, StripeVariable: "Q", QPs: recipe.Cost{PerPeer: perPeer}}}
		want := big.NewInt(nodes*ppn - ppn)
		for _, factor := range []int64{ppn, perPeer, stripes} {
			want.Mul(want, big.NewInt(factor))
		}
		report, err := scale.Judge(r, scale.Request{Layout: scale.Layout{Nodes: nodes, PPN: ppn}, NumQPs: stripes})
		if tooLarge := nodes*ppn > math.MaxInt32 || !want.IsInt64(); usage.Is(err) != tooLarge || !tooLarge && report.QPsPerNode != want.Int64() {
			t.Fatalf("got %d and %v, want %s", report.QPsPerNode, err, want)
		}
	})
}

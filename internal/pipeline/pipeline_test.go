package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

func TestABuildOpensItsNodeOnce(t *testing.T) {
	f := newFixture(t, "")
	c := f.build(request("slurm"))
	if f.want(c, result.Pass); f.opens != 1 || c.Prefix != install.SlotOf(c.Prefix).Prefix {
		t.Errorf("%d nodes were opened, and the install is %s", f.opens, c.Prefix)
	}
}

func TestABuildWithoutTestsOpensNoNode(t *testing.T) {
	f := newFixture(t, "")
	req := request("vm")
	req.NoSmoke = true
	if f.want(f.build(req), result.Built); f.opens != 0 {
		t.Errorf("%d nodes were opened", f.opens)
	}
}

func TestABuildWithoutTestsGivesItsAllocationBackFirst(t *testing.T) {
	f := newFixture(t, "")
	f.closing = func() {
		if built, _ := filepath.Glob(filepath.Join(f.Home.Installs(), "*", "tiny-*", install.ManifestName)); len(built) > 0 {
			t.Error("it was held through the build")
		}
	}
	req := request("slurm")
	req.NoSmoke = true
	if f.want(f.build(req), result.Built); f.opens != 1 {
		t.Errorf("%d nodes were opened", f.opens)
	}
}

func TestANodeThatFailsIsFoundBeforeTheBuild(t *testing.T) {
	for name, spoil := range map[string]func(*fixture){
		"it does not open": func(f *fixture) { f.openErr = errors.New("no kernel") },
		"it runs nothing":  func(f *fixture) { f.lost = func(node.Job) bool { return true } },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			spoil(f)
			c := f.build(request("vm"))
			if f.want(c, result.Fail, nodeFailed); len(c.Steps) > 0 {
				t.Errorf("it was built: %v", c.Steps)
			}
		})
	}
}

func TestANodeThatIsLostDuringTheTestsIsNotTheStacksFailure(t *testing.T) {
	f := newFixture(t, "")
	f.lost = func(job node.Job) bool {
		return slices.ContainsFunc(job.Args, func(arg string) bool { return strings.Contains(arg, "mpiexec") })
	}
	f.want(f.build(request("")), result.Fail, nodeFailed)
	// Nothing was held against it, so it is published once other tests have passed.
	req := request("")
	req.Options.Tests = []string{"ring"}
	f.want(f.build(req), result.Pass)
}

func TestAnAllocationThatEndsDuringTheBuildIsAskedForAgain(t *testing.T) {
	f := newFixture(t, "")
	f.lost = func(node.Job) bool {
		built, _ := filepath.Glob(filepath.Join(f.Home.Installs(), "*", "tiny-*", install.ManifestName))
		return len(built) > 0
	}
	if f.want(f.build(request("slurm")), result.Pass); f.opens != 2 {
		t.Errorf("%d nodes were opened", f.opens)
	}
}

func TestResultsOutliveANodeThatFailsToClose(t *testing.T) {
	f := newFixture(t, "")
	f.closeErr = errors.New("scancel has failed")
	f.want(f.build(request("slurm")), result.Pass)
	f.want(f.smoke(request("slurm")), result.Pass)
}

func TestARefusedCellLeavesTheOthersTheirTests(t *testing.T) {
	f := newFixture(t, "\n[[transport]]\nname = 'extra'\nwhy = 'w'\n")
	text, err := os.ReadFile(filepath.Join(f.dir, "site/recipes/tiny.toml"))
	f.check(err)
	f.check(os.WriteFile(filepath.Join(f.dir, "site/recipes/other.toml"), bytes.Replace(text, []byte("'extra'"), []byte("'another'"), 1), 0o666))
	f.open("home")
	req := request("")
	req.Stacks, req.Transports = []string{"other", "tiny"}, []string{"extra"}
	r, err := Build(t.Context(), f.Workspace, req)
	if !usage.Is(err) || len(r.Cells) != 2 {
		t.Fatalf("%d cells, and %v", len(r.Cells), err)
	}
	f.want(r.Cells[0], result.Fail, Refused)
	f.want(r.Cells[1], result.Pass)

	req.Transports = []string{"neither"}
	if _, err := Build(t.Context(), f.Workspace, req); !usage.Is(err) || !strings.Contains(err.Error(), "another") || !strings.Contains(err.Error(), "extra") {
		t.Errorf("want what is wrong for each cell, and got %v", err)
	}

	req.Stacks = req.Stacks[:1]
	if r, err := Build(t.Context(), f.Workspace, req); !usage.Is(err) || len(r.Cells) != 0 {
		t.Errorf("a call that is wrong for every cell gives %d cells, and %v", len(r.Cells), err)
	}
}

func TestAPassOverAnotherTransportPublishesNothing(t *testing.T) {
	f := newFixture(t, "\n[[transport]]\nname = 'broken'\nargs = ['-no-such-flag']\nwhy = 'w'\n")
	req := request("")
	req.Options.Tests = []string{"pingpong"}
	if c := f.build(req); c.Verdict != result.Fail {
		t.Fatalf("%s over a transport that cannot start", c.Verdict)
	}
	req.Transports = []string{"default"}
	c := f.build(req)
	if f.want(c, result.Fail, "publish-failed"); !strings.Contains(c.Error, "pingpong (over broken)") || install.SlotOf(c.Prefix).Published() != "" {
		t.Errorf("%s is at %s", c.Error, c.Prefix)
	}
}

func TestSmokeFindsTheInstallThatWasBuiltForANode(t *testing.T) {
	f := newFixture(t, "\n[[enable]]\nwhen = { 'verbs.usable' = true }\noption = 'greeting'\nvalue = 'verbs'\nwhy = 'w'\n")
	probed := func(verbs bool) string {
		return fmt.Sprintf(`{"schema": 1, "nodes": [{"name": "n1", "facts": {"arch": %q, "verbs": {"devices": [%s]}}}]}`, f.Host.Arch, map[bool]string{true: `{"name": "mlx5_0"}`}[verbs])
	}
	plain := f.build(request("")).Prefix
	f.facts = probed(true)
	withVerbs := f.build(request("ssh:n1")).Prefix
	if plain == withVerbs {
		t.Fatal("the facts have changed nothing")
	}
	without := request("")
	without.Without = []string{"greeting"}
	for _, c := range []struct {
		name  string
		req   BuildRequest
		verbs bool
		want  string
	}{
		{"on that node", request("ssh:n1"), true, withVerbs},
		{"with no node named", request(""), true, withVerbs},
		{"on a node without verbs", request("ssh:n2"), false, plain},
		{"with the option turned off", without, true, plain},
	} {
		if f.facts = probed(c.verbs); f.smoke(c.req).Prefix != c.want {
			t.Errorf("%s, %s was not tested", c.name, c.want)
		}
	}

	// With this compiler there is no install but the node's.
	ownCompiler := request("ssh:n1")
	ownCompiler.Toolchain.CC, f.facts = "gcc -g", probed(true)
	if built := f.build(ownCompiler).Prefix; f.smoke(ownCompiler).Prefix != built {
		t.Errorf("%s was not tested", built)
	}
}

func TestAHomeReachedByALinkIsUpToDate(t *testing.T) {
	f := newFixture(t, "")
	first := f.build(request(""))
	f.check(os.Symlink("home", filepath.Join(f.dir, "link")))
	f.open("link")
	if again := f.build(request("")); len(again.BuiltBecause) > 0 || again.Prefix != first.Prefix || again.Logs != first.Logs {
		t.Errorf("built at %s, as %q", again.Prefix, again.BuiltBecause)
	}
}

func TestAVersionThatThePrefixDoesNotHoldIsRefused(t *testing.T) {
	f := newFixture(t, "")
	q := Query{Prefix: f.build(request("")).Prefix}
	for stack, refused := range map[string]bool{"tiny": false, "tiny@1.0": false, "tiny@9.9": true} {
		q.Stacks = []string{stack}
		if _, err := Identify(t.Context(), f.Workspace, q); usage.Is(err) != refused {
			t.Errorf("--stack %s: %v", stack, err)
		}
	}
}

func TestVerdict(t *testing.T) {
	ran := func(v result.Verdict) *tested {
		return &tested{smoke: &result.Smoke{Tests: []result.Test{{Outcome: result.Outcome{Verdict: v}}}}}
	}
	failedCheck, built := []result.CheckRecord{{Check: result.Check{Verdict: result.Fail}}}, install.Install{Prefix: "/p"}
	for name, c := range map[string]struct {
		cell Cell
		want result.Verdict
	}{
		"nothing done":        {Cell{}, result.Planned},
		"ruled out":           {Cell{Plan: &plan.Plan{Unsupported: &result.Refusal{}}}, result.Unsupported},
		"not tested":          {Cell{Install: built}, result.Built},
		"passed":              {Cell{Install: built, tested: ran(result.Pass)}, result.Pass},
		"only skips":          {Cell{Install: built, tested: ran(result.Skip)}, result.Fail},
		"a failed test":       {Cell{Install: built, tested: ran(result.Fail)}, result.Fail},
		"a failed port check": {Cell{Install: built, tested: ran(result.Pass), checks: failedCheck}, result.Fail},
		"a missing feature":   {Cell{Install: built, tested: ran(result.Pass), missing: []finding.Finding{{}}}, result.Fail},
		"a later error":       {Cell{Install: built, tested: ran(result.Pass), failure: io.EOF}, result.Fail},
	} {
		if got := c.cell.verdict(); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

package pipeline

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/barriers"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

var qemuUser = nodespec.MustParse(string(nodespec.QEMUUser))

// canTrace reports whether the cell's tests run under an emulator, and the test barriers knows its architecture.
func (r *run) canTrace(ctx context.Context, c *Cell) bool {
	return c.Platform != nil && barriers.Knows(c.Platform.Arch) && !r.req.Spec.Real() && !r.RunsHere(ctx, c.Platform)
}

// chooseTracingNode spares the test barriers, when it is named alone, the virtual machine that it cannot use.
func (r *run) chooseTracingNode(ctx context.Context) error {
	if cells := r.going(); len(cells) > 0 && r.req.Spec.Kind == nodespec.Default && r.onlyBarriers() && r.canTrace(ctx, cells[0]) {
		r.req.Spec, r.testbed.On.Spec = qemuUser, qemuUser
	}
	return nil
}

func (r *run) onlyBarriers() bool {
	tests := r.req.Options.Tests
	return len(tests) > 0 && !slices.ContainsFunc(tests, func(name string) bool { return name != result.BarriersTest })
}

// tracesBeside reports whether the test barriers is to follow the others, on a node of its own.
func (r *run) tracesBeside(ctx context.Context, c *Cell) bool {
	asked := r.req.Options
	named := slices.Contains(asked.Tests, result.BarriersTest) && !r.onlyBarriers() && r.req.Spec.Kind != nodespec.QEMUUser
	byDefault := r.building && len(asked.Tests)+len(asked.Transports) == 0 && asked.Program == "" && len(c.Install.Recipe.OwnTests) == 0
	return (named || byDefault) && r.canTrace(ctx, c)
}

// test runs the smoke tests, and opens qemu-user beside their node if the test barriers needs it.
func (r *run) test(ctx context.Context, c *Cell) error {
	if r.req.NoSmoke || !r.tracesBeside(ctx, c) {
		return r.smoke(ctx, c)
	}
	others := *r
	others.req.Options.Tests = slices.DeleteFunc(slices.Clone(r.req.Options.Tests), func(name string) bool { return name == result.BarriersTest })
	if err := others.smoke(ctx, c); err != nil {
		return err
	}
	if len(r.req.Options.Tests) == 0 && !c.tested.smoke.Passed() {
		addTest(c.tested.smoke, suites.Skipped(result.BarriersTest, "the other tests have not passed; run it with --test barriers"))
		return nil
	}
	return r.traceBeside(ctx, c)
}

func (r *run) traceBeside(ctx context.Context, c *Cell) error {
	beside, traced, all := *r, *c, c.tested.smoke
	beside.req.Spec = qemuUser
	beside.req.Options.Tests = []string{result.BarriersTest}
	beside.testbed = testbed.New(r.Workspace, c.Platform, testbed.On{Spec: qemuUser})
	beside.testbed.Modules = r.testbed.Modules
	defer beside.testbed.Close()
	if _, err := beside.testbed.Facts(ctx); err != nil {
		addTest(all, suites.Skipped(result.BarriersTest, "it needs qemu-user: "+err.Error()))
		return ctx.Err()
	}
	if err := beside.smoke(ctx, &traced); err != nil {
		return err
	}
	c.tested.seconds += traced.tested.seconds
	addTest(all, traced.tested.smoke.Tests[0])
	findings := postmortem.Findings(all.Findings)
	for _, f := range traced.tested.smoke.Findings {
		// The settings that qemu-user calls for say nothing of the cell's node.
		if f.ID == barriers.FindingID || f.Severity == finding.Fatal {
			findings.Add(f)
		}
	}
	all.Findings = postmortem.WorstFirst(findings)
	return nil
}

// addTest keeps the tests in their usual order, with the user's program last.
func addTest(all *result.Smoke, test result.Test) {
	names := append(result.TestNames(), result.ProgramTest)
	all.Tests = append(all.Tests, test)
	slices.SortStableFunc(all.Tests, func(a, b result.Test) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
}

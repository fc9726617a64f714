package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/measure"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// measurement is what the cache keeps of one.
type measurement struct {
	Schema   int      `json:"schema"`
	Node     string   `json:"node"`
	Emulated bool     `json:"emulated"`
	Values   []string `json:"values"`
}

const measurementSchema = 1

func (r *run) measureTarget(ctx context.Context, c *Cell) (err error) {
	measured, err := MeasureTarget(ctx, r.Workspace, c.Plan, r.testbed, r.req.Clean)
	if err == nil {
		c.Plan = measured
	}
	return err
}

// MeasureTarget gives the plan with what its Fortran needs: a header for the C compiler, and the values that only the target
// knows. Those follow from the compiler, so they are measured once for it, or again, on the node that the tests are to run on.
func MeasureTarget(ctx context.Context, w *workspace.Workspace, p *plan.Plan, bed *testbed.Testbed, again bool) (*plan.Plan, error) {
	if p.UsesFortran() {
		env, _ := build.Environment(p.Toolchain)
		include, err := toolchain.FortranHeaderDir(ctx, p.Toolchain, env, w.Home.Cache())
		if err != nil {
			return nil, err
		}
		p = p.WithInclude(include)
	}
	if len(p.Measures) == 0 {
		return p, nil
	}
	env, _ := build.Environment(p.Toolchain)
	fc := measure.Compiler{Command: p.Toolchain.FC, Env: env}
	for _, arg := range p.ConfigureArgs() {
		if flags, sets := strings.CutPrefix(arg, "FCFLAGS="); sets {
			fc.Command += " " + flags // such as -fdefault-integer-8
		}
	}
	key := inputs.Set{"compiler": {fc.Command, toolchain.Locate(fc.Command, env), toolchain.Version(ctx, fc.Command, env)}}
	var programs []measure.Program
	for _, rule := range p.Measures {
		source, err := p.Recipe.ReadFile(rule.Program)
		if err != nil {
			return nil, rule.Pos.Key("program").Errorf("%w", err)
		}
		programs = append(programs, measure.Program{Name: rule.Program, Source: source, Each: rule.Each})
		key["programs"] = append(key["programs"], inputs.Digest(source), fmt.Sprintf("%q", rule.Each))
	}
	file := filepath.Join(w.Home.Cache(), "measured", key.Hash()+".json")
	m, err := fsutil.ReadJSON[measurement](file)
	if err != nil || m.Schema != measurementSchema || again {
		w.Say("%s: measuring the target's Fortran types", p.Title())
		if m, err = measureOn(ctx, w, bed, fc, programs); err != nil {
			return nil, fmt.Errorf("the target's Fortran types could not be measured: %w", err)
		}
		if err := fsutil.WriteJSON(file, m); err != nil {
			return nil, err
		}
	}
	if m.Emulated {
		m.Node += " (emulated)"
	}
	return p.WithMeasured(m.Values, m.Node), nil
}

func measureOn(ctx context.Context, w *workspace.Workspace, bed *testbed.Testbed, fc measure.Compiler, programs []measure.Program) (m measurement, err error) {
	dir, err := os.MkdirTemp(w.Home.Cache(), "measuring-")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	if err := measure.Compile(ctx, fc, programs, dir); err != nil {
		return m, err
	}
	n, err := bed.Node(ctx)
	if err != nil {
		return m, err
	}
	values, err := measure.Run(ctx, n, dir)
	return measurement{measurementSchema, n.Name(), n.Emulated(), values}, err
}

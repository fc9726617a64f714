package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/measure"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// measurement is what the cache keeps of one.
type measurement struct {
	Schema   int      `json:"schema"`
	Node     string   `json:"node"`
	Emulated bool     `json:"emulated"`
	Values   []string `json:"values"`
}

const measurementSchema = 1

func (d *Driver) prepareFortran(ctx context.Context, j job, on On, again bool) (err error) {
	if t := &j.plan.Toolchain; j.plan.UsesFortran() {
		env, _ := build.Environment(*t)
		if t.Include, err = toolchain.LendFortranHeader(ctx, *t, env, d.Home.Cache()); err != nil {
			return err
		}
	}
	return d.measureTarget(ctx, j, on, again)
}

// measureTarget gives a job's configure the values that only the target knows. They follow from
// the compiler, so they are measured once for it, on the node that the tests are to run on.
func (d *Driver) measureTarget(ctx context.Context, j job, on On, again bool) error {
	p := j.plan
	if len(p.Measures) == 0 {
		return nil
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
			return rule.Pos.Key("program").Errorf("%w", err)
		}
		programs = append(programs, measure.Program{Name: rule.Program, Source: source, Each: rule.Each})
		key["programs"] = append(key["programs"], inputs.Digest(source), fmt.Sprintf("%q", rule.Each))
	}
	file := filepath.Join(d.Home.Cache(), "measured", key.Hash()+".json")
	m, err := fsutil.ReadJSON[measurement](file)
	if err != nil || m.Schema != measurementSchema || again {
		d.say("%s: measuring the target's Fortran types", p.Title())
		if m, err = d.measureOn(ctx, p, on, fc, programs); err != nil {
			return fmt.Errorf("the target's Fortran types could not be measured: %w", err)
		}
		if err := fsutil.WriteJSON(file, m); err != nil {
			return err
		}
	}
	if m.Emulated {
		m.Node += " (emulated)"
	}
	p.Measured = m.Values
	p.Choices = append(p.Choices, result.Choice{Kind: result.ChoiceMeasure, Values: m.Values, Why: "Measured on " + m.Node + ".", From: p.Measures[0].Pos.String(), Because: []string{}})
	j.cell.Choices, j.cell.Configure = p.Choices, append(j.cell.Configure, m.Values...)
	return nil
}

func (d *Driver) measureOn(ctx context.Context, p *plan.Plan, on On, fc measure.Compiler, programs []measure.Program) (m measurement, err error) {
	dir, err := os.MkdirTemp(d.Home.Cache(), "measuring-")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	if err := measure.Compile(ctx, fc, programs, dir); err != nil {
		return m, err
	}
	on.Nodes, on.PerNode = min(on.Nodes, 1), 0
	n, err := d.open(ctx, p.Platform, on)
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	values, err := measure.Run(ctx, n, dir)
	return measurement{measurementSchema, n.Name(), n.Emulated(), values}, err
}

package suites

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// ownTest is one that a recipe brings, for a stack that is no MPI.
type ownTest struct {
	recipe.OwnTest
	failed *launch.CompileError
}

// chooseOwnTests lists those to run. The user's program is compiled and started as the first that applies.
func chooseOwnTests(bed *launch.Testbed, config Config) ([]ownTest, error) {
	usable := bed.Conditions.OwnTests(bed.Recipe.OwnTests)
	if len(usable) == 0 {
		return nil, usage.Errorf("recipe %s has no [[own_test]] for this install, launcher and node; try another --launcher", bed.Recipe.Name)
	}
	var names []string
	var tests []ownTest
	for _, t := range usable {
		if names = append(names, t.Name); slices.Contains(config.Tests, t.Name) || len(config.Tests) == 0 && config.Program.Path == "" {
			tests = append(tests, ownTest{OwnTest: t})
		}
	}
	for _, name := range config.Tests {
		if !slices.Contains(names, name) {
			return nil, usage.Errorf("--test: %s", usage.Unknown(bed.Recipe.Name+" test", name, names))
		}
	}
	if config.Program.Path != "" {
		users := ownTest{OwnTest: usable[0]}
		users.Name = result.ProgramTest
		tests = append(tests, users)
	}
	return tests, nil
}

func compileOwnTests(ctx context.Context, r *Runner) (err error) {
	bed := r.bed
	for i := range r.own {
		t := &r.own[i]
		dir := filepath.Join(bed.ProgramDir(), t.Name+".src")
		for _, name := range t.Files {
			if err := launch.CopyFromRecipe(bed.Recipe, name, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		compile := func(source, output string) (*launch.CompileError, error) {
			return bed.Toolchain().CompileOwn(ctx, t.OwnTest, dir, source, output, programPerNode(bed)*len(bed.Hosts))
		}
		if t.Name == result.ProgramTest {
			err = r.Program.Build(bed, compile)
		} else {
			t.failed, err = compile(filepath.Join(dir, t.Files[0]), filepath.Join(bed.ProgramDir(), t.Name))
		}
		if err != nil {
			return err
		}
	}
	return bed.ProvidePrograms(ctx)
}

func runOwnTests(ctx context.Context, r *Runner, round int) error {
	for _, t := range r.own {
		if t.failed != nil && round == 0 {
			r.tally.add(t.Name, round, uncompiled("", "the test does not compile against this install", t.failed))
		}
	}
	for _, transport := range r.bed.Transports() {
		for _, t := range r.own {
			if t.failed != nil {
				continue
			}
			r.bed.Say("running %s over %s on %s", t.Name, transport.Name, r.bed.Node.Name())
			c, err := runOwnTest(ctx, r, t.OwnTest, transport)
			if err != nil {
				return err
			}
			r.tally.add(t.Name, round, c)
		}
	}
	return nil
}

func runOwnTest(ctx context.Context, r *Runner, t recipe.OwnTest, transport recipe.Transport) (Case, error) {
	perNode := programPerNode(r.bed)
	job := launch.Job{Name: t.Name, Command: []string{filepath.Join(r.bed.NodePrograms, t.Name)}}
	var output judge = &rankPasses{expect: t.Expect, ranks: perNode * len(r.bed.Hosts), counts: map[int]int{}}
	if t.Name == result.ProgramTest {
		job, output = r.Program.Job(r.bed), &excerpt{}
	}
	env := map[string]string{}
	maps.Copy(env, t.Env)
	maps.Copy(env, job.Env)
	job.Transport, job.PerNode, job.Env, job.LauncherArgs = transport, perNode, env, t.Args
	c, err := r.runExternal(ctx, t.Name, job, output)
	if c.Verdict == result.Fail {
		// These programs do not say that they have begun.
		err = r.bed.CheckNode(ctx)
	}
	return c, err
}

// rankPasses counts how often each rank says that it has passed.
type rankPasses struct {
	excerpt
	expect recipe.Pattern
	ranks  int
	counts map[int]int
}

func (p *rankPasses) Parse(line string) (progress, decided bool) {
	if groups, found := p.expect.Find(line); found {
		if rank, err := strconv.Atoi(groups[0]); err == nil {
			p.counts[rank]++
		}
	}
	return p.excerpt.Parse(line)
}

func (p *rankPasses) judge(c *Case) {
	if wrong := p.wrong(); wrong != "" && c.Verdict == result.Pass {
		c.fail(result.Launch, wrong)
	}
}

func (p *rankPasses) wrong() string {
	for rank := range p.ranks {
		switch times := p.counts[rank]; {
		case times == 0:
			return fmt.Sprintf("rank %d of %d never said that it passed", rank, p.ranks)
		case times > 1:
			return fmt.Sprintf("%d processes are all rank %d", times, rank)
		}
	}
	if len(p.counts) > p.ranks {
		return fmt.Sprintf("%d ranks ran, and %d were asked for", len(p.counts), p.ranks)
	}
	return ""
}

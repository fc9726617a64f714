package suites

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

const (
	// conformanceProgram is programs/main.c with the tests of programs/conformance.
	conformanceProgram = "mpiport-conformance"
	// conformanceRanks is for one host: it splits into every smaller size, and is odd. mostRanks is MAX_RANKS in C.
	conformanceRanks, mostRanks = 5, 8
	// mostAborts is how many crashes and hangs are looked into, as each costs a launch and a post-mortem.
	mostAborts = 3
)

// compileConformance leaves the optimiser out, which would take longer than the tests.
func compileConformance(ctx context.Context, r *Runner) (*launch.CompileError, error) {
	files, err := fs.Glob(r.sources, "programs/conformance/*.c")
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, t := range r.table {
		steps = append(steps, partsOf(t)...)
	}
	// Two halves, as a core would otherwise be left with nothing to compile. The first has the harness too.
	const newEnough = "#if MPI_VERSION >= 3\n"
	half := len(files) / 2
	units := []string{
		listForMain(steps) + includes(harnessCore) + newEnough + includes(files[:half]) + "#else\n" + includes([]string{"conformance/too_old.h"}) + "#endif\n",
		includes([]string{"smoke.h"}) + newEnough + includes(files[half:]) + "#endif\n",
	}
	tools, output := r.bed.Toolchain(), filepath.Join(r.bed.ProgramDir(), conformanceProgram)
	unlinked := launch.Compiler{Command: r.Compiler.Command, Env: r.Compiler.Env}
	objects, failures := make([]string, len(units)), make([]*launch.CompileError, len(units))
	var compiling errgroup.Group
	for i, text := range units {
		source := fmt.Sprintf("%s-%d.c", output, i+1)
		objects[i] = filepath.Join(r.bed.WorkDir, filepath.Base(source)+".o")
		compiling.Go(func() error {
			err := os.WriteFile(source, []byte(text), 0o644)
			if err == nil {
				failures[i], err = tools.Compile(ctx, unlinked, objects[i], "-std=gnu99", "-g1", "-O0", "-w", "-pipe", "-pthread", "-c", source)
			}
			return err
		})
	}
	if err := compiling.Wait(); err != nil || cmp.Or(failures...) != nil {
		return cmp.Or(failures...), err
	}
	return tools.Compile(ctx, r.Compiler, output, append([]string{"-g", "-pthread"}, objects...)...)
}

func partsOf(t test) (steps []step) {
	for _, part := range t.parts {
		steps = append(steps, step{test: t, part: part})
	}
	return steps
}

// prepareConformance compiles the tests, unless none can run.
func prepareConformance(ctx context.Context, r *Runner) error {
	switch {
	case r.bed.Parts.Header == "":
		r.noConformance = new(skipped("", "the install has no mpi.h, and the recipe's stand-in declares only what the basic tests call"))
	case len(r.bed.Hosts) == 1 && r.bed.PerNode == 1:
		r.noConformance = new(skipped("", "it needs two ranks"))
	default:
		failed, err := compileConformance(ctx, r)
		if failed != nil {
			r.noConformance = new(uncompiled("", doesNotCompile, failed))
		}
		return err
	}
	return nil
}

func (r *Runner) conformanceTests() []test {
	return slices.DeleteFunc(slices.Clone(r.table), func(t test) bool { return t.parts == nil || !slices.Contains(r.Tests, t.name) })
}

// runConformance runs every part over the first transport, and over the others those that depend on it.
func runConformance(ctx context.Context, r *Runner, round int) error {
	tests, instead := r.conformanceTests(), r.noConformance
	if r.byDefault && r.tally.failedIn(round) {
		instead = new(skipped("", "a basic test has failed"))
	}
	if instead != nil {
		for _, t := range tests {
			r.record(t.name, round, *instead)
		}
		return nil
	}
	bugs := newKnownBugs(r)
	transports := slices.DeleteFunc(r.chosenTransports(), func(t recipe.Transport) bool { return t.SweepsOnly })
	for i, transport := range transports {
		var jobs [][]step
		for _, t := range tests {
			if i > 0 && r.byDefault && !t.everyTransport {
				continue
			}
			if len(jobs) == 0 || t.threads || t.ranks > 0 {
				jobs = append(jobs, nil)
			}
			for _, s := range partsOf(t) {
				if c, avoided := bugs.avoid(&s, transport); avoided {
					r.record(t.name, round, c)
				} else {
					jobs[len(jobs)-1] = append(jobs[len(jobs)-1], s)
				}
			}
		}
		if len(jobs) > 0 {
			r.bed.Say("testing conformance over %s on %s", transport.Name, r.bed.Node.Name())
		}
		for _, steps := range jobs {
			if err := runParts(ctx, r, bugs, transport, steps, round); err != nil {
				return err
			}
		}
	}
	bugs.report()
	return nil
}

func runParts(ctx context.Context, r *Runner, bugs *knownBugs, transport recipe.Transport, steps []step, round int) error {
	for aborts := 0; len(steps) > 0 && aborts < mostAborts; aborts++ {
		on, perNode := conformanceJob(r, steps[0].ranks)
		job := launch.Job{Command: harnessCommand(on.bed, transport, perNode, steps), PerNode: perNode, Transport: transport}
		cases, err := on.runReporting(ctx, job, steps)
		if err != nil {
			return err
		}
		for i, c := range cases {
			if bugs.judge(steps[i], &c); c.Verdict == result.Skip && c.Failure != "" {
				aborts--
			}
			r.record(steps[i].name, round, c.settled())
		}
		steps = steps[len(cases):]
	}
	for _, s := range steps {
		c := skipped(s.part, fmt.Sprintf("%d cases before it have crashed or hung; run it with --test %s", mostAborts, s.name))
		c.Transport = transport.Name
		r.record(s.name, round, c)
	}
	return nil
}

// conformanceJob keeps to a few ranks, as the tests try every root and every size of communicator.
func conformanceJob(r *Runner, ranks int) (on *Runner, perNode int) {
	hosts := r.bed.Hosts
	switch {
	case ranks > 0:
		return r.sized(ranks)
	case len(hosts) == 1 && r.bed.Node.Emulated(): // There, five ranks that spin take minutes.
		return r, min(suitePerNode(r.bed), mostRanks)
	case len(hosts) == 1:
		return r, min(perNodeOr(r.bed, conformanceRanks), mostRanks)
	}
	hosts = hosts[:min(len(hosts), max(2, conformanceRanks/suitePerNode(r.bed)))]
	return r.on(hosts), min(suitePerNode(r.bed), mostRanks/len(hosts))
}

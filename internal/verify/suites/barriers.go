package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/barriers"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

const (
	barriersDriver = "mpiport-barriers"
	barriersRanks  = 4
	// The ranks find the directory for the plug-in's state in this variable.
	stateVariable = "MPIPORT_BARRIERS_STATE"
)

// The cases that every architecture has.
const (
	tracedProcesses = "processes"
	tracedThreads   = "threads"
)

// BarriersCases lists the cases of the test barriers, on any architecture.
func BarriersCases() []string {
	names := []string{tracedProcesses, tracedThreads}
	for _, arch := range barriers.Architectures() {
		for _, variant := range barriers.Variants(arch) {
			names = append(names, variant.Name)
		}
	}
	return append(names, result.ProgramTest)
}

// tracedJob is a case of the test barriers.
type tracedJob struct {
	launch.Job
	name, cpu string
	// program is the index in Command of the executable to trace.
	program int
}

func prepareBarriers(ctx context.Context, r *Runner, _ test) (runFunc, error) {
	bed := r.bed
	if bed.Node.Name() != string(nodespec.QEMUUser) {
		return always(skipped("", "it traces the ranks in an emulator, so it needs another architecture's install and --on qemu-user")), nil
	}
	tracer, err := barriers.NewTracer(ctx, barriers.NameOf(bed.Parts.Arch), bed.Env, cmp.Or(bed.CacheDir, bed.WorkDir))
	if reason, is := errors.AsType[barriers.Unavailable](err); is {
		return always(skipped("", string(reason))), nil
	} else if err != nil {
		return nil, err
	}
	driver := filepath.Join(bed.ProgramDir(), barriersDriver)
	if err := os.WriteFile(driver+".c", barriers.Driver, 0o644); err != nil {
		return nil, err
	}
	failed, err := bed.Toolchain().Compile(ctx, r.Compiler, driver, append(slices.Clone(harnessFlags), "-pthread", driver+".c")...)
	if failed != nil {
		return always(uncompiled("", doesNotCompile, failed)), nil
	}
	return func(ctx context.Context) (cases []Case, err error) {
		jobs := tracedJobs(r)
		if len(jobs) == 0 {
			return []Case{skipped("", "--barriers-only names no case of this run: a CPU's is for its own architecture, and program needs --program")}, nil
		}
		for _, job := range jobs {
			c, err := runTraced(ctx, r, tracer, job)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
		return cases, nil
	}, err
}

func tracedJobs(r *Runner) (jobs []tracedJob) {
	transport := r.soleTransport()
	if all := r.bed.Transports(); len(r.Transports) == 0 {
		if i := slices.IndexFunc(all, func(t recipe.Transport) bool { return t.Carrier == recipe.Memory }); i >= 0 {
			transport = all[i]
		}
	}
	ours := func(name, cpu string, arguments ...string) tracedJob {
		command := append([]string{filepath.Join(r.bed.NodePrograms, barriersDriver)}, arguments...)
		return tracedJob{Job: launch.Job{Command: command, PerNode: max(r.bed.PerNode, barriersRanks), Transport: transport}, name: name, cpu: cpu}
	}
	// A stack that is made ready for threads takes locks, whose barriers would hide those that are missing without them.
	jobs = append(jobs, ours(tracedProcesses, ""), ours(tracedThreads, "", "threads"))
	for _, variant := range barriers.Variants(barriers.NameOf(r.bed.Parts.Arch)) {
		// A platform whose own CPU has the feature may need others that the variant lacks.
		if !slices.ContainsFunc(r.bed.Facts, func(host facts.Node) bool { return slices.Contains(host.Facts.Flat()["cpu.features"], variant.Name) }) {
			jobs = append(jobs, ours(variant.Name, variant.CPU))
		}
	}
	if r.Program.Path != "" && r.otherMPI == "" {
		job := r.Program.Job(r.bed)
		job.Transport, job.PerNode = transport, programPerNode(r.bed)
		jobs = append(jobs, tracedJob{Job: job, name: result.ProgramTest, program: len(job.Command) - 1})
	}
	return slices.DeleteFunc(jobs, func(job tracedJob) bool { return len(r.BarriersOnly) > 0 && !slices.Contains(r.BarriersOnly, job.name) })
}

// tracedOutput notes the driver's word that the stack has no MPI_THREAD_MULTIPLE.
type tracedOutput struct {
	excerpt
	unsupported bool
}

func (o *tracedOutput) Parse(line string) (progress, decided bool) {
	o.unsupported = o.unsupported || strings.HasSuffix(strings.TrimSpace(line), "@unsupported")
	return o.excerpt.Parse(line)
}

func runTraced(ctx context.Context, r *Runner, tracer barriers.Tracer, traced tracedJob) (Case, error) {
	job := traced.Job
	job.Name = result.BarriersTest + "-" + traced.name
	file := filepath.Join(r.bed.WorkDir, job.Name+".jsonl")
	// Only the ranks are traced, and not the launcher. So a script goes before the program.
	script := filepath.Join(r.bed.ProgramDir(), job.Name)
	text := "#!/bin/sh\n" + tracer.ShellLine(traced.cpu, stateVariable, file)
	if traced.program > 0 {
		// What starts the script passes on the arguments alone.
		text += " " + launch.ShellLine(nil, job.Command[traced.program:])
	}
	if err := errors.Join(fsutil.WriteFile(script, []byte(text+" \"$@\"\n"), 0o755), os.RemoveAll(file)); err != nil {
		return Case{}, err
	}
	job.Command = slices.Insert(slices.Clone(job.Command), traced.program, script)
	job.Env = map[string]string{stateVariable: node.ScratchMark}
	maps.Copy(job.Env, traced.Env)

	var output tracedOutput
	c, err := r.runExternal(ctx, result.BarriersTest, job, &output)
	if err != nil {
		return c, err
	}
	trace, err := barriers.ReadTrace(file)
	if err != nil {
		return c, err
	}
	c.Name, c.Rerun = traced.name, ""
	faults := reportFaults(r, trace.Faults())
	switch {
	case c.Verdict == result.Fail:
	case len(faults) > 0:
		c.fail(result.Corrupt, "a barrier is missing in "+result.Counted(len(faults), "place")+", which real cores can show as wrong data or a hang")
		c.output = faults
	case output.unsupported:
		c.skip("the stack has no MPI_THREAD_MULTIPLE")
	case trace.Stopped != "":
		c.skip("nothing was found until tracing stopped: " + trace.Stopped)
	case trace.Exchanges == 0:
		c.skip("no rank read what another had stored in shared memory, so there was nothing to judge")
	default:
		c.Note = fmt.Sprintf("%d accesses to shared memory were traced, by %s", trace.Accesses, result.Counted(trace.Threads, "thread"))
	}
	if c.Verdict == result.Fail {
		c.Rerun = r.Rerun(result.BarriersTest)
	}
	return c, nil
}

// reportFaults adds the findings, and returns the causes of those that the recipe does not list as harmless.
func reportFaults(r *Runner, faults []barriers.Fault) (causes []string) {
	stack, confirm := r.bed.Recipe, r.Rerun(result.BarriersTest)
	for _, entry := range stack.Reviewed {
		if !r.bed.Conditions.OnAnyHost(entry.When) {
			continue
		}
		var harmless, rest []barriers.Fault
		for _, f := range faults {
			if f.ReviewedBy(entry) {
				harmless = append(harmless, f)
			} else {
				rest = append(rest, f)
			}
		}
		if faults = rest; len(harmless) > 0 {
			r.Findings.Add(barriers.Harmless(harmless, entry, confirm))
		}
	}
	for _, group := range barriers.Group(faults) {
		found := barriers.Finding(group, func(module string) barriers.Spelling { return spellingIn(r.bed, module) }, confirm)
		r.Findings.Add(found)
		causes = append(causes, found.Cause)
	}
	return causes
}

// spellingIn gives a library of the install the barriers that the recipe's first fence check names.
func spellingIn(bed *launch.Testbed, module string) barriers.Spelling {
	checks := bed.Recipe.PortChecks.For(bed.Conditions.Install).Fences
	own := slices.ContainsFunc(bed.Recipe.Identify.Libraries, func(glob string) bool { is, _ := filepath.Match(glob, filepath.Base(module)); return is })
	if !own || len(checks) == 0 {
		return barriers.Spelling{}
	}
	return barriers.Spelling{Read: cmp.Or(checks[0].Read...), Write: cmp.Or(checks[0].Write...), Full: cmp.Or(checks[0].Full...)}
}

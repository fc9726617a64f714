package suites

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// step is a test from one kind of buffer: a case, before it has a transport.
type step struct {
	test
	buffer string
	// part is one of a conformance test's.
	part string
	// avoided holds globs of FUNCTION/CALL/TYPE that it must not try.
	avoided []string
	// seconds is how long a soak lasts.
	seconds float64
}

// function is the step's name in C.
func (s step) function() string { return strings.TrimSuffix(s.name+"-"+s.part, "-") }

// stepsFor lists what the basic tests among those named do over a transport.
func stepsFor(tests []test, names []string, transport recipe.Transport) []step {
	var steps []step
	for _, t := range tests {
		switch {
		case !t.basic || !slices.Contains(names, t.name):
		case t.sweep:
			steps = append(steps, step{test: t, buffer: "static"}, step{test: t, buffer: "heap"})
		case t.name == result.StartupTest || !transport.SweepsOnly:
			steps = append(steps, step{test: t})
		}
	}
	return steps
}

// runSteps returns a case for each step. One job does all, unless one fails.
func (r *Runner) runSteps(ctx context.Context, transport recipe.Transport, perNode int, steps []step) ([]Case, error) {
	var cases []Case
	for len(cases) < len(steps) {
		left := steps[len(cases):]
		job := launch.Job{Command: harnessCommand(r.bed, transport, perNode, left), PerNode: perNode, Transport: transport}
		settled, err := r.runReporting(ctx, job, left)
		if err != nil {
			return nil, err
		}
		cases = append(cases, settled...)
	}
	checkCarrier(r, transport, steps, cases)
	return cases, nil
}

// runStep gives one step a job to itself.
func (r *Runner) runStep(ctx context.Context, transport recipe.Transport, perNode int, only step) (Case, error) {
	cases, err := r.runSteps(ctx, transport, perNode, []step{only})
	if err != nil {
		return Case{}, err
	}
	return cases[0], nil
}

// runReporting runs a program that reports as ours does, and returns the cases that this settles.
func (r *Runner) runReporting(ctx context.Context, job launch.Job, steps []step) ([]Case, error) {
	record := newTranscript(steps)
	record.evidence = newEvidence(r.bed, job.PerNode)
	if job.Name = job.Transport.Name; !steps[0].basic {
		job.Name = steps[0].name + "-" + job.Name
	}
	end, err := r.bed.Run(ctx, job, record)
	if err == nil && len(record.cases) == 0 && len(record.started) == 0 {
		err = r.bed.CheckNode(ctx)
	}
	if err != nil {
		return nil, err
	}
	if f, found := pluginMismatch(r.bed, record, end); found {
		// It knows the install and this Slurm, and so is better than what the log alone suggested.
		r.Findings.Replace(f)
	}
	end.Rerun = cmp.Or(end.Rerun, r.Rerun(steps[max(len(record.cases)-1, 0)].name))
	cases := record.conclude(end)
	for i := range cases {
		cases[i].Name, cases[i].Transport, cases[i].Buffer = steps[i].part, job.Transport.Name, steps[i].buffer
		record.calls.attach(i, &cases[i])
		cases[i].attach(end, r.bed.Node.Emulated())
	}
	return cases, nil
}

// harnessCommand is the command line of programs/main.c.
func harnessCommand(bed *launch.Testbed, transport recipe.Transport, perNode int, steps []step) []string {
	tried := steps[0].sizes
	if tried == nil {
		tried = sweepSizes
	}
	var sizes []string
	for _, size := range tried(transport.EagerLimits) {
		sizes = append(sizes, strconv.Itoa(size))
	}
	command := []string{
		filepath.Join(bed.NodePrograms, steps[0].executable()),
		"ranks=" + strconv.Itoa(perNode*len(bed.Hosts)), "ppn=" + strconv.Itoa(perNode),
		"sizes=" + strings.Join(sizes, ","), "prefix=" + bed.NodePrefix,
	}
	// A distribution's libraries are wherever its loader finds them, such as /lib beside /usr.
	if !bed.Parts.System {
		for _, glob := range bed.Recipe.Identify.Libraries {
			command = append(command, "library="+glob)
		}
	}
	if transport.Carrier == recipe.Verbs || (transport.Carrier == "" && len(bed.Hosts) > 1 && bed.Device() != "") {
		command = append(command, "device="+bed.Device())
	}
	if seconds := steps[0].seconds; seconds > 0 {
		command = append(command, "seconds="+strconv.FormatFloat(seconds, 'g', -1, 64))
	}
	if steps[0].part != "" && transport.Carrier == recipe.Memory {
		command = append(command, "carrier=memory")
	}
	if steps[0].part != "" && bed.Node.Emulated() {
		command = append(command, "emulated=1")
	}
	if steps[0].threads {
		command = append(command, "threads=multiple")
	} else if steps[0].part != "" { // The basic tests start with MPI_Init.
		command = append(command, "threads=single")
	}
	for _, s := range steps {
		for _, glob := range s.avoided {
			command = append(command, "avoid="+glob)
		}
	}
	for _, s := range steps {
		command = append(command, strings.TrimSuffix(s.function()+":"+s.buffer, ":"))
	}
	return command
}

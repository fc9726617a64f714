package upstream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// usualLimit is what MPICH gives a test whose line names none.
const usualLimit = 180 * time.Second

// Round is what one run of the cases needs of the other tests' runner.
type Round struct {
	Transport recipe.Transport
	// Spread picks the hosts for so many ranks.
	Spread func(all []string, ranks int) (hosts []string, perNode int)
	// Launch runs a job, and judges it by how it ended alone. It is called concurrently.
	Launch func(ctx context.Context, bed *launch.Testbed, job launch.Job, line func(string) (expected bool)) (Result, launch.Outcome, error)
	// Bugs are the known ones that the install should have. Strict makes a finding of one that does not show.
	Bugs   []recipe.KnownBug
	Strict bool
	// Rerun is a command that runs all the cases again.
	Rerun string
}

// run is a Round under way.
type run struct {
	*Suite
	Round
	journal *journal
	known   knownFailures
	// mutex guards the session's observer and the progress, and examining the former's limits.
	mutex, examining sync.Mutex
}

// Run runs the cases that an interrupted run has not, and returns the results of all.
func (s *Suite) Run(ctx context.Context, round Round) ([]Result, []finding.Finding, error) {
	r := &run{Suite: s, Round: round, known: newKnownFailures(round.Bugs)}
	var err error
	// Each choice of cases has its own journal, so that a look at one case does not cost a long run its place.
	dir := filepath.Join(s.Dir, "run-"+inputs.Set{"only": s.Only}.Hash()[:8])
	if r.journal, err = openJournal(dir, r.conditions()); err != nil {
		return nil, nil, err
	}
	defer r.journal.file.Close()

	results, waiting := r.resume()
	err = r.runAll(ctx, results, waiting)
	if err = cmp.Or(err, s.saveVerdicts(results)); err != nil {
		return nil, nil, err
	}
	findings := r.known.judge(r, results)
	s.compareWithPeers(results)
	return results, findings, r.journal.finish()
}

// conditions is all that must be the same for an earlier result to count.
func (r *run) conditions() inputs.Set {
	bed, made := r.Testbed, maps.Clone(r.made)
	made["install"] = installFiles(bed)
	made["node"] = slices.Concat([]string{bed.Node.Name(), bed.LauncherName, bed.Bind, r.Transport.Name}, bed.Hosts)
	settings := []recipe.Setting{r.Transport.Setting}
	for _, choice := range slices.Concat(bed.Conditions.Choose(bed.Recipe.Launch), bed.Tuning()) {
		settings = append(settings, choice.Setting)
	}
	for _, setting := range settings {
		made["settings"] = append(made["settings"], fmt.Sprint(setting.Env, setting.Args))
	}
	return made
}

func (r *run) limit(c testCase) time.Duration {
	return r.Testbed.ScaledTimeout(cmp.Or(c.limit, usualLimit))
}

// resume fills in the results that need no job, and lists the other cases.
func (r *run) resume() (results []Result, waiting []int) {
	results = make([]Result, len(r.cases))
	resumed := 0
	for i, c := range r.cases {
		earlier, done := r.journal.find(c.name(), r.limit(c))
		switch {
		case c.skip != "":
			results[i] = skipped(c.name(), c.skip)
		case c.uncompiled != nil:
			results[i] = skipped(c.name(), "")
			results[i].fail(result.Launch, "it does not compile against this MPI")
			results[i].Output, results[i].Log = c.uncompiled.Lines, c.uncompiled.Log
		case len(r.Only) == 0 && r.known.avoid(c):
			results[i] = skipped(c.name(), "known to crash or hang; --upstream-only runs it")
		case done:
			results[i], resumed = earlier, resumed+1
			r.readLogAgain(c, earlier.Log)
		default:
			waiting = append(waiting, i)
		}
	}
	if resumed > 0 {
		r.Testbed.Say("resuming after %d of %d cases; to start afresh, remove %s", resumed, resumed+len(waiting), r.journal.dir)
	} else if r.journal.void {
		r.Testbed.Say("starting afresh: the install, the suite or the node has changed since the interrupted run")
	}
	return results, interleave(r.cases, waiting)
}

// interleave orders cases so that a run that is cut short has done a like share of each directory.
func interleave(cases []testCase, indexes []int) []int {
	size, place := map[string]int{}, make([]int, len(cases))
	for i, c := range cases {
		place[i] = size[path.Dir(c.program)]
		size[path.Dir(c.program)]++
	}
	share := func(i int) float64 { return float64(place[i]) / float64(size[path.Dir(cases[i].program)]) }
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(share(a), share(b)) })
	return indexes
}

// cores is how many ranks of different cases may run at once. Bound ranks would share their cores, and
// of a remote host we do not know how much is ours.
func (r *run) cores() int {
	bed := r.Testbed
	if spec, err := nodespec.Parse(bed.Node.Name()); err != nil || spec.Remote() || bed.Bind != "" && bed.Bind != "none" {
		return 1
	}
	cores := 0
	for _, host := range bed.Conditions.Hosts {
		if cpu := host.Facts.CPU; cpu != nil {
			for _, model := range cpu.Models {
				cores += model.Count
			}
		}
	}
	return min(cmp.Or(cores, runtime.GOMAXPROCS(0)), runtime.GOMAXPROCS(0))
}

func (r *run) runAll(ctx context.Context, results []Result, waiting []int) error {
	cores := r.cores()
	free := semaphore.NewWeighted(int64(cores))
	group, running := errgroup.WithContext(ctx)
	for count, i := range waiting {
		c := r.cases[i]
		need := int64(min(max(c.ranks, 1), cores))
		if c.alone {
			need = int64(cores)
		}
		if free.Acquire(running, need) != nil {
			break
		}
		r.mutex.Lock()
		r.Testbed.Say("running %s (%d of %d)", c.name(), count+1, len(waiting))
		r.mutex.Unlock()
		group.Go(func() error {
			defer free.Release(need)
			res, err := r.runCase(running, c)
			if err != nil {
				return err
			}
			results[i] = res
			return r.journal.add(record{res, r.limit(c)})
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (r *run) runCase(ctx context.Context, c testCase) (Result, error) {
	hosts, program := r.Testbed.Hosts, filepath.Join(r.nodeDir, listedDir, c.program)
	if c.ranks == 0 {
		program = filepath.Join(r.nodeDir, c.program)
	} else if slices.ContainsFunc(r.lists.OneHost, c.matches) {
		hosts = hosts[:1]
	}
	job := launch.Job{
		// Logs are numbered anew when a run resumes.
		Name:    strings.ReplaceAll(c.program, "/", "-") + "-" + inputs.Set{"name": {c.name()}}.Hash()[:6],
		Command: append([]string{program}, c.args...), NoLauncher: c.ranks == 0, LauncherArgs: c.launcherArgs,
		Transport: r.Transport, Env: map[string]string{}, Timeout: r.limit(c),
	}
	hosts, job.PerNode = r.Spread(hosts, max(c.ranks, 1))
	if job.NoLauncher {
		job.Env["LD_LIBRARY_PATH"] = r.Testbed.LibraryPath()
	} else {
		job.Env["MPIPORT_RANKS_PER_HOST"] = strconv.Itoa(job.PerNode)
	}
	for _, pair := range c.env {
		name, value, _ := strings.Cut(pair, "=")
		job.Env[name] = value
	}
	bed := r.Testbed.On(hosts).LoggingTo(r.journal.dir)
	if bed.Observer != nil {
		bed.Observer = sharedObserver{run: r, mustFail: c.mustFail, known: r.known.of(c) != nil}
	}
	said := output{suite: r.lists, listed: c.ranks > 0}
	began := time.Now()
	res, end, err := r.Launch(ctx, bed, job, said.line)
	res.Name, res.Seconds = c.name(), time.Since(began).Round(time.Millisecond).Seconds()
	said.judge(c, &res, end)
	return res, err
}

// Package postmortem explains failed jobs: it turns their cores and hung ranks into backtraces, and their logs into findings.
package postmortem

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// The limits. Bytes leave out a file's holes.
const (
	maxJobs         = 32
	maxRanksPerJob  = 128
	maxBytesPerHost = 2 << 30
	maxKeptPerJob   = 8
	maxKept         = 32
	maxKeptBytes    = 2 << 30
	examineTimeout  = 10 * time.Minute
)

// Examiner examines the failed jobs of one run of the tests, within limits for them all.
type Examiner struct {
	// Dir receives the cores, and gdb's whole output for each.
	Dir string
	// Originals maps directories on the hosts to those here that they are copies of.
	Originals map[string]string
	// LibraryDirs hold the MPI's libraries here.
	LibraryDirs []string
	// RankVariables name the variables from which a process's rank can be read, best first.
	RankVariables []string
	// Machine is that of the ranks, if it is known.
	Machine string
	// Env is that of gdb, which may come from a module.
	Env process.Env

	jobs, kept int
	keptBytes  int64
	debuggers  map[elf.Machine]string
}

// For is an examiner of a testbed's jobs, once the install and the programs are on the hosts.
func For(bed *launch.Testbed) *Examiner {
	originals := map[string]string{bed.NodePrograms: bed.ProgramDir()}
	if !bed.Parts.System {
		originals[bed.NodePrefix] = bed.Prefix
	}
	return &Examiner{
		Dir: filepath.Join(bed.WorkDir, "cores"), Originals: originals, LibraryDirs: []string{bed.LibraryDir()},
		RankVariables: bed.Launcher.RankVariables(), Machine: bed.Parts.Arch.Machine, Env: bed.Env,
	}
}

// Job is one that has failed.
type Job struct {
	// Name begins the names of its files.
	Name     string
	Sessions []node.Session
	// Hung lists the ranks' programs if they are still running, to be examined as they are.
	Hung []string
}

// Examine never fails: what it cannot do becomes a note.
func (e *Examiner) Examine(ctx context.Context, job Job) *result.Postmortem {
	r := &builder{result.Postmortem{Backtraces: []result.Backtrace{}, Cores: []result.Core{}, Notes: []string{}}}
	if e.jobs >= maxJobs {
		r.note("", "only the first %d failed launches are examined", maxJobs)
		return &r.Postmortem
	}
	ctx, cancel := context.WithTimeout(ctx, examineTimeout)
	defer cancel()
	// Even after a crash: ranks on other hosts may still run, and must not add cores of their own meanwhile.
	var freezing sync.WaitGroup
	for _, session := range job.Sessions {
		freezing.Go(func() { _ = session.Freeze(ctx) }) // A host that fails here fails again below.
	}
	freezing.Wait()
	if err := os.MkdirAll(e.Dir, 0o755); err != nil {
		r.note("", "%v", err)
		return &r.Postmortem
	}
	defer os.Remove(e.Dir) // if it is empty

	x := examination{Examiner: e, job: job, report: r}
	for _, session := range job.Sessions {
		x.examineHost(ctx, session)
	}
	switch {
	case x.seen > 0:
		e.jobs++
	case len(r.Notes) == 0 && job.Hung != nil:
		r.note("", "no rank was running")
	case len(r.Notes) == 0:
		r.note("", "no rank left a core: one that exits, calls MPI_Abort or gets SIGKILL leaves none")
	}
	r.sort()
	return &r.Postmortem
}

// examination is that of one job.
type examination struct {
	*Examiner
	job    Job
	report *builder
	seen   int
}

func (x *examination) examineHost(ctx context.Context, session node.Session) {
	if x.seen >= maxRanksPerJob {
		x.report.note("", "only the first %d ranks are examined", maxRanksPerJob)
		return
	}
	named := x.seen
	request := agent.CoreRequest{Programs: x.job.Hung, MaxCores: maxRanksPerJob - x.seen, MaxBytes: maxBytesPerHost}
	cores, said, err := session.Cores(ctx, request, func() string {
		named++
		return filepath.Join(x.Dir, fmt.Sprintf("%s.process%d.core", x.job.Name, named))
	})
	if err != nil {
		x.report.note(session.Host, "%v", err)
	}
	for _, note := range said.Notes {
		x.report.note(session.Host, "%s", note)
	}
	if len(cores) == 0 && x.job.Hung == nil && said.NoCoreReason != "" {
		x.report.note(session.Host, "no core: %s", said.NoCoreReason)
	}
	x.seen = named
	for _, file := range cores {
		x.examineCore(ctx, session, file, said.LoaderPrefix)
	}
}

func (x *examination) examineCore(ctx context.Context, session node.Session, file agent.Core, loaderPrefix string) {
	c, err := readCore(file.Path)
	if err == nil && loaderPrefix != "" && len(c.files) > 0 && x.Machine != c.machine.String() {
		err = errors.New("it is the emulator's own; this QEMU writes no cores for the architecture")
	}
	if err != nil {
		x.report.note(session.Host, "a core is of no use: %v", err)
		_ = os.Remove(file.Path)
		return
	}
	who := result.Process{Host: session.Host, Program: printable.Line(filepath.Base(c.program))}
	if rank, known := c.rank(x.RankVariables); known {
		who.Rank = &rank
		path := filepath.Join(x.Dir, fmt.Sprintf("%s.rank%d.core", x.job.Name, rank))
		if agent.Stamp(path) == "" && os.Rename(file.Path, path) == nil {
			file.Path = path
		}
	}
	kept := result.Core{Process: who, Path: file.Path}
	t, err := x.backtrace(ctx, session, c, loaderPrefix, &kept)
	if file.Live {
		t.signal, c.signal = "", ""
	}
	t.signal = cmp.Or(t.signal, c.signal)
	isNew := true
	if err != nil {
		x.report.addDeath(who, t.signal)
		x.report.note("", "no backtrace: %s", strings.ReplaceAll(err.Error(), "\n", ": "))
	} else {
		isNew = x.report.fold(who, t)
	}
	// A place that is new is worth a core even where ranks at the others have used up the job's share.
	if (len(x.report.Cores) < maxKeptPerJob || isNew && err == nil) && x.kept < maxKept && x.keptBytes+file.Bytes <= maxKeptBytes {
		x.kept, x.keptBytes = x.kept+1, x.keptBytes+file.Bytes
		x.report.Cores = append(x.report.Cores, kept)
		return
	}
	_ = os.Remove(file.Path)
	x.report.note("", "not every core is kept: the limits are %d a launch, and %d or %d GiB in all", maxKeptPerJob, maxKept, maxKeptBytes>>30)
}

// backtrace also notes in kept how to open it.
func (x *examination) backtrace(ctx context.Context, session node.Session, c core, loaderPrefix string, kept *result.Core) (trace, error) {
	found, err := x.locate(ctx, session, c, loaderPrefix)
	if err != nil {
		return trace{}, err
	}
	if len(c.files) == 0 {
		if err := restoreHeaders(kept.Path, found.program, c.headersAt); err != nil {
			return trace{}, err
		}
	}
	gdb, err := x.debuggerFor(ctx, c.machine, found.program)
	open := found.debugArguments(kept.Path)
	kept.Debug = shellescape.QuoteCommand(append([]string{filepath.Base(gdb)}, open...))
	if err != nil {
		return trace{}, err
	}
	t, err := runDebugger(ctx, x.Env, gdb, open)
	log := strings.TrimSuffix(kept.Path, ".core") + ".txt"
	if err != nil {
		err = fmt.Errorf("%w; see the .txt files in %s", err, x.Dir)
	}
	return t, errors.Join(err, os.WriteFile(log, t.text, 0o644))
}

// debuggerFor gives, with an error, the name of the one that is needed.
func (e *Examiner) debuggerFor(ctx context.Context, machine elf.Machine, program string) (gdb string, err error) {
	if e.debuggers[machine] != "" {
		return e.debuggers[machine], nil
	}
	switch gdb, err = FindDebugger(ctx, e.Env, program); {
	case errors.Is(err, errNoGDB):
		return "gdb", err
	case err != nil:
		return "gdb-multiarch", err
	}
	if e.debuggers == nil {
		e.debuggers = map[elf.Machine]string{}
	}
	e.debuggers[machine] = gdb
	return gdb, nil
}

// Relevant returns p for a crash or a hang, and for any other failure that left a core or a backtrace.
func Relevant(p *result.Postmortem, failure result.Failure) *result.Postmortem {
	if p != nil && failure != result.Crash && failure != result.Hang && len(p.Cores)+len(p.Backtraces) == 0 {
		return nil
	}
	return p
}

package smoke

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

const (
	// maxLogBytes keeps a job that prints without end from filling the disk.
	maxLogBytes = 256 << 20
	// maxLineBytes is where a longer line is cut in two.
	maxLineBytes = 8 << 10
)

var (
	errStalled = errors.New("no progress")
	errDecided = errors.New("the job has reported a failure")
)

// listener follows a job's output.
type listener interface {
	// hear says whether a line shows progress, and whether the job need not go on.
	hear(line string) (progress, decided bool)
}

// ending is how a launch ended.
type ending struct {
	exit node.Exit
	// stalled is the timeout, if that ended it.
	stalled   time.Duration
	log       string
	aftermath Aftermath
}

func (e ending) clean() bool { return e.stalled == 0 && e.exit == node.Exit{} }

func (e ending) failure() result.Failure {
	if e.stalled > 0 {
		return result.Hang
	}
	return result.Crash
}

func (e ending) String() string {
	switch {
	case e.stalled > 0:
		return "no progress for " + e.stalled.String()
	case e.exit.Signal != "":
		return "the launcher died of " + e.exit.Signal
	}
	return fmt.Sprintf("the job ended with status %d", e.exit.Code)
}

// launch runs a job until it ends, stalls, or has said enough.
func (s *session) launch(ctx context.Context, name string, job node.Job, l listener) (ending, error) {
	s.launches++
	end := ending{log: filepath.Join(s.WorkDir, fmt.Sprintf("%02d-%s.log", s.launches, name))}
	log, err := os.Create(end.log)
	if err != nil {
		return end, err
	}
	defer log.Close()

	jobCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watchdog := time.AfterFunc(s.Timeout, func() { stop(errStalled) })
	defer watchdog.Stop()

	reader := s.diagnoser().NewLogReader(end.log, &s.findings)
	output := &lineWriter{log: log, each: func(number int, line string) {
		// What a job says while it is being killed does not change how it failed.
		if jobCtx.Err() != nil {
			return
		}
		reader.Line(number, line)
		progress, decided := l.hear(line)
		if decided {
			stop(errDecided)
		} else if progress {
			watchdog.Reset(s.Timeout)
		}
	}}
	output.comment("$ " + shellLine(job.Env, job.Args))
	job.Output = output
	job.Examine = func(sessions []node.Session) {
		// The time that this takes is no stall.
		watchdog.Stop()
		if ctx.Err() == nil {
			end.aftermath.Postmortem = s.examine(ctx, end.log, job, sessions, errors.Is(context.Cause(jobCtx), errStalled))
		}
	}

	end.exit, err = s.Node.Run(jobCtx, job)
	output.flush()
	reader.End()
	switch cause := context.Cause(jobCtx); {
	case ctx.Err() != nil:
		return end, ctx.Err()
	case err != nil && cause == nil:
		return end, fmt.Errorf("%w (the job's output is in %s)", err, end.log)
	case errors.Is(cause, errDecided):
		output.comment("# stopped: " + cause.Error())
	case err != nil:
		end.stalled = s.Timeout
		fallthrough
	default:
		output.comment("# " + end.String())
	}
	s.notePluginMismatch(l, end)
	end.aftermath.Rerun, err = s.rerunLine(job, failedTest(name, l))
	return end, errors.Join(err, output.err)
}

// lineWriter logs a job's output and hands it on line by line.
type lineWriter struct {
	log  io.Writer
	each func(number int, line string)

	mutex         sync.Mutex
	partial       []byte
	lines, logged int
	// err is the first failure to write the log.
	err error
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) >= maxLineBytes {
			w.endLine()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.partial) > 0 {
		w.endLine()
	}
}

func (w *lineWriter) endLine() {
	line := string(bytes.TrimRight(w.partial, "\r\n"))
	w.partial = w.partial[:0]
	if w.logged < maxLogBytes {
		w.comment(line)
		if w.logged >= maxLogBytes {
			w.comment("# the log is full; further output is left out")
		}
	}
	w.each(w.lines, line)
}

// comment writes a line to the log alone.
func (w *lineWriter) comment(line string) {
	n, err := io.WriteString(w.log, line+"\n")
	w.lines++
	w.logged += n
	if w.err == nil {
		w.err = err
	}
}

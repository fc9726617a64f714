package compare

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
)

const (
	schema = 1
	// journalName is the journal's name in a comparison's directory.
	journalName = "runs.jsonl"
	// maxRuns bounds the runs of each stack, and maxLineBytes a line of the journal.
	maxRuns      = 100_000
	maxLineBytes = 1 << 20
)

// Setup is what a comparison is of.
type Setup struct {
	Stacks []Install `json:"stacks"`
	// Flags are the command line's flags for the node and the tests, as NAME=VALUE.
	Flags []string `json:"flags"`
}

// Install is an install.
type Install struct {
	// Name is as short as tells it from the others.
	Name     string `json:"name"`
	Stack    string `json:"stack"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
	Prefix   string `json:"prefix"`
}

// Goal is a number of runs for each stack, or a time for all together.
type Goal struct {
	Runs    int     `json:"runs,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// defaultGoal catches a fault that shows in one run of ten.
func defaultGoal() Goal { return Goal{Runs: runsToCatch(commonFault)} }

// entry is a line of the file. The first has the schema, the setup and the goal.
type entry struct {
	Schema int    `json:"schema,omitempty"`
	Setup  *Setup `json:"setup,omitempty"`
	Goal   *Goal  `json:"goal,omitempty"`
	Run    *Run   `json:"run,omitempty"`
}

// Journal is a comparison's file. It only grows, a line at a time, so a kill loses no finished run.
type Journal struct {
	Path  string
	Setup Setup
	Goal  Goal
	Runs  []Run

	spent time.Duration
	// whole is the length of the file's whole lines, and unended says that the last lacks its newline.
	whole   int64
	unended bool
}

// createJournal starts a journal in dir, whose lock the caller holds for as long as it adds to it.
func createJournal(dir string, setup Setup, goal Goal) (*Journal, error) {
	j := &Journal{Path: filepath.Join(dir, journalName)}
	return j, j.add(entry{Schema: schema, Setup: &setup, Goal: &goal})
}

// Aim changes the goal.
func (j *Journal) Aim(goal Goal) error { return j.add(entry{Goal: &goal}) }

// Done reports whether the goal is met. A time is met only between rounds, so that all stacks have as many runs.
func (j *Journal) Done() bool {
	rounds, turn := len(j.Runs)/len(j.Setup.Stacks), len(j.Runs)%len(j.Setup.Stacks)
	if j.Goal.Runs > 0 {
		return rounds >= j.Goal.Runs
	}
	return turn == 0 && (j.spent.Seconds() >= j.Goal.Seconds || rounds >= maxRuns)
}

func (j *Journal) add(e entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if line = append(line, '\n'); j.unended {
		line = append([]byte("\n"), line...)
	}
	file, err := os.OpenFile(j.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// Truncating drops the part of a line that a crash or a full disk left.
	if err = file.Truncate(j.whole); err == nil {
		_, err = file.Write(line)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot keep the run: %w", err)
	}
	j.whole, j.unended = j.whole+int64(len(line)), false
	return j.apply(e)
}

func (j *Journal) apply(e entry) error {
	if j.Setup.Stacks == nil {
		switch {
		case e.Schema > schema:
			return fmt.Errorf("it has schema %d, and this mpiport reads up to %d", e.Schema, schema)
		case e.Schema < 1 || e.Setup == nil || len(e.Setup.Stacks) < 2 || e.Goal == nil:
			return errors.New("it does not begin as a comparison does")
		}
		j.Setup = *e.Setup
	}
	if e.Goal != nil {
		j.Goal = *e.Goal
	}
	if run := e.Run; run != nil {
		stacks := len(j.Setup.Stacks)
		if round := len(j.Runs) / stacks; run.Round != round || run.Stack != (round+len(j.Runs))%stacks {
			return errors.New("this run is out of turn, so a line is missing or repeated")
		}
		j.Runs, j.spent = append(j.Runs, *run), j.spent+time.Duration(run.Seconds*float64(time.Second))
	}
	return nil
}

// readJournal reads a journal. Its errors are usage errors.
func readJournal(path string) (*Journal, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Errorf("%w; name the %s of a comparison, or last", err, journalName)
	}
	defer file.Close()
	return parse(path, file)
}

func parse(path string, r io.Reader) (*Journal, error) {
	j := &Journal{Path: path}
	lines := bufio.NewReaderSize(r, maxLineBytes)
	for number, last := 1, false; !last; number++ {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			err = fmt.Errorf("the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if last = errors.Is(err, io.EOF); last {
			if err = nil; !json.Valid(text) {
				break
			}
			j.unended = true
		}
		if err == nil && len(text) > 0 {
			var e entry
			if err = json.Unmarshal(text, &e); err == nil {
				err = j.apply(e)
			}
		}
		if err != nil {
			return nil, usage.Errorf("%s:%d: %w; name a %s as mpiport compare wrote it", path, number, err, journalName)
		}
		j.whole += int64(len(line))
	}
	if j.Setup.Stacks == nil {
		return nil, usage.Errorf("%s holds no comparison; name a %s as mpiport compare wrote it", path, journalName)
	}
	return j, nil
}

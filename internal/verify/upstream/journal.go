package upstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/result"
)

// journal holds the results of a run until it has finished, so that the same command can go on after an interruption.
// Its directory has the cases' logs too.
type journal struct {
	dir  string
	done map[string]record
	// void says that there was one, of another install, suite or node.
	void bool

	mutex sync.Mutex
	file  *os.File
}

// record is a line of a journal.
type record struct {
	Result
	Limit time.Duration `json:"limit_ns"`
}

const journalName = "journal.jsonl"

func openJournal(dir string, made inputs.Set) (*journal, error) {
	j := &journal{dir: dir, done: map[string]record{}}
	path := filepath.Join(dir, journalName)
	text, err := os.ReadFile(path)
	if err != nil || !isStamped(dir, made) {
		j.void, text = len(text) > 0, nil
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755), stamp(dir, made)); err != nil {
			return nil, err
		}
	}
	j.done = parseJournal(text)
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return nil, err
	}
	return j, nil
}

// parseJournal passes over a line that a kill has cut short.
func parseJournal(text []byte) map[string]record {
	done := map[string]record{}
	for line := range bytes.Lines(text) {
		var r record
		if json.Unmarshal(line, &r) == nil && (r.Verdict == result.Pass || r.Verdict == result.Fail || r.Verdict == result.Skip) {
			done[r.Name] = r
		}
	}
	return done
}

// find does not count a hang if the case has more time now.
func (j *journal) find(name string, limit time.Duration) (Result, bool) {
	r, found := j.done[name]
	return r.Result, found && (r.Failure != result.Hang || r.Limit >= limit)
}

func (j *journal) add(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	// The newline comes first, to end a line that was cut short.
	_, err = j.file.Write(append([]byte("\n"), line...))
	return err
}

// finish makes the next run start afresh. The logs stay until then.
func (j *journal) finish() error { return os.Remove(j.file.Name()) }

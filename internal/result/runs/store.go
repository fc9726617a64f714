package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
)

const (
	// Variable names another directory for the runs.
	Variable = "MPIPORT_RUNS"
	// None is the value of Variable under which no run is stored.
	None = "none"

	fileName = "run.json"

	// MaxLogBytes bounds a kept log, and maxFiles those of one cell.
	MaxLogBytes = 4 << 20
	maxFiles    = 64
)

// Store is the directory of the runs.
type Store struct {
	// Dir is empty where nothing is to be stored.
	Dir string
	// inHome makes the directory one that mpiport clean may remove.
	inHome bool
}

// StoreOf follows MPIPORT_RUNS.
func StoreOf(h home.Home) Store {
	dir := os.Getenv(Variable)
	if dir == None {
		return Store{}
	}
	return Store{cmp.Or(dir, h.Runs()), dir == ""}
}

// Save writes a run, whole or not at all. A run that grows may be saved again.
func (s Store) Save(r *Run) error {
	if s.Dir == "" {
		return nil
	}
	if err := s.open(r); err != nil {
		return err
	}
	return fsutil.WriteJSON(filepath.Join(r.dir, fileName), r)
}

func (s Store) open(r *Run) error {
	r.dir = filepath.Join(s.Dir, r.ID)
	if s.inHome {
		// Somebody else's directory of that name can be added to. It is never cleaned.
		if err := fsutil.Claim(s.Dir); err != nil && !usage.Is(err) {
			return err
		}
	}
	return nil
}

// IsStored reports whether the run has a directory.
func (r *Run) IsStored() bool { return r.dir != "" && fsutil.Exists(filepath.Join(r.dir, fileName)) }

// Keep adds a file to a cell of the run, as the cell's next run overwrites the original.
func (s Store) Keep(r *Run, c *Cell, name string, content []byte) error {
	if s.Dir == "" || len(c.Files) == maxFiles {
		return nil
	}
	if err := s.open(r); err != nil {
		return err
	}
	file := path.Join(fmt.Sprintf("%d-%s", slices.Index(r.Cells, c)+1, strings.NewReplacer("/", "-", "@", "-").Replace(c.Name())), name)
	if slices.Contains(c.Files, file) {
		return nil
	}
	c.Files = append(c.Files, file)
	return fsutil.WriteFile(filepath.Join(r.dir, file), content, 0o666)
}

// ReadLog reads a log. Of one past MaxLogBytes it keeps the start, which names the tools, and the end, which has the error.
func ReadLog(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readEnds(f)
}

func readEnds(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= MaxLogBytes {
		return io.ReadAll(io.LimitReader(f, MaxLogBytes))
	}
	const headBytes, roomForNote = MaxLogBytes / 8, 100
	head, tail := make([]byte, headBytes), make([]byte, MaxLogBytes-headBytes-roomForNote)
	_, headErr := f.ReadAt(head, 0)
	_, tailErr := f.ReadAt(tail, info.Size()-int64(len(tail)))
	// Whole lines only, so that no name is cut past recognition.
	head = head[:strings.LastIndexByte(string(head), '\n')+1]
	tail = tail[strings.IndexByte(string(tail), '\n')+1:]
	note := fmt.Appendf(nil, "[mpiport left out %d bytes here]\n", info.Size()-int64(len(head)+len(tail)))
	return slices.Concat(head, note, tail), errors.Join(headErr, tailErr)
}

// ReadFile reads one of a cell's Files. A run may come from anybody, so it cannot name what lies outside its directory.
func (r *Run) ReadFile(name string) ([]byte, error) {
	if r.dir == "" {
		return nil, errors.New("it is in the stored run's directory, and only the JSON was given")
	}
	f, err := os.OpenInRoot(r.dir, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readEnds(f)
}

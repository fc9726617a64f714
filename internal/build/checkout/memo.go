package checkout

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
)

// memo remembers files' sums by their inodes' states, as a stack is some hundred megabytes.
type memo struct {
	path       string
	known, now map[string]string
}

type storedMemo struct {
	Schema int               `json:"schema"`
	Sums   map[string]string `json:"sums"`
}

const memoSchema = 1

// settled is how long ago a file must have changed for a further change to show in its time, on any file system.
const settled = 3 * time.Second

func openMemo(path string) *memo {
	m := &memo{path: path, now: map[string]string{}}
	if stored, err := fsutil.ReadJSON[storedMemo](path); err == nil && stored.Schema == memoSchema {
		m.known = stored.Sums
	}
	return m
}

// of goes by the change time too, which cp -p and touch cannot set back.
func (m *memo) of(file string, info fs.FileInfo) (string, error) {
	stat := info.Sys().(*syscall.Stat_t)
	changed := time.Unix(stat.Ctim.Unix())
	state := fmt.Sprint(stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
	isSettled := time.Since(changed) > settled
	sum, known := m.known[state]
	if !known {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		sum = inputs.Digest(content)
	}
	if isSettled {
		m.now[state] = sum
	}
	return sum, nil
}

func (m *memo) save() error {
	if maps.Equal(m.known, m.now) {
		return nil
	}
	return fsutil.WriteJSON(m.path, storedMemo{memoSchema, m.now})
}

package bisect

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

// Step is what is known of one revision.
type Step struct {
	Revision
	Verdict  Verdict        `json:"verdict"`
	Runs     int            `json:"runs"`
	Failures int            `json:"failures"`
	Failure  result.Failure `json:"failure,omitempty"`
	// Reason says how it failed, or why it was skipped. Log has the whole of that.
	Reason string `json:"reason,omitempty"`
	Log    string `json:"log,omitempty"`
	Place
	// Built says that this run compiled it, and Resumed that an earlier run had tried it.
	Built   bool `json:"built"`
	Resumed bool `json:"resumed"`
}

// Place is where a revision is installed, and where it ran.
type Place struct {
	Prefix   string `json:"prefix"`
	Node     string `json:"node"`
	Emulated bool   `json:"emulated"`
}

// entry is a step, and the build that it is true of.
type entry struct {
	Step
	Key string `json:"key"`
	// Unbuildable marks a skip that trying again would not change.
	Unbuildable bool `json:"unbuildable"`
}

// ledger is all that a bisect keeps. The search is not in it: given the same verdicts, that takes the same way again.
type ledger struct {
	Schema  int      `json:"schema"`
	Entries []*entry `json:"entries"`
	path    string
}

const schema = 1

// readLedger starts anew where the file is missing or damaged.
func readLedger(dir string) (*ledger, error) {
	path := filepath.Join(dir, "bisect.json")
	l, err := fsutil.ReadJSON[ledger](path)
	if l.Schema > schema {
		return nil, usage.Errorf("%s has schema %d, from a newer mpiport; use that one, or remove the file", path, l.Schema)
	}
	if err != nil || slices.Contains(l.Entries, nil) {
		l.Entries = nil
	}
	for _, e := range l.Entries {
		e.Built, e.Resumed = false, true
	}
	return &ledger{Schema: schema, Entries: l.Entries, path: path}, nil
}

// entry is empty for a revision that is new, or would now be built differently.
func (l *ledger) entry(r Revision, key string) *entry {
	i := slices.IndexFunc(l.Entries, func(e *entry) bool { return e.ID == r.ID })
	if i < 0 {
		i, l.Entries = len(l.Entries), append(l.Entries, nil)
	}
	if l.Entries[i] == nil || l.Entries[i].Key != key {
		l.Entries[i] = &entry{Step: Step{Revision: r}, Key: key}
	}
	return l.Entries[i]
}

func (l *ledger) save() error { return fsutil.WriteJSON(l.path, l) }

// close drops the tests' verdicts, so that the same command tests again: the
// node may have been fixed. What did not build is kept if it did no harm.
func (l *ledger) close(keepUnbuildable bool) error {
	kept := *l
	kept.Entries = slices.DeleteFunc(slices.Clone(l.Entries), func(e *entry) bool { return !e.Unbuildable || !keepUnbuildable })
	if len(kept.Entries) == 0 {
		return os.RemoveAll(l.path)
	}
	return kept.save()
}

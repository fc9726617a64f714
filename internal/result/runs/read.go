package runs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

// MaxBytes leaves room for a matrix with the facts of thousands of nodes.
const MaxBytes = 256 << 20

const howToMake = "give a stored run, or what build, smoke, probe or matrix printed with --json, without its standard error"

// Read reads a stored run, or a command's JSON.
func Read(file string) (*Run, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var data []byte
	if info.Size() <= MaxBytes {
		if data, err = io.ReadAll(io.LimitReader(textfile.NewReader(f), MaxBytes+1)); err != nil {
			return nil, usage.Errorf("%s: %w", file, err)
		}
	}
	if info.Size() > MaxBytes || len(data) > MaxBytes {
		return nil, usage.Errorf("%s is larger than the limit of %d MiB for a run; %s", file, MaxBytes>>20, howToMake)
	}
	r, err := parse(file, data)
	if err != nil {
		return nil, err
	}
	if r.ID = cmp.Or(r.ID, file); r.Started.IsZero() {
		r.Started = info.ModTime().UTC()
	}
	if filepath.Base(file) == fileName {
		r.dir = filepath.Dir(file)
	}
	return r, nil
}

func parse(file string, data []byte) (*Run, error) {
	// A newer schema may differ in any way, so it is looked for before all else.
	var header struct {
		Schema int `json:"schema"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, withLineNumber(file, data, err)
	}
	if header.Schema > Schema {
		return nil, usage.Errorf("%s has schema %d, and this mpiport reads up to %d; use a newer mpiport", file, header.Schema, Schema)
	}
	r := &Run{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, withLineNumber(file, data, err)
	}
	if r.Cells == nil && r.Nodes == nil {
		return nil, usage.Errorf("%s has neither cells nor nodes; %s", file, howToMake)
	}
	for i, c := range r.Cells {
		if c == nil || c.Stack == "" {
			return nil, usage.Errorf("%s: cell %d names no stack; %s", file, i+1, howToMake)
		}
		if c.Outcome = cmp.Or(c.Outcome, outcomeOf(c.Verdict)); !slices.Contains(Outcomes, c.Outcome) {
			return nil, usage.Errorf("%s: cell %d ends as %q, which is no verdict; %s", file, i+1, c.Outcome, howToMake)
		}
		c.fillLists()
	}
	r.Schema, r.Command = Schema, append([]string{}, r.Command...)
	return r, nil
}

// fillLists gives the JSON of an older mpiport the lists that it lacks.
func (c *Cell) fillLists() {
	c.Known, c.Files, c.Nodes = append([]result.Known{}, c.Known...), append([]string{}, c.Files...), append([]facts.Node{}, c.Nodes...)
	empty := result.NewCell("", "", "", "")
	c.Checks, c.Features = append(empty.Checks, c.Checks...), append(empty.Features, c.Features...)
}

func withLineNumber(file string, data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = mismatch.Offset, errors.New(cmp.Or(strings.ReplaceAll(mismatch.Field, ".Cell", ""), "a run")+" cannot be a JSON "+mismatch.Value)
	}
	return usage.Errorf("%s:%d: %w; %s", file, 1+bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")), err, howToMake)
}

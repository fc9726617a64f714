package tomlfile

import (
	"fmt"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Pos is the place of a table or a key.
type Pos struct {
	File string
	Line int
	keys map[string]Pos
}

// Key is the place of one of the table's keys, or of the table if it lacks that key.
func (p Pos) Key(name string) Pos {
	if key, ok := p.keys[name]; ok {
		return key
	}
	return p
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf makes a usage error that begins with the place.
func (p Pos) Errorf(format string, args ...any) error {
	return usage.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

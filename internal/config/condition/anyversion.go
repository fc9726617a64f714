package condition

import "github.com/mpiport/mpiport/internal/config/version"

// ForAnyVersion is the condition less its version range, for a caller that does not know the version.
func (w When) ForAnyVersion() When {
	w.version = version.Range{}
	return w
}

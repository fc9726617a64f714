package condition

import "github.com/mpiport/mpiport/internal/config/version"

// AllowsVersion reports whether the condition could hold for a version, whatever else it asks.
func (w When) AllowsVersion(v version.Version) bool { return w.version.Contains(v) }

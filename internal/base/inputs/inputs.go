// Package inputs is the labelled lines that a build depends on. Labels let a miss say why it missed.
package inputs

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Set maps a label, such as "compiler" or "patch mpich/fix.patch", to its values.
type Set map[string][]string

// Hash is a key for the set.
func (s Set) Hash() string {
	h := sha256.New()
	for _, label := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(h, "%q %q\n", label, s[label])
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:16])
}

// Digest is a value that stands for data too long to keep.
func Digest(data []byte) string { return fmt.Sprintf("%s%x", digestMark, sha256.Sum256(data)) }

const digestMark = "sha256:"

// Changes words how s differs from before, one phrase a label.
func (s Set) Changes(before Set) []string {
	both := Set{}
	maps.Copy(both, before)
	maps.Copy(both, s)
	var changes []string
	for _, label := range slices.Sorted(maps.Keys(both)) {
		old, had := before[label]
		now, has := s[label]
		switch {
		case !had:
			changes = append(changes, label+" was added")
		case !has:
			changes = append(changes, label+" was removed")
		case !slices.Equal(old, now):
			changes = append(changes, label+" changed"+difference(old, now))
		}
	}
	return changes
}

func difference(old, now []string) string {
	var parts []string
	for _, side := range []struct {
		verb     string
		from, in []string
	}{{"without", old, now}, {"with", now, old}} {
		only := slices.DeleteFunc(slices.Clone(side.from), func(v string) bool {
			return slices.Contains(side.in, v) || strings.HasPrefix(v, digestMark)
		})
		if len(only) > 0 {
			parts = append(parts, side.verb+" "+strings.Join(only, " "))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (now " + strings.Join(parts, "; ") + ")"
}

// Package usage marks the errors that mean the call or an input file is wrong.
package usage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// These keep an error to a few lines: the valid names that are listed beside a suggestion, and without one.
const (
	maxListed      = 16
	maxListedAlone = 40
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf for an error that ends the command with exit status 2.
func Errorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Is reports whether err wraps an error made by Errorf.
func Is(err error) bool {
	return errors.As(err, new(usageError))
}

// Unknown words a wrong name, with the valid one that was likely meant, and the rest.
func Unknown(what, name string, valid []string) string {
	message := fmt.Sprintf("unknown %s %q", what, name)
	if len(valid) == 0 {
		return message + "; there are none to choose from"
	}
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	if meant, found := nearest(name, valid); found {
		message += fmt.Sprintf("; did you mean %q?", meant)
		if len(valid) == 1 || len(valid) > maxListed {
			return message
		}
	}
	list := strings.Join(valid[:min(len(valid), maxListedAlone)], ", ")
	if len(valid) > maxListedAlone {
		list += fmt.Sprintf(" and %d more", len(valid)-maxListedAlone)
	}
	return message + " (valid: " + list + ")"
}

// nearest finds the valid name of which name is a misspelling or a part.
func nearest(name string, valid []string) (meant string, found bool) {
	name = strings.ToLower(name)
	best := math.MaxInt
	for _, candidate := range valid {
		other := strings.ToLower(candidate)
		distance, length := levenshtein.ComputeDistance(name, other), max(len(name), len(other))
		misspelt := distance <= max(3, length/3) && 2*distance <= length
		// Two letters that changed places count as two edits, which is most of a short name.
		swapped := distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(other))))
		if distance < best && (misspelt || swapped || len(name) >= 3 && strings.Contains(other, name)) {
			meant, best = candidate, distance
		}
	}
	return meant, best < math.MaxInt
}

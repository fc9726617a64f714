// Package usage marks the errors that mean the call or an input file is wrong.
package usage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxListed keeps an error to a line or two.
const maxListed = 16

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

// Unknown words a wrong name, with the nearest valid one and the rest.
func Unknown(what, name string, valid []string) string {
	if len(valid) == 0 {
		return fmt.Sprintf("unknown %s %q; there are none to choose from", what, name)
	}
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	distance := func(to string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(to))
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	message := fmt.Sprintf("unknown %s %q; did you mean %q?", what, name, nearest)
	if len(valid) > 1 && len(valid) <= maxListed {
		message += " (valid: " + strings.Join(valid, ", ") + ")"
	}
	return message
}

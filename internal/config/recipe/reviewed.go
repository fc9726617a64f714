package recipe

import (
	"path"
	"slices"
)

// ReviewedAccess is a pair of accesses that the test barriers finds unordered, and that does no harm.
type ReviewedAccess struct {
	Rule
	// First and Second hold globs of the functions that make the earlier and the later access to the payload.
	First  []string `toml:"first"`
	Second []string `toml:"second"`
}

// Covers takes the names of each access's function, and of those that it is inlined into.
func (r ReviewedAccess) Covers(first, second []string) bool {
	return slices.ContainsFunc(first, func(name string) bool { return matchesAny(r.First, name) }) &&
		slices.ContainsFunc(second, func(name string) bool { return matchesAny(r.Second, name) })
}

func (r *Recipe) finishReviewed() error {
	var errs []error
	for _, entry := range r.Reviewed {
		errs = append(errs, requireList(entry.Pos, "first", entry.First), requireList(entry.Pos, "second", entry.Second), entry.validate(r.OptionNames()))
		for _, glob := range slices.Concat(entry.First, entry.Second) {
			if _, err := path.Match(glob, ""); err != nil {
				errs = append(errs, entry.Pos.Errorf("%q is no glob; close its bracket", glob))
			}
		}
	}
	return firstError(errs...)
}

package version

import (
	"fmt"
	"slices"
	"strings"
)

// Range is comparisons joined by commas, such as ">=4.0, <5", or several of those joined by "or".
// The zero value contains every version.
type Range struct {
	text string
	// bounds has a list for each alternative. Its name enters the matrix digest.
	bounds [][]bound
}

type bound struct {
	version Version
	// accepts lists the results of Compare that satisfy the bound.
	accepts []int
}

var operators = map[string][]int{
	"": {0}, "=": {0}, "==": {0}, "!=": {-1, 1},
	"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1},
}

// ParseRange reads a range. A bare version means that version alone.
func ParseRange(text string) (Range, error) {
	r := Range{text: strings.TrimSpace(text)}
	for alternative := range strings.SplitSeq(text, " or ") {
		var bounds []bound
		for clause := range strings.SplitSeq(alternative, ",") {
			clause = strings.TrimSpace(clause)
			name := strings.TrimLeft(clause, "<>=!")
			accepts, known := operators[clause[:len(clause)-len(name)]]
			v, err := Parse(name)
			if err != nil || !known {
				return Range{}, fmt.Errorf(`%q is not a version range; write one such as "4.1.4", "<2.3a" or ">=4.0, <5"`, text)
			}
			bounds = append(bounds, bound{v, accepts})
		}
		r.bounds = append(r.bounds, bounds)
	}
	return r, nil
}

// Contains reports whether v meets every comparison of one alternative.
func (r Range) Contains(v Version) bool {
	excludes := func(b bound) bool { return !slices.Contains(b.accepts, Compare(v, b.version)) }
	return r.IsZero() || slices.ContainsFunc(r.bounds, func(bounds []bound) bool { return !slices.ContainsFunc(bounds, excludes) })
}

func (r Range) String() string { return r.text }

// IsZero reports whether r sets no bound.
func (r Range) IsZero() bool { return len(r.bounds) == 0 }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRange(string(text))
	return err
}

package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/version"
)

// origin is the software that wrote a log.
type origin struct {
	stack string
	// version is exact. like is only one whose messages are the same.
	version, like version.Version
	libraries     []string
}

var versionAtEnd = regexp.MustCompile(`(\d+(?:\.\d+)+(?:(?:a|b|rc)\d*)?)[\w.-]*$`)

// origin goes by the clues, unless the caller knows better.
func (l *Log) origin(known Known) origin {
	type tally struct {
		origin
		clues int
	}
	var tallies []*tally
	for _, clue := range l.rules.clues {
		for _, term := range clue.says {
			s := l.seen[term]
			if s == nil {
				continue
			}
			if len(tallies) == 0 || tallies[len(tallies)-1].stack != clue.stack {
				tallies = append(tallies, &tally{origin: origin{stack: clue.stack}})
			}
			t := tallies[len(tallies)-1]
			t.clues++
			if t.like.IsZero() {
				t.like = clue.Like
			}
			if m := versionAtEnd.FindStringSubmatch(s.words); m != nil && t.version.IsZero() && strings.HasSuffix(l.rules.terms[term].phrase.Text, "{version}") {
				t.version, _ = version.Parse(m[1]) // what is no version stays unknown
			}
		}
	}
	var libraries []string
	best := &tally{}
	for _, t := range tallies {
		stack := l.rules.stacks[t.stack]
		if i := slices.IndexFunc(tallies, func(base *tally) bool { return base.stack == stack.BasedOn }); i >= 0 {
			t.clues += tallies[i].clues
		}
	}
	for _, t := range tallies {
		switch {
		case l.rules.stacks[t.stack].Library:
			libraries = append(libraries, t.stack)
		case known.Stack == t.stack, known.Stack == "" && t.clues > best.clues:
			best = t
		}
	}
	o := best.origin
	o.stack, o.libraries = cmp.Or(known.Stack, o.stack), libraries
	if !known.Version.IsZero() {
		o.version = known.Version
	}
	return o
}

// nearest is the version to choose by, which may be none.
func (o origin) nearest() version.Version {
	if o.version.IsZero() {
		return o.like
	}
	return o.version
}

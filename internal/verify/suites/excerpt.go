package suites

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// excerpt keeps the useful lines of a job's output: the first and the last that differ in more than numbers.
type excerpt struct {
	head, tail []string
	cut        bool
}

// Parse makes an excerpt the parser of a user's program, whose every line is progress.
func (e *excerpt) Parse(line string) (progress, decided bool) {
	e.add(line)
	return true, false
}

func (e *excerpt) add(line string) {
	const headLines, tailLines = 8, 4
	line = strings.TrimSpace(printable.Line(line))
	shape := withoutDigits(line)
	alike := func(kept string) bool { return withoutDigits(kept) == shape }
	switch {
	case !launch.HasWords(line) || slices.ContainsFunc(e.head, alike) || slices.ContainsFunc(e.tail, alike):
	case len(e.head) < headLines:
		e.head = append(e.head, line)
	case len(e.tail) < tailLines:
		e.tail = append(e.tail, line)
	default:
		e.tail, e.cut = append(e.tail[1:], line), true
	}
}

func (e *excerpt) lines() []string {
	if e.cut {
		return slices.Concat(e.head, []string{"..."}, e.tail)
	}
	return slices.Concat(e.head, e.tail)
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// judge leaves the verdict to the exit status.
func (*excerpt) judge(*Case) {}

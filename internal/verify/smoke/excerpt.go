package smoke

import (
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/printable"
)

// excerpt keeps the telling lines of a job's output: the first and the last that differ in more than numbers.
type excerpt struct {
	head, tail []string
	cut        bool
}

// hear makes an excerpt the listener of a user's program, whose every line is progress.
func (e *excerpt) hear(line string) (progress, decided bool) {
	e.add(line)
	return true, false
}

func (e *excerpt) add(line string) {
	const headLines, tailLines = 8, 4
	line = strings.TrimSpace(printable.Line(line))
	shape := withoutDigits(line)
	alike := func(kept string) bool { return withoutDigits(kept) == shape }
	switch {
	case !hasWords(line) || slices.ContainsFunc(e.head, alike) || slices.ContainsFunc(e.tail, alike):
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

// hasWords tells a message from a blank line or a rule of dashes.
func hasWords(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// shellLine words a command so that a shell would read it back.
func shellLine(env, args []string) string {
	var words []string
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		words = append(words, name+"="+shellescape.Quote(value))
	}
	return strings.Join(append(words, shellescape.QuoteCommand(args)), " ")
}

package diagnose

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/mpiport/mpiport/internal/base/printable"
)

// occurrences sums up the matches of one phrase or pattern.
type occurrences struct {
	count    int
	first    place
	last     int64
	evidence string
	// words are just those that matched, kept for a clue's version.
	words string
}

// occurrencesByTerm is keyed by the index of a term.
type occurrencesByTerm map[int]*occurrences

func (s occurrencesByTerm) take(from occurrencesByTerm) {
	for term, more := range from {
		if known := s[term]; known != nil {
			known.count, known.last = known.count+more.count, more.last
		} else {
			s[term] = more
		}
	}
	clear(from)
}

// quote gives the lines that a match touches as one printable line, less the far ends of a huge one.
func quote(text []byte, start, end int) string {
	const before, after = 200, 400
	from := max(start-before, 0)
	cut := ""
	if at := bytes.LastIndexAny(text[from:start], "\r\n"); at >= 0 {
		from += at + 1
	} else if from > 0 {
		from, cut = start-before/4, "..."
	}
	to := min(end+after, len(text))
	if at := bytes.IndexAny(text[end:to], "\r\n"); at >= 0 {
		to = end + at
	}
	lines := strings.FieldsFunc(string(text[from:to]), func(r rune) bool { return r == '\n' || r == '\r' })
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return cut + safe(strings.Join(lines, " "))
}

// safe also drops what is not UTF-8, and the marks that reorder text.
func safe(text string) string {
	return printable.Line(strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || r == 0x7f || unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, text))
}

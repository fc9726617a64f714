package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

const remake = "make the patch again from this version's source, or narrow its Versions: line"

type hunk struct {
	*gitdiff.TextFragment
	// number counts within the target file; line is in the patch file.
	number, line  int
	before, after []string
}

func newHunk(fragment *gitdiff.TextFragment, number, line int) hunk {
	h := hunk{TextFragment: fragment, number: number, line: line}
	for _, l := range fragment.Lines {
		if l.Old() {
			h.before = append(h.before, l.Line)
		}
		if l.New() {
			h.after = append(h.after, l.Line)
		}
	}
	return h
}

// start is the index of the first line that the hunk covers, going by its header.
func (h hunk) start() int {
	if h.OldLines == 0 { // the header then names the line before
		return int(h.OldPosition)
	}
	return int(h.OldPosition) - 1
}

// fits reports whether want stands at the index. Context on one side only
// means that the other side is an end of the file.
func (h hunk) fits(lines, want []string, at int, equal func(a, b string) bool) bool {
	end := at + len(want)
	switch {
	case at < 0 || end > len(lines):
		return false
	case h.LeadingContext > 0 && h.TrailingContext == 0 && end != len(lines):
		return false
	case h.TrailingContext > 0 && h.LeadingContext == 0 && h.OldPosition <= 1 && at != 0:
		return false
	}
	return slices.EqualFunc(lines[at:end], want, equal)
}

// search returns the first few indexes, from floor on, at which want fits.
func (h hunk) search(lines, want []string, floor int, equal func(a, b string) bool) []int {
	var found []int
	for at := floor; at < len(lines) && len(want) > 0 && len(found) < 2; at++ {
		if h.fits(lines, want, at, equal) {
			found = append(found, at)
		}
	}
	return found
}

func exactly(a, b string) bool { return a == b }

func ignoringSpace(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// locate places the hunk where it is expected, or else at its only match.
func (h hunk) locate(lines []string, expected, floor int) (int, error) {
	if expected >= floor && h.fits(lines, h.before, expected, exactly) {
		return expected, nil
	}
	found := h.search(lines, h.before, floor, exactly)
	// Where the result stands at the very spot, a match elsewhere is a look-alike.
	applied := len(h.after) > 0 && h.LeadingContext+h.TrailingContext > 0 && h.fits(lines, h.after, expected, exactly)
	switch {
	case applied, len(found) == 0 && len(h.search(lines, h.after, floor, exactly)) > 0:
		return 0, fmt.Errorf("it looks already applied; %s", drop)
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fmt.Errorf("it is ambiguous, as it fits at line %d and at line %d but not at line %d; give it more context (diff -U10)",
			found[0]+1, found[1]+1, expected+1)
	case len(h.search(lines, h.before, 0, exactly)) > 0:
		return 0, fmt.Errorf("it overlaps or comes before the previous hunk; %s", remake)
	case len(h.search(lines, h.before, floor, ignoringSpace)) > 0:
		return 0, fmt.Errorf("its lines differ from the file's in white space only (did an editor change tabs or line ends?); %s", remake)
	}
	return 0, fmt.Errorf("%s; %s", h.mismatch(lines, expected), remake)
}

// mismatch words the first difference at the expected place.
func (h hunk) mismatch(lines []string, at int) string {
	at = max(at, 0)
	for i, want := range h.before {
		if at+i >= len(lines) {
			break
		}
		if have := lines[at+i]; have != want {
			return fmt.Sprintf("its lines are not in the file: line %d is %.100q, not %.100q",
				at+i+1, strings.TrimSuffix(have, "\n"), strings.TrimSuffix(want, "\n"))
		}
	}
	if at+len(h.before) > len(lines) {
		return fmt.Sprintf("its lines are not in the file, which ends at line %d", len(lines))
	}
	return "it has context on one side only, so it belongs at an end of the file, and does not fit there"
}

// applyHunks returns the patched text, or the hunk that failed and why.
// Lines match whatever their line ends, and added ones end like their neighbours.
func applyHunks(content []byte, hunks []hunk) ([]byte, hunk, error) {
	raw := slices.Collect(strings.Lines(string(content)))
	lines := plainLines(content)
	var out []string
	next, offset := 0, 0
	for _, h := range hunks {
		at, err := h.locate(lines, h.start()+offset, next)
		if err != nil {
			return nil, h, err
		}
		out = append(out, raw[next:at]...)
		next, offset = at, at-h.start()
		for _, line := range h.Lines {
			switch line.Op {
			case gitdiff.OpAdd:
				out = append(out, strings.Replace(line.Line, "\n", lineEnd(raw, next), 1))
			case gitdiff.OpContext:
				out = append(out, raw[next])
				next++
			case gitdiff.OpDelete:
				next++
			}
		}
	}
	out = append(out, raw[next:]...)
	// A hunk may meet a line that lacks its newline away from the file's end.
	for i := range len(out) - 1 {
		if !strings.HasSuffix(out[i], "\n") {
			out[i] += lineEnd(raw, len(raw))
		}
	}
	return []byte(strings.Join(out, "")), hunk{}, nil
}

// lineEnd returns the end of the nearest whole line before the index.
func lineEnd(raw []string, before int) string {
	for i := min(max(before, 1), len(raw)) - 1; i >= 0; i-- {
		if strings.HasSuffix(raw[i], "\r\n") {
			return "\r\n"
		}
		if strings.HasSuffix(raw[i], "\n") {
			break
		}
	}
	return "\n"
}

package patch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/mpiport/mpiport/internal/base/textfile"
)

// Edit is a file before and after a change.
type Edit struct{ Old, New Change }

// Diff words edits as a patch's diff, with the least context that leaves each hunk only one place.
func Diff(edits map[string]Edit) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		if edit := edits[name]; !Same(edit.Old, edit.New) {
			edit.write(&text, name)
		}
	}
	return text.String()
}

// Same reports whether no patch could tell two files apart. A byte order mark is an editor's doing.
func Same(a, b Change) bool {
	if a.Deleted || b.Deleted {
		return a.Deleted == b.Deleted
	}
	return gitMode(a) == gitMode(b) && (bytes.Equal(a.Content, b.Content) || slices.Equal(plainLines(textfile.Decode(a.Content)), plainLines(textfile.Decode(b.Content))))
}

// plainLines splits a file into lines that end as a patch's do.
func plainLines(content []byte) []string {
	lines := slices.Collect(strings.Lines(string(content)))
	for i, line := range lines {
		if text, whole := strings.CutSuffix(line, "\r\n"); whole {
			lines[i] = strings.TrimRight(text, "\r") + "\n"
		}
	}
	return lines
}

func gitMode(c Change) string {
	if c.Mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

func (e Edit) write(text *strings.Builder, name string) {
	from, to := quoted("a/"+name), quoted("b/"+name)
	fmt.Fprintf(text, "%s%s %s\n", gitHeader, from, to)
	switch {
	case e.Old.Deleted:
		from = "/dev/null"
		fmt.Fprintf(text, "new file mode %s\n", gitMode(e.New))
	case e.New.Deleted:
		to = "/dev/null"
		fmt.Fprintf(text, "deleted file mode %s\n", gitMode(e.Old))
	case gitMode(e.Old) != gitMode(e.New):
		fmt.Fprintf(text, "old mode %s\nnew mode %s\n", gitMode(e.Old), gitMode(e.New))
	}
	content := textfile.EncodeLike(e.Old.Content, textfile.Decode(e.New.Content))
	before, after := plainLines(e.Old.Content), plainLines(content)
	groups := group(before, lcs.DiffLines(before, after))
	if len(groups) > 0 {
		fmt.Fprintf(text, "--- %s\n+++ %s\n", from, to)
	}
	for _, g := range groups {
		g.write(text, before, after)
	}
}

// quoted spells a name as git does where it holds more than plain characters.
func quoted(name string) string {
	var text strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&text, `\%03o`, b)
		} else {
			text.WriteByte(b)
		}
	}
	if text.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + text.String() + `"`
}

// span is the changes of one hunk, and the old lines that it covers with its context.
type span struct {
	changes    []lcs.Diff
	start, end int
}

// group joins the changes whose contexts would overlap.
func group(lines []string, changes []lcs.Diff) (spans []span) {
	for _, change := range changes {
		s := surround(lines, []lcs.Diff{change})
		for last := len(spans) - 1; last >= 0 && spans[last].end > s.start; last-- {
			s, spans = surround(lines, slices.Concat(spans[last].changes, s.changes)), spans[:last]
		}
		spans = append(spans, s)
	}
	return spans
}

// surround gives as much context on each side, and a line at least, as other tools take less for an end of the file.
func surround(lines []string, changes []lcs.Diff) span {
	with := func(context int) span {
		return span{changes, max(changes[0].Start-context, 0), min(changes[len(changes)-1].End+context, len(lines))}
	}
	return with(1 + sort.Search(len(lines), func(less int) bool { return with(less + 1).isUnique(lines) }))
}

func (s span) isUnique(lines []string) bool {
	own := lines[s.start:s.end]
	for at := range len(lines) - len(own) + 1 {
		if at != s.start && slices.Equal(lines[at:at+len(own)], own) {
			return false
		}
	}
	return true
}

func (s span) write(text *strings.Builder, before, after []string) {
	first, last := s.changes[0], s.changes[len(s.changes)-1]
	fmt.Fprintf(text, "@@ -%s +%s @@\n", lineRange(s.start, s.end), lineRange(first.ReplStart-(first.Start-s.start), last.ReplEnd+(s.end-last.End)))
	mark := func(op string, lines []string) {
		for _, line := range lines {
			if text.WriteString(op + line); !strings.HasSuffix(line, "\n") {
				text.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	at := s.start
	for _, change := range s.changes {
		mark(" ", before[at:change.Start])
		mark("-", before[change.Start:change.End])
		mark("+", after[change.ReplStart:change.ReplEnd])
		at = change.End
	}
	mark(" ", before[at:s.end])
}

func lineRange(start, end int) string {
	if start == end {
		return fmt.Sprintf("%d,0", start)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

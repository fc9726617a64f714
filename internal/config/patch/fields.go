package patch

import (
	"slices"
	"strings"
)

// Fields are values for a header. An empty one leaves its field as it is.
type Fields struct{ Why, Versions, Upstream string }

const headerWidth = 100

// Rewrite sets the fields in a header, and keeps the rest of it. The result ends in a blank line.
func (f Fields) Rewrite(header string) string {
	lines := strings.Split(strings.TrimRight(header, "\n"), "\n")
	if strings.TrimSpace(header) == "" {
		lines = nil
	}
	next := 0 // where a field goes that the header lacks
	if end := mailHeaders(lines); end > 0 {
		lines = f.renewSubject(lines)
		if end = mailHeaders(lines); end == len(lines) {
			lines = append(lines, "")
		}
		next = end + 1
	}
	for i, value := range []string{f.Why, f.Versions, f.Upstream} {
		words := strings.FieldsFunc(value, blank)
		start, end := findField(lines, keys[i])
		if start == end {
			start, end = next, next
		}
		if next = end; len(words) > 0 {
			folded := fold(keys[i]+":", words)
			lines, next = slices.Replace(lines, start, end, folded...), start+len(folded)
		}
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n\n"
}

// renewSubject lets a subject that was made from the old reason follow the new one.
func (f Fields) renewSubject(lines []string) []string {
	var old Patch
	start, end := findField(lines, "Subject")
	if old.parseHeader(lines) != nil || strings.TrimSpace(f.Why) == "" || !slices.Equal(lines[start:end], subjectOf(old.Why)) {
		return lines
	}
	return slices.Replace(lines, start, end, subjectOf(f.Why)...)
}

func findField(lines []string, key string) (start, end int) {
	start = slices.IndexFunc(lines, func(line string) bool {
		match := fieldLine.FindStringSubmatch(line)
		return match != nil && strings.EqualFold(match[1], key)
	})
	if start < 0 {
		return 0, 0
	}
	end = start + 1
	for end < len(lines) && continues(lines[end]) {
		end++
	}
	return start, end
}

func fold(key string, words []string) []string {
	lines := []string{key}
	for i, word := range words {
		if i > 0 && len(lines[len(lines)-1])+len(word) >= headerWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + word
	}
	return lines
}

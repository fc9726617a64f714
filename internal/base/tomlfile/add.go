package tomlfile

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// AddTable returns a file with one more [[list]] after the last, or else at the end. Every byte that was there stays.
// lines are the table's keys.
func AddTable(file string, data []byte, list string, lines []string) ([]byte, error) {
	before, err := Parse(file, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	text := string(textfile.Decode(data))
	newline := "\n"
	if first := lineEnd.FindString(text); first != "" {
		newline = first
	}
	table := strings.Join(append([]string{"[[" + list + "]]"}, lines...), newline) + newline
	// What looks like a header may lie in a string. So a place counts only if the file then says all that it did, and the table.
	for _, at := range []int{endOfList(text, list), len(text)} {
		head := text[:at]
		if head != "" {
			if !strings.HasSuffix(head, "\n") && !strings.HasSuffix(head, "\r") {
				head += newline
			}
			head += newline
		}
		edited := textfile.EncodeLike(data, []byte(head+table+text[at:]))
		if after, err := Parse(file, bytes.NewReader(edited)); err == nil && after.grewBy(list, before) {
			return edited, nil
		}
	}
	return nil, usage.Errorf("%s has no place for another [[%s]], so it is left as it is; add this to its list yourself: %s", file, list, strings.Join(lines, ", "))
}

var (
	header   = regexp.MustCompile(`^\s*\[\[?\s*["']?([\w-]+)[\w\s."'-]*\]\]?\s*(#.*)?$`)
	eachLine = regexp.MustCompile(`([^\r\n]*)(?:\r\n|\r|\n|$)`)
)

// endOfList is the offset after the last table of a list, and before the comments that lead to the next table.
func endOfList(text, list string) int {
	end, inside := len(text), false
	for _, at := range eachLine.FindAllStringSubmatchIndex(text, -1) {
		line := strings.TrimSpace(text[at[2]:at[3]])
		if name := header.FindStringSubmatch(line); name != nil {
			inside = name[1] == list
		}
		// A comment right under a key belongs to it.
		if inside && line != "" && (!strings.HasPrefix(line, "#") || end == at[0]) {
			end = at[1]
		}
	}
	return end
}

func (d *Document) grewBy(list string, before *Document) bool {
	now, _ := d.table[list].([]map[string]any)
	was, _ := before.table[list].([]map[string]any)
	if len(now) != len(was)+1 || !slices.EqualFunc(now[:len(was)], was, func(a, b map[string]any) bool { return reflect.DeepEqual(a, b) }) {
		return false
	}
	for key, value := range before.table {
		if key != list && !reflect.DeepEqual(value, d.table[key]) {
			return false
		}
	}
	return true
}

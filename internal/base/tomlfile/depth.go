package tomlfile

import (
	"bytes"
	"regexp"
)

// maxDepth bounds brackets and the parts of a dotted key, as the parser's time grows with their square.
const maxDepth = 64

var textOrComment = regexp.MustCompile(`(?s)"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#[^\n]*`)

// tooDeep returns the line where nesting passes maxDepth, or 0. It needs no valid syntax.
func tooDeep(data []byte) int {
	newline := []byte("\n")
	structure := textOrComment.ReplaceAllFunc(data, func(text []byte) []byte { return bytes.Repeat(newline, bytes.Count(text, newline)) })
	line, brackets, dots := 1, 0, 0
	for _, b := range structure {
		switch b {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets--
		case '.':
			dots++
		case ',':
			dots = 0
		case '\n':
			line, dots = line+1, 0
		}
		if brackets+dots > maxDepth {
			return line
		}
	}
	return 0
}

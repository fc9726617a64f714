// Package printable keeps a program's output from acting on the terminal or flooding it.
package printable

import (
	"regexp"
	"strings"
	"unicode"
)

const maxBytes = 400

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// Line drops colours, blanks other control characters and cuts a long line.
func Line(line string) string {
	if line = colour.ReplaceAllString(line, ""); len(line) > maxBytes {
		line = line[:maxBytes] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

// Lines is Line for each of several.
func Lines(lines []string) []string {
	printable := make([]string, len(lines))
	for i, line := range lines {
		printable[i] = Line(line)
	}
	return printable
}

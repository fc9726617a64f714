package rule

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// Pattern is a regular expression, which is tried on one line at a time.
type Pattern struct {
	re *regexp.Regexp
	// literal is in every match, so that most lines never reach re.
	literal []byte
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	re, err := regexp.Compile(string(text))
	if err != nil {
		return err
	}
	if re.MatchString("") {
		return fmt.Errorf("%q would match every line; give words of the message", text)
	}
	*p = newPattern(re)
	return nil
}

func newPattern(re *regexp.Regexp) Pattern {
	tree, _ := syntax.Parse(re.String(), syntax.Perl) // it has compiled
	return Pattern{re, []byte(requiredLiteral(tree))}
}

func requiredLiteral(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return string(tree.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if literal := requiredLiteral(sub); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// IsZero reports whether no pattern was given.
func (p Pattern) IsZero() bool { return p.re == nil }

// Matches tries a line with its prefix, which is so many bytes long, and without.
func (p Pattern) Matches(line []byte, prefix int) bool {
	return bytes.Contains(line, p.literal) && (p.re.Match(line) || prefix > 0 && p.re.Match(line[prefix:]))
}

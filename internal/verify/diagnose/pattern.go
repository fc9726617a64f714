package diagnose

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

// tryPatterns takes the line that ends the text, with its prefix and without.
func (l *Log) tryPatterns(start, prefix int) {
	line := l.text[start:]
	for _, watch := range l.rules.patterns {
		p := l.rules.watches[watch].sign.Pattern
		if !bytes.Contains(line, p.literal) || !p.re.Match(line) && (prefix == 0 || !p.re.Match(line[prefix:])) {
			continue
		}
		s := l.seen[watch]
		if s == nil {
			s = &sighting{first: l.placeOf(start), evidence: safe(string(line[prefix:min(len(line), prefix+marginBytes)]))}
			l.seen[watch] = s
		}
		s.count++
		s.last = l.dropped.offset + int64(start)
	}
}

// Package diagnose names the failures in configure, compile and run logs, by the rules in rules/.
package diagnose

import (
	"sync"

	"github.com/mpiport/mpiport/internal/config/rule"
)

// Rules are a rule set made ready for searching. The automaton is built when the first log is read.
type Rules struct {
	stacks map[string]*rule.Stack
	signs  []*watchedSign
	clues  []watchedClue
	// watches are all the phrases and patterns, and patterns lists which are the latter.
	watches  []watch
	patterns []int

	compile   sync.Once
	automaton *automaton
}

// role is what a match of a watch is for.
type role int

const (
	counted role = iota
	// presence only asks whether the words are there, so one match is enough.
	presence
	veto
	trialMark
)

type watch struct {
	phrase *rule.Phrase
	// anchor is the part of the phrase that the automaton looks for.
	anchor int
	role   role
	// sign is nil for a stack's clue.
	sign *rule.Sign
	// vetoed is set if the sign has not_near.
	vetoed bool
}

// watchedSign is a sign with the indexes of its watches.
type watchedSign struct {
	rule.BoundSign
	says, needs, unless, unlessLater []int
}

type watchedClue struct {
	rule.Clue
	stack string
	says  []int
}

// Compile prepares a set for searching logs.
func Compile(set *rule.Set) *Rules {
	r := &Rules{stacks: set.Stacks}
	r.watch(nil, trialMark, mustPhrase(trialPhrase))
	for _, name := range set.StackNames() {
		for _, clue := range set.Stacks[name].Clues {
			r.clues = append(r.clues, watchedClue{clue, name, r.watch(nil, presence, clue.Says...)})
		}
	}
	for _, sign := range set.Signs {
		if !sign.Rule.Off {
			r.addSign(sign)
		}
	}
	return r
}

func (r *Rules) addSign(bound rule.BoundSign) {
	w, s := &watchedSign{BoundSign: bound}, bound.Sign
	r.signs = append(r.signs, w)
	w.says = r.watch(s, counted, s.Says...)
	for _, i := range w.says {
		r.watches[i].vetoed = len(s.NotNear) > 0
	}
	w.needs, w.unless = r.watch(nil, presence, s.Needs...), r.watch(nil, presence, s.Unless...)
	w.unlessLater = r.watch(nil, counted, s.UnlessLater...)
	r.watch(s, veto, s.NotNear...)
	if !s.Pattern.IsZero() {
		w.says, r.patterns = append(w.says, len(r.watches)), append(r.patterns, len(r.watches))
		r.watches = append(r.watches, watch{sign: s})
	}
}

func (r *Rules) watch(sign *rule.Sign, role role, phrases ...rule.Phrase) (indexes []int) {
	for i := range phrases {
		indexes = append(indexes, len(r.watches))
		r.watches = append(r.watches, watch{phrase: &phrases[i], anchor: phrases[i].Anchor, role: role, sign: sign})
	}
	return indexes
}

func mustPhrase(text string) (p rule.Phrase) {
	if err := p.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return p
}

package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

var validID = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]*$`)

// Rules are all the rules, validated. The automaton is built when the first log is read.
type Rules struct {
	file
	signs []*watchedSign
	clues []watchedClue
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
	phrase *Phrase
	role   role
	// sign is nil for a stack's clue.
	sign *Sign
	// vetoed is set if the sign has not_near.
	vetoed bool
}

// watchedSign is a sign with the indexes of its watches.
type watchedSign struct {
	*Sign
	id                               string
	rule                             *Rule
	says, needs, unless, unlessLater []int
}

type watchedClue struct {
	*Clue
	stack string
	says  []int
}

// Load lays each document over those before it, and adds the recipes' symptoms.
func Load(docs []*tomlfile.Document, recipes []*recipe.Recipe) (*Rules, error) {
	r := &Rules{file: file{Rules: map[string]*Rule{}, Stacks: map[string]*Stack{}}}
	for _, doc := range docs {
		if err := r.decode(doc); err != nil {
			return nil, err
		}
	}
	for _, recipe := range recipes {
		if r.Stacks[recipe.Name] == nil {
			r.Stacks[recipe.Name] = &Stack{}
		}
	}
	r.watch(nil, trialMark, mustPhrase(trialPhrase))
	stacks := r.StackNames()
	for _, name := range stacks {
		stack := r.Stacks[name]
		if err := checkChoices(stack.Pos, "based_on", stacks, stack.BasedOn); err != nil {
			return nil, err
		}
		for i := range stack.Clues {
			clue := &stack.Clues[i]
			if len(clue.Says) == 0 {
				return nil, clue.Pos.Errorf(`this clue looks for nothing; add says = ["words that only this stack prints"]`)
			}
			r.clues = append(r.clues, watchedClue{clue, name, r.watch(nil, presence, clue.Says...)})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.Rules)) {
		rule := r.Rules[id]
		if err := rule.validate(id, stacks); err != nil {
			return nil, err
		}
		for i := range rule.Signs {
			r.addSign(id, rule, &rule.Signs[i])
		}
	}
	for _, recipe := range recipes {
		r.addSymptoms(recipe)
	}
	return r, r.checkOff()
}

func (r *Rules) decode(doc *tomlfile.Document) error {
	var alone file
	if err := doc.Decode(&alone); err != nil {
		return err
	}
	for id, rule := range alone.Rules {
		if rule.Replace {
			delete(r.Rules, id)
		}
	}
	return doc.Decode(&r.file)
}

// checkOff catches a misspelt id, which would turn nothing off.
func (r *Rules) checkOff() error {
	var ids []string
	for _, sign := range r.signs {
		ids = append(ids, sign.id)
	}
	for _, id := range slices.Sorted(maps.Keys(r.Rules)) {
		if err := checkChoices(r.Rules[id].Pos, "rule", ids, id); err != nil {
			return err
		}
	}
	return nil
}

// addSymptoms makes a sign of each [[symptom]].
func (r *Rules) addSymptoms(recipe *recipe.Recipe) {
	for _, s := range recipe.Symptoms {
		rule := r.Rules[s.ID]
		if rule == nil {
			rule = &Rule{}
		}
		r.addSign(s.ID, rule, &Sign{
			Words:   Words{s.Severity, s.Why, s.Confirm, s.Remedy},
			Pattern: newPattern(regexp.MustCompile(s.Pattern.String())),
			Stack:   []string{recipe.Name}, When: s.When, EvenIfPassed: true, symptom: true,
		})
	}
}

func (r *Rules) addSign(id string, rule *Rule, s *Sign) {
	w := &watchedSign{Sign: s, id: id, rule: rule}
	r.signs = append(r.signs, w)
	if rule.Off {
		return
	}
	w.says = r.watch(s, counted, s.Says...)
	for _, i := range w.says {
		r.watches[i].vetoed = len(s.NotNear) > 0
	}
	w.needs, w.unless = r.watch(nil, presence, s.Needs...), r.watch(nil, presence, s.Unless...)
	w.unlessLater = r.watch(nil, counted, s.UnlessLater...)
	r.watch(s, veto, s.NotNear...)
	if s.Pattern.re != nil {
		w.says, r.patterns = append(w.says, len(r.watches)), append(r.patterns, len(r.watches))
		r.watches = append(r.watches, watch{sign: s})
	}
}

func (r *Rules) watch(sign *Sign, role role, phrases ...Phrase) (indexes []int) {
	for i := range phrases {
		indexes = append(indexes, len(r.watches))
		r.watches = append(r.watches, watch{phrase: &phrases[i], role: role, sign: sign})
	}
	return indexes
}

func mustPhrase(text string) (p Phrase) {
	if err := p.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return p
}

// StackNames lists the stacks and libraries that rules may name.
func (r *Rules) StackNames() []string { return slices.Sorted(maps.Keys(r.Stacks)) }

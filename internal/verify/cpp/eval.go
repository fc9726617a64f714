package cpp

import (
	"slices"
	"strconv"
	"strings"
)

// Truth is ordered, so that min is "and" and max is "or".
type Truth int

// The truths.
const (
	No Truth = iota
	Maybe
	Yes
)

// Not is the opposite.
func (t Truth) Not() Truth { return Yes - t }

// Macro is what is known of a name.
type Macro struct {
	Defined Truth
	// Body is what a macro that is surely defined stands for.
	Body string
	// Choice marks one of a set of names, such as ARCH_ARM, that an unknown
	// macro is compared with. It is equal if the name is Defined.
	Choice bool
}

// Test evaluates the condition of an #if. One that it cannot read may hold.
func Test(condition string, lookUp func(name string) Macro) Truth {
	budget := maxExpansions
	return evaluate(condition, lookUp, &budget).truth()
}

// Number evaluates a constant expression.
func Number(expression string, lookUp func(name string) Macro) (n int64, known bool) {
	budget := maxExpansions
	v := evaluate(expression, lookUp, &budget)
	return v.n, v.known
}

// maxExpansions ends macros that refer to themselves.
const maxExpansions = 200

type value struct {
	n             int64
	known, choice bool
}

func (v value) truth() Truth {
	switch {
	case !v.known:
		return Maybe
	case v.n == 0:
		return No
	}
	return Yes
}

func (t Truth) value() value { return value{n: int64(t / Yes), known: t != Maybe} }

func truthOf(holds bool) value {
	if holds {
		return Yes.value()
	}
	return No.value()
}

type evaluator struct {
	text   string
	lookUp func(string) Macro
	budget *int
	depth  int
	broken bool
}

func evaluate(text string, lookUp func(string) Macro, budget *int) value {
	e := evaluator{text: text, lookUp: lookUp, budget: budget}
	if v := e.conditional(); !e.broken && strings.TrimSpace(e.text) == "" {
		return v
	}
	return value{}
}

func (e *evaluator) accept(token string) (found bool) {
	e.text, found = strings.CutPrefix(strings.TrimSpace(e.text), token)
	return found
}

func (e *evaluator) expect(token string) { e.broken = !e.accept(token) || e.broken }

func (e *evaluator) conditional() value {
	test := e.binary(0)
	if !e.accept("?") {
		return test
	}
	then := e.nested(e.conditional)
	e.expect(":")
	return [...]value{No: e.nested(e.conditional), Maybe: {}, Yes: then}[test.truth()]
}

func (e *evaluator) nested(read func() value) value {
	if e.broken = e.broken || e.depth >= maxDepth; e.broken {
		return value{}
	}
	e.depth++
	defer func() { e.depth-- }()
	return read()
}

// levels lists the operators, from the loosest to the tightest.
var levels = [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}

func (e *evaluator) binary(level int) value {
	if level == len(levels) {
		return e.unary()
	}
	left := e.binary(level + 1)
	for operator := e.nextOperator(); slices.Contains(levels[level], operator); operator = e.nextOperator() {
		e.accept(operator)
		left = apply(operator, left, e.binary(level+1))
	}
	return left
}

func (e *evaluator) nextOperator() string {
	e.text = strings.TrimSpace(e.text)
	if two := e.text[:min(2, len(e.text))]; slices.Contains([]string{"||", "&&", "==", "!=", "<=", ">=", "<<", ">>"}, two) {
		return two
	}
	return e.text[:min(1, len(e.text))]
}

func apply(operator string, a, b value) value {
	switch {
	case operator == "||":
		return max(a.truth(), b.truth()).value()
	case operator == "&&":
		return min(a.truth(), b.truth()).value()
	case (operator == "==" || operator == "!=") && (a.choice && !b.known || b.choice && !a.known):
		return truthOf((a.choice && a.n != 0 || b.choice && b.n != 0) == (operator == "=="))
	case !a.known || !b.known, (operator == "/" || operator == "%") && b.n == 0:
		return value{}
	}
	x, y := a.n, b.n
	if holds, compares := map[string]bool{"==": x == y, "!=": x != y, "<": x < y, ">": x > y, "<=": x <= y, ">=": x >= y}[operator]; compares {
		return truthOf(holds)
	}
	switch operator {
	case "/":
		return value{n: x / y, known: true}
	case "%":
		return value{n: x % y, known: true}
	}
	return value{n: map[string]int64{"|": x | y, "^": x ^ y, "&": x & y, "<<": x << (y & 63), ">>": x >> (y & 63), "+": x + y, "-": x - y, "*": x * y}[operator], known: true}
}

func (e *evaluator) unary() value {
	switch {
	case e.accept("!"):
		return e.nested(e.unary).truth().Not().value()
	case e.accept("-"):
		return apply("-", No.value(), e.nested(e.unary))
	case e.accept("~"):
		return apply("^", value{n: -1, known: true}, e.nested(e.unary))
	case e.accept("+"):
		return e.nested(e.unary)
	case e.accept("("):
		defer e.expect(")")
		return e.nested(e.conditional)
	}
	return e.operand()
}

func (e *evaluator) name() (name string) {
	name, e.text = CutName(strings.TrimSpace(e.text))
	e.broken = e.broken || name == ""
	return name
}

func (e *evaluator) operand() value {
	name := e.name()
	switch {
	case name == "":
		return value{}
	case name[0] <= '9':
		n, err := strconv.ParseInt(strings.TrimRight(name, "uUlL"), 0, 64)
		return value{n: n, known: err == nil}
	case name == "defined":
		if e.accept("(") {
			defer e.expect(")")
		}
		return e.lookUp(e.name()).Defined.value()
	case e.accept("("):
		e.skipArguments()
		return value{}
	}
	macro := e.lookUp(name)
	if macro.Defined != Yes || macro.Choice {
		v := macro.Defined.value()
		v.choice = macro.Choice
		return v
	}
	if *e.budget--; *e.budget < 0 {
		return value{}
	}
	return evaluate(macro.Body, e.lookUp, e.budget)
}

func (e *evaluator) skipArguments() {
	for open := 1; open > 0; {
		i := strings.IndexAny(e.text, "()")
		if i < 0 {
			e.broken = true
			return
		}
		if open++; e.text[i] == ')' {
			open -= 2
		}
		e.text = e.text[i+1:]
	}
}

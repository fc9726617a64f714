package portcheck

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

type fenceCheck struct {
	recipe.FenceCheck
	fences recipe.Fences
}

// ordering is one kind of barrier.
type ordering struct {
	name     string
	barriers []string
	// declared are the platform's fences of this kind, and builtin is the compiler's.
	declared []recipe.Instruction
	builtin  string
}

const fullBuiltin = "__atomic_thread_fence(__ATOMIC_SEQ_CST)"

func (f fenceCheck) orderings() []ordering {
	return []ordering{
		{"read", f.Read, f.fences.Read, "__atomic_thread_fence(__ATOMIC_ACQUIRE)"},
		{"write", f.Write, f.fences.Write, "__atomic_thread_fence(__ATOMIC_RELEASE)"},
		{"full", f.Full, f.fences.Full, fullBuiltin},
	}
}

func (f fenceCheck) platformDeclares() bool {
	return f.fences.Read != nil || f.fences.Write != nil || f.fences.Full != nil
}

func (f fenceCheck) run(ctx context.Context, c *compiler, r result.CheckRecord) (result.CheckRecord, error) {
	statements := slices.Concat(f.Read, f.Write, f.Full)
	if !f.platformDeclares() {
		for _, o := range f.orderings() {
			statements = append(statements, o.builtin)
		}
	}
	emitted, err := emit(ctx, c, statements)
	if err != nil {
		return r, err
	}
	phrases := map[result.Verdict][]string{}
	for _, o := range f.orderings() {
		for _, barrier := range o.barriers {
			verdict, phrase := f.judge(o, barrier, emitted)
			if phrase != "" && !slices.Contains(phrases[verdict], phrase) {
				phrases[verdict] = append(phrases[verdict], phrase)
			}
		}
	}
	for _, verdict := range []result.Verdict{result.Fail, result.Skip, result.Pass} {
		if len(phrases[verdict]) > 0 {
			return judged(r, verdict, "%s", strings.Join(phrases[verdict], "; ")), nil
		}
	}
	return judged(r, result.Pass, "this CPU keeps that order without a fence"), nil
}

// judge has nothing to say of a barrier that needs no fence on this platform.
func (f fenceCheck) judge(o ordering, barrier string, emitted map[string][]string) (result.Verdict, string) {
	needed, code := len(o.declared) > 0, emitted[barrier]
	isFence := func(line string) bool {
		return slices.ContainsFunc(slices.Concat(o.declared, f.fences.Full), func(i recipe.Instruction) bool { return i.Matches(line) })
	}
	if !f.platformDeclares() {
		needed = len(emitted[o.builtin]) > 0
	}
	switch {
	case !needed:
		return result.Pass, ""
	case len(code) == 0:
		return result.Fail, barrier + " emits no instruction"
	case !f.platformDeclares():
		for _, builtin := range []string{o.builtin, fullBuiltin} {
			if fence := emitted[builtin]; len(fence) > 0 && len(without(fence, code)) == 0 {
				return result.Pass, fmt.Sprintf("%s is %s, as the compiler's own fence is", barrier, quote(fence))
			}
		}
		return result.Skip, fmt.Sprintf("%s is %s and the compiler's own %s fence is %s; list the platform's [fences] to have that judged", barrier, quote(code), o.name, quote(emitted[o.builtin]))
	case slices.ContainsFunc(code, isFence):
		return result.Pass, fmt.Sprintf("%s is %s", barrier, quote(slices.DeleteFunc(slices.Clone(code), func(line string) bool { return !isFence(line) })))
	}
	return result.Fail, fmt.Sprintf("%s is %s, which is no %s fence", barrier, quote(code), o.name)
}

func quote(code []string) string { return `"` + strings.Join(code, "; ") + `"` }

// emit returns the instructions that each statement adds to an empty function.
func emit(ctx context.Context, c *compiler, statements []string) (map[string][]string, error) {
	statements = append([]string{""}, statements...)
	var code strings.Builder
	for i, statement := range statements {
		// The operand keeps the compiler from merging functions that are alike.
		fmt.Fprintf(&code, "__attribute__((flatten)) void mpiport_barrier_%d(void)\n{\n    __asm__ __volatile__(\"\" : : \"i\"(%[1]d));\n    %s;\n}\n", i, statement)
	}
	// Unoptimised, an inline barrier would be a call.
	path, err := c.compile(ctx, code.String(), ".s", "-S", "-O2", "-g0", "-Wno-missing-prototypes")
	if err != nil {
		return nil, err
	}
	assembly, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	functions, emitted := instructions(string(assembly)), map[string][]string{}
	for i, statement := range statements {
		body, found := functions[fmt.Sprint("mpiport_barrier_", i)]
		if !found {
			return nil, compileError(fmt.Sprintf("%s has no function mpiport_barrier_%d", path, i))
		}
		if emitted[statement] = without(body, functions["mpiport_barrier_0"]); i > 0 {
			fmt.Fprintf(&c.log, "%s: %s\n", statement, quote(emitted[statement]))
		}
	}
	return emitted, nil
}

var (
	// A # before a digit is an operand on Arm.
	comment = regexp.MustCompile(`(?s:/\*.*?\*/)|(?m://.*$|^\s*#.*$|#([^0-9\n-].*)?$)`)
	label   = regexp.MustCompile(`^([\w.$]+):\s*`)
	// Directives are not instructions, but for those that spell one as a number.
	encoded = regexp.MustCompile(`^\.(inst|insn)\b`)
)

// instructions lists the lines of each function in a compiler's assembly, with single spaces.
func instructions(assembly string) map[string][]string {
	functions, current := map[string][]string{}, ""
	for line := range strings.FieldsFuncSeq(comment.ReplaceAllString(assembly, ""), func(r rune) bool { return r == '\n' || r == ';' }) {
		line = strings.ReplaceAll(strings.Join(strings.Fields(line), " "), ", ", ",")
		for found := label.FindStringSubmatch(line); found != nil; found = label.FindStringSubmatch(line) {
			if line = line[len(found[0]):]; current == "" && strings.HasPrefix(found[1], "mpiport_") {
				current, functions[found[1]] = found[1], nil
			}
		}
		switch {
		case strings.HasPrefix(line, ".size "+current+","):
			current = ""
		case current != "" && line != "" && (line[0] != '.' || encoded.MatchString(line)):
			functions[current] = append(functions[current], line)
		}
	}
	return functions
}

// without removes from code one of each of the other's lines.
func without(code, other []string) []string {
	code = slices.Clone(code)
	for _, line := range other {
		if i := slices.Index(code, line); i >= 0 {
			code = slices.Delete(code, i, i+1)
		}
	}
	return code
}

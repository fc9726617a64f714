package cpp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func lookUp(name string) Macro {
	macro, known := map[string]Macro{
		"ON": {Defined: Yes, Body: "1"}, "OFF": {Defined: No}, "EIGHT": {Defined: Yes, Body: "(ON << 3)"}, "LOOP": {Defined: Yes, Body: "LOOP + LOOP"},
		"OURS": {Defined: Yes, Choice: true}, "THEIRS": {Defined: No, Choice: true},
	}[name]
	if !known {
		return Macro{Defined: Maybe}
	}
	return macro
}

func TestConditions(t *testing.T) {
	for want, conditions := range map[Truth][]string{
		Yes: {"ON", "defined ON", "!defined(OFF)", "X || ON", "EIGHT == 8UL", "1 + 2 * 3 == 7", "0x10 >= 020", "X == OURS", "X != THEIRS",
			"OFF ? X : 2", "-1 < 0", "(~0 & 4) != 0", "F(a, (b)) || 1", "1 << 2 < 5"},
		No:    {"OFF", "defined (OFF)", "X && OFF", "THEIRS == X", "7 % 7", "2 - 1 - 1", "OFF > 3"},
		Maybe: {"X", "!X", "defined X && ON", "X == 1", "F(1)", "1 / 0", "LOOP", "", "(1", "1 1", "'a'", strings.Repeat("(", 1e5)},
	} {
		for _, condition := range conditions {
			if got := Test(condition, lookUp); got != want {
				t.Errorf("%.40s: got %d, want %d", condition, got, want)
			}
		}
	}
}

func TestScan(t *testing.T) {
	source := "\xef\xbb\xbf # if A /* one\r\n two */ && \\\r\n B // c\n/*\n#error\n*/ s = \"/*\\\"\"; c = '\"';\n\n#endif"
	var got []string
	for _, l := range Scan([]byte(source)) {
		got = append(got, fmt.Sprint(l.Number, " ", strings.Join(strings.Fields(l.String()), " ")))
	}
	if want := []string{"1 #if A && B", `6 s = "/*\""; c = '"';`, "8 #endif"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// However the conditionals nest or fail to, no line of code is lost or reordered.
func TestParseKeepsCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"#if A", "#ifdef B", "#elif C", "#else", "#endif", "code;", "/* */"})).Draw(t, "lines")
		var want, got []int
		for i, line := range lines {
			if line == "code;" {
				want = append(want, i+1)
			}
		}
		for _, line := range Flatten(Parse([]byte(strings.Join(lines, "\n")))) {
			got = append(got, line.Number)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("#if defined(A) && (B > 1 ? 2 : 0)\n#define F(x) \"/*\" \\\n x\n#else\n/* c\n#endif")
	f.Fuzz(func(t *testing.T, source string) {
		for _, line := range Scan([]byte(source)) {
			if truth := Test(line.Text, lookUp); truth < No || truth > Yes || line.Number < 1 || line.Number > 1+strings.Count(source, "\n") {
				t.Fatalf("%+v is %d", line, truth)
			}
		}
		Parse([]byte(source))
	})
}

package show

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFoldNames(t *testing.T) {
	for names, want := range map[string]string{
		"n003 n001 n002 n007":             "n[001-003,007]",
		"n9 n10 n11 login":                "login,n[9-11]",
		"n1 n01 n2":                       "n[1-2,01]",
		"r1n1 r1n2 r2n1":                  "r1n[1-2],r2n1",
		"n1.hpc2.example n2.hpc2.example": "n[1-2].hpc2.example",
		"192.0.2.1 192.0.2.2":             "192.0.2.[1-2]",
	} {
		if got := foldNames(strings.Fields(names)); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestFoldingLosesAndInventsNoName(t *testing.T) {
	entry := regexp.MustCompile(`([^,\[]*)\[([^\]]+)\]([^,]*)|[^,]+`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(rapid.StringMatching(`(n|r1n|10\.)[019]{0,3}(-ib|\.c2)?`), rapid.ID).Draw(t, "names")
		var got []string
		for _, match := range entry.FindAllStringSubmatch(foldNames(names), -1) {
			if match[2] == "" {
				got = append(got, match[0])
				continue
			}
			for span := range strings.SplitSeq(match[2], ",") {
				ends := strings.Split(span, "-")
				low, _ := strconv.Atoi(ends[0])
				high, _ := strconv.Atoi(ends[len(ends)-1])
				for n := low; n <= high; n++ {
					got = append(got, fmt.Sprintf("%s%0*d%s", match[1], len(ends[0]), n, match[3]))
				}
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(names))) {
			t.Fatalf("%v became %s", names, foldNames(names))
		}
	})
}

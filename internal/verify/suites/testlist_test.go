package suites

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRanksAreSpreadEvenly(t *testing.T) {
	for ranks, wanted := range map[int]string{1: "a", 2: "ad", 6: "abc", 7: "a", 8: "abcd", 10: "ad"} {
		if hosts, perNode := spread([]string{"a", "b", "c", "d"}, ranks); strings.Join(hosts, "") != wanted || perNode*len(hosts) != ranks {
			t.Errorf("%d ranks: %d on each of %q", ranks, perNode, hosts)
		}
	}
}

func checkAnyList(t interface{ Fatalf(string, ...any) }, list string) {
	for _, e := range parseTestList("coll", list, 2) {
		if e.ranks < 1 || e.ranks > maxEntryRanks || e.limit < 0 || strings.Count(e.program, "/") != 1 || strings.Contains(e.program, ".") {
			t.Fatalf("%+v", e)
		}
	}
}

func TestAnyListGivesEntriesThatCanRun(t *testing.T) {
	line := rapid.StringMatching(`(@x@|#| )?(a|b_2|\.\./a)( (0|1|7|-1|99999|x))?( (arg=-a=1|env=A=1|env=A|timeLimit=(5|-5|1e99)|mem=9|xfail=t|odd=1|bare)){0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(line).Draw(t, "lines")
		checkAnyList(t, strings.Join(lines, "\n"))
	})
	if e := parseTestList("coll", "a 4 timeLimit=30 strict=false", 2)[0]; e.limit != 30*time.Second || e.skip != "" {
		t.Errorf("%+v", e)
	}
}

func FuzzTestList(f *testing.F) {
	f.Add("variant 3 arg=3 env=WORD=a=b\nplain 2 xfail=ticket # why\n@largetest@plain 4\nplain 5 mem=6.5\n")
	f.Fuzz(func(t *testing.T, list string) { checkAnyList(t, list) })
}

package upstream

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

var reader = listReader{suite: &recipe.TestSuite{MemoryGigabytes: 2, Switches: map[string]string{"on": ""}}, standard: 3.1}

func checkAnyList(t interface{ Fatalf(string, ...any) }, list string) {
	for _, c := range reader.parse("coll", list) {
		if c.ranks < 1 || c.ranks > maxRanks || c.limit < 0 || strings.Count(c.program, "/") != 1 || strings.Contains(c.program, ".") {
			t.Fatalf("%+v", c)
		}
	}
}

func TestAnyListGivesCasesThatCanRun(t *testing.T) {
	line := rapid.StringMatching(`(@x@|@on@|#| )?(a|b_2|\.\./a)( (0|1|7|-1|99999|x))?( (arg=-a=1|env=A=1|env=A|timeLimit=(5|-5|1e99|NaN|Inf)|mem=9|xfail=t|odd=1|bare)){0,3}`)
	rapid.Check(t, func(t *rapid.T) { checkAnyList(t, strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n")) })
}

func FuzzTestList(f *testing.F) {
	f.Add("variant 3 arg=3 env=WORD=a=b\nplain 2 xfail=ticket # why\n@largetest@plain 4\nplain 5 mem=6.5\n")
	f.Fuzz(func(t *testing.T, list string) { checkAnyList(t, list) })
}

func TestALinesKeys(t *testing.T) {
	for line, wanted := range map[string]testCase{
		"a 4 timeLimit=30 strict=false":     {ranks: 4, limit: 30 * time.Second},
		"@on@ a":                            {ranks: 2},
		"@off@a":                            {ranks: 2, skip: "upstream runs it only if configured for off"},
		"a 1 mpiversion=3.1":                {ranks: 1},
		"a 1 mpiversion=4.0":                {ranks: 1, skip: "it needs MPI 4.0, and this is 3.1"},
		"a 1 mem=1.5":                       {ranks: 1, alone: true},
		"a 1 mpiexecarg=-x":                 {ranks: 1, launcherArgs: []string{"-x"}, skip: "it needs arguments of another launcher"},
		"a 1 resultTest=TestStatusNoErrors": {ranks: 1, mustFail: true},
		"a 1 resultTest=TestOther":          {ranks: 1, skip: `mpiport cannot honour "resultTest=TestOther"`},
	} {
		wanted.program = "d/a"
		if got := reader.parse("d", line); !reflect.DeepEqual(got, []testCase{wanted}) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestListsNameOtherLists(t *testing.T) {
	l := listReader{
		suite: &recipe.TestSuite{
			Folders: []string{"t/errors", "t/newer"}, List: "list.in", Switches: map[string]string{"iodir": "io"},
			More: map[string][]string{"errors/io": {"open 3"}},
		},
		tree: fstest.MapFS{
			"t/errors/list.in":  {Data: []byte("@iodir@\n@f77dir@\nown 1\nown 1\n")},
			"t/errors/io/list":  {Data: []byte("open 1")},
			"t/errors/f77/list": {Data: []byte("openf 1")},
		},
	}
	cases, err := l.cases()
	var got []string
	for _, c := range cases {
		got = append(got, c.name()+"|"+c.sourceDir+"|"+c.skip)
	}
	wanted := []string{"errors/io/open -n 1|t/errors/io|", "errors/io/open -n 3|t/errors/io|", "errors/own -n 1|t/errors|", "newer||this release has no list there"}
	if err != nil || !slices.Equal(got, wanted) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnyStartOfARunHasAShareOfEachDirectory(t *testing.T) {
	var cases []testCase
	var indexes []int
	for i, dir := range strings.Split("aaaaaaaabbbbcc", "") {
		cases, indexes = append(cases, testCase{program: dir + "/p"}), append(indexes, i)
	}
	counts := map[string]int{}
	for _, i := range interleave(cases, indexes)[:7] {
		counts[path.Dir(cases[i].program)]++
	}
	if !maps.Equal(counts, map[string]int{"a": 4, "b": 2, "c": 1}) {
		t.Error(counts)
	}
}

func TestAJournalThatIsCutAnywhereKeepsItsWholeLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text []byte
		var ends []int
		for _, name := range rapid.SliceOfDistinct(rapid.String(), rapid.ID).Draw(t, "names") {
			line, _ := json.Marshal(record{Result: skipped(name, "why")})
			text = append(append(text, '\n'), line...)
			ends = append(ends, len(text))
		}
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		if whole, _ := slices.BinarySearch(ends, cut+1); len(parseJournal(text[:cut])) != whole {
			t.Fatalf("%d whole lines, but got %v", whole, parseJournal(text[:cut]))
		}
	})
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte("\n{\"name\":\"a\",\"verdict\":\"pass\"}\n{\"name\":\"b\"}\n{\"na"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for name, r := range parseJournal(text) {
			if r.Name != name || r.Verdict == "" {
				t.Fatalf("%q: %+v", name, r)
			}
		}
	})
}

func TestAHangRunsAgainWithMoreTime(t *testing.T) {
	hung := skipped("a", "")
	hung.fail(result.Hang, "")
	j := journal{done: map[string]record{"a": {hung, time.Minute}}}
	_, same := j.find("a", time.Minute)
	if _, longer := j.find("a", time.Hour); !same || longer {
		t.Errorf("it counts with the same limit: %t, and with a longer one: %t", same, longer)
	}
}

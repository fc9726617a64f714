package recipe

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

func loadSuites(text string) (r Recipe, err error) {
	document, err := tomlfile.Parse("r.toml", strings.NewReader(text))
	if err != nil {
		return r, err
	}
	if err := document.Decode(&r); err != nil {
		return r, err
	}
	err = r.finishSuites()
	return r, err
}

func TestARecipesBenchmarkReplacesTheSharedOne(t *testing.T) {
	r, err := loadSuites("[[benchmark]]\ntest = 'osu'\nname = 'osu_bw'\nprogram = ['x/bw']\nbandwidth_column = 2")
	if osu := r.BenchmarksOf(OSU); err != nil || len(osu) != 3 || osu[1].Program[0] != "x/bw" {
		t.Errorf("%+v, %v", osu, err)
	}
}

func TestSuiteMistakesNameTheirLine(t *testing.T) {
	const (
		benchmark = "[[benchmark]]\nname = 'b'\nlatency_column = 2\n"
		suite     = "[test_suite]\nfolders = ['t/coll']\nlist = 'l'\n"
	)
	for _, c := range []struct{ text, place, message string }{
		{"[[benchmark]]\nlatency_column = 1", ":1", "the size is column 1"},
		{benchmark + "test = 'osuu'", ":4", `did you mean "osu"`},
		{benchmark + "test = 'osu'", ":1", "no program"},
		{benchmark + "ranks = -2", ":4", "give a count"},
		{benchmark + "test = 'imb'\nprogram = ['/bin/x']", ":5", "relative path"},
		{suite + "headers = ['../x.h']", ":4", "not a path inside the source"},
		{suite + "more = { col = ['a 2'] }", ":4", `did you mean "coll"`},
		{suite + "passed = '.*'", ":4", "any line would pass"},
		{suite + "passed = 'ok'\nfailed = 'bad'", ":5", "parentheses"},
		{suite + "[[test_suite.skip]]\ncases = ['coll']", ":4", "no reason"},
		{suite + "[[test_suite.others.skip]]\nwhy = 'w'", ":4", "no cases"},
		{suite + "[[test_suite.skip]]\nwhy = 'w'\ncases = ['[']", ":6", "glob"},
		{"[make_check]\nfolders = ['../t']", ":2", "not a path inside the source"},
		{"[make_check]\nfolders = ['t/asm']\nruns = { as = ['1'] }", ":3", `did you mean "asm"`},
		{"[blame]\npatterns = ['on node']", ":2", "parentheses"},
	} {
		_, err := loadSuites(c.text)
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), "r.toml"+c.place) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q: got %v, want %q at %s", c.text, err, c.message, c.place)
		}
	}
}

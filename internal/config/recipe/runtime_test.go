package recipe

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

func loadRuntime(text string) error {
	document, err := tomlfile.Parse("r.toml", strings.NewReader(text))
	if err != nil {
		return err
	}
	var r Recipe
	if err := document.Decode(&r); err != nil {
		return err
	}
	return firstError(r.Runtime.validate(), r.checkRuntimeOptions())
}

func TestRecipeNeedsNoRuntime(t *testing.T) {
	if err := loadRuntime(""); err != nil {
		t.Error(err)
	}
}

func TestRuntimeMistakesNameTheirLine(t *testing.T) {
	const (
		run       = "[[run]]\nwhy = 'w'\nargs = ['a']\n"
		transport = "[[transport]]\nwhy = 'w'\nname = 't'\n"
		symptom   = "[[symptom]]\nwhy = 'w'\nid = 's'\n"
	)
	for _, c := range []struct{ text, place, message string }{
		{"[[run]]\nenv = { A = 'b' }", ":1", "add why"},
		{"[[launch]]\nwhy = 'w'", ":1", "changes nothing"},
		{run + "hosts = 'ones'", ":4", `did you mean "one"`},
		{run + "env = { 'A B' = 'c' }", ":4", "cannot name a variable"},
		{run + "env = { A = '{prefx}' }", ":4", `did you mean "{prefix}"`},
		{run + "when = { with = 'verbs' }", ":4", "unknown option"},
		{run + "has_file = '/etc/x'", ":1", "relative path"},
		{transport + "carrier = 'tpc'", ":4", `did you mean "tcp"`},
		{transport + "eager_limits = [4194304]", ":4", "outside the sweep"},
		{"[[transport]]\nwhy = 'w'\nname = '../t'", ":3", "lower-case words"},
		{symptom + "pattern = '('", ":4", "missing closing )"},
		{symptom + "pattern = 'x*'", ":4", "every line"},
		{symptom + "pattern = 'x'\nseverity = 'fatl'", ":5", `did you mean "fatal"`},
		{"[identify]\nversion = ['x']", ":2", "captures nothing"},
		{"[launcher]\nbind = { cores = [] }", ":2", `did you mean "core"`},
		{run + "launcher = 'ibrun'", ":4", "unknown launcher"},
		{"[launchers.a]\narguments = []", ":1", "has no program"},
		{"[launchers.a]\ncommand = 'a'", ":1", "has no arguments"},
		{"[launchers.a]\ncommand = 'a'\narguments = ['-x{args}']", ":3", "a word of its own"},
		{"[launchers.a]\ncommand = 'a'\narguments = []\nexport = ['{name}']", ":3", "would go unused"},
		{"[launcher]\nnames = ['a']\n[launchers.a]\ncommand = 'a'", ":3", "each name once"},
		{"[[own_test]]\nname = 'a'\nexpect = 'ok'", ":3", "rank in parentheses"},
		{"[[own_test]]\nname = 'a'\nexpect = '(0)'\nwhy = 'w'\ncompile = ['{output}']\nfiles = ['a.c']", ":6", "put the file there"},
		{"[[layout]]\nheader = 'h'", ":1", "no library"},
		{"[[layout]]\nheader = 'h'\nlibrary = ['l']\nlauncher = 'r'\nwhy = 'w'", ":1", "also needs version"},
	} {
		err := loadRuntime(c.text)
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), "r.toml"+c.place) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q: got %v, want %q at %s", c.text, err, c.message, c.place)
		}
	}
}

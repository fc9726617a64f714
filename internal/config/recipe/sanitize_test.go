package recipe

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

func TestAKnownReportsMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"kind = 'unaligned'\nfiles = ['a.c']\nwhy = 'w'":                    "r.toml:2",
		"files = ['a.c']\nwhy = 'w'":                                        "kind",
		"kind = 'shift'\nwhy = 'w'":                                         "add files",
		"kind = 'shift'\nfiles = ['a.c']":                                   "add why",
		"kind = 'shift'\nfiles = ['a.c']\nfunctions = ['[f']\nwhy = 'w'":    "no glob",
		"kind = 'shift'\nfiles = ['a.c']\nwhy = 'w'\nwhen = { with = 'x' }": "r.toml:5",
	} {
		var r Recipe
		document, err := tomlfile.Parse("r.toml", strings.NewReader("[[known_report]]\n"+text))
		if err != nil || document.Decode(&r) != nil {
			t.Fatalf("%q does not decode", text)
		}
		if err := r.Build.validate(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

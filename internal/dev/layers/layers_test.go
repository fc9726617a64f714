// Package layers holds the table of docs/architecture.md: which directory under internal/ may import which.
package layers

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mpiport/mpiport/"

// rows has the lowest first. A package imports only from lower rows, and from its own top directory.
var rows = [][]string{
	{"base"},
	{"config"},
	{"result"},
	{"plan", "install", "node"},
	{"build", "verify", "report"},
	{"pipeline"},
	{"command"},
	{"dev"},
}

func rowOf(top string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, top) })
}

func topOf(dir string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(dir, "internal/"), "/")
	return top
}

// objection says why a file may not import a package, or is "". Both paths are as the module names them.
func objection(file, imported string) string {
	own := topOf(file)
	below, ours := strings.CutPrefix(imported, module+"internal/")
	other := topOf(below)
	switch {
	case rowOf(own) < 0:
		return own + " is in no row"
	case strings.HasPrefix(imported, "github.com/spf13/cobra") && own != "command" && own != "dev":
		return "only commands know the command line"
	case !ours, other == own, other == "dev" && strings.HasSuffix(file, "_test.go"):
		return ""
	case own == "verify" && other == "plan":
		return "an install is verified without its plan, as a vendor's is"
	case rowOf(other) >= rowOf(own):
		return other + " is not in a lower row than " + own
	}
	return ""
}

func TestImports(t *testing.T) {
	root, files := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, "internal", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(file) != ".go" {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range parsed.Imports {
			if why := objection(file, strings.Trim(spec.Path.Value, `"`)); why != "" {
				t.Errorf("%s imports %s: %s", file, spec.Path.Value, why)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("%d files were read: %v", files, err)
	}
}

func TestWrongImportsAreSeen(t *testing.T) {
	for file, imported := range map[string]string{
		"internal/base/text/a.go":      module + "internal/config/recipe",
		"internal/install/a.go":        module + "internal/plan",
		"internal/verify/session/a.go": module + "internal/plan",
		"internal/build/a.go":          module + "internal/dev/tiny",
		"internal/build/a_test.go":     module + "internal/pipeline",
		"internal/pipeline/a.go":       "github.com/spf13/cobra",
		"internal/driver/a.go":         "os",
	} {
		if objection(file, imported) == "" {
			t.Errorf("%s may import %s", file, imported)
		}
	}
}

func TestTheManualHasTheSameRows(t *testing.T) {
	text, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		for _, top := range row {
			if line := fmt.Sprintf("| %d | `internal/%s` |", i, top); !strings.Contains(string(text), line) {
				t.Errorf("docs/architecture.md has no row %s", line)
			}
		}
	}
}

package testenv

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// A skip that bypasses this package would let CI pass without a tool.
func TestOnlyThisPackageSkips(t *testing.T) {
	repository := os.DirFS("../../..")
	found := skipsIn(t, repository)
	outside := slices.DeleteFunc(slices.Clone(found), func(place string) bool { return path.Dir(place) == "internal/dev/testenv" })
	if len(outside) == len(found) {
		t.Error("the search did not reach this package's own skip")
	}
	for _, place := range outside {
		t.Errorf("%s skips; use testenv.Need or testenv.Lacks, which fail in CI", place)
	}
}

func TestEachKindOfSkipIsFound(t *testing.T) {
	got := skipsIn(t, fstest.MapFS{
		"a_test.go":        {Data: []byte("package a\nfunc f() {\nt.Skip()\nb.Skipf(\"\")\nr.t.SkipNow()\nuse(result.Skip) // t.Skip()\n}")},
		"testdata/b.txtar": {Data: []byte("[!exec:git] skip 'no git'\n")},
	})
	if want := []string{"a_test.go:3:1", "a_test.go:4:1", "a_test.go:5:1", "testdata/b.txtar"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var scriptSkip = regexp.MustCompile(`(?m)^\[!exec:.*\] +(skip|stop)\b`)

// skipsIn lists the calls of testing's Skip methods, and the scripts that give up for want of a program.
func skipsIn(t *testing.T, tree fs.FS) (places []string) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" && path.Ext(name) != ".txtar" {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil || path.Ext(name) == ".txtar" {
			if scriptSkip.Match(text) {
				places = append(places, name)
			}
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			if call, is := node.(*ast.CallExpr); is {
				if method, is := call.Fun.(*ast.SelectorExpr); is && slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, method.Sel.Name) {
					places = append(places, positions.Position(call.Pos()).String())
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return places
}

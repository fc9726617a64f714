package patch

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

const (
	noNewline = "\\ No newline at end of file\n"
	create    = "--- /dev/null\n+++ b/d/g\n@@ -0,0 +1 @@\n+new\n"
	remove    = "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
	rename    = "diff --git a/f b/g\nrename from f\nrename to g\n"
)

func tree(namesAndTexts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		files[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1]), Mode: 0o640}
	}
	return files
}

func TestHunks(t *testing.T) {
	for name, c := range map[string]struct{ before, hunks, after string }{
		"offset":           {"x\ny\na\nb\nc\n", oneHunk, "x\ny\na\nB\nc\n"},
		"earlier":          {"a\nb\nc\n", "@@ -90,3 +90,3 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"},
		"twin at the spot": {"a\nb\nc\na\nb\nc\n", oneHunk, "a\nB\nc\na\nb\nc\n"},
		"offset carries":   {"x\na\nb\nc\n1\n1\n1\n", oneHunk + "@@ -5 +5 @@\n-1\n+2\n", "x\na\nB\nc\n1\n2\n1\n"},
		"CRLF target":      {"a\r\nb\r\nc\r\n", oneHunk, "a\r\nB\r\nc\r\n"},
		"mixed target":     {"a\nb\nc\r\n", oneHunk, "a\nB\nc\r\n"},
		"stripped blank":   {"a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n", "a\n\nB\n"},
		"chopped blanks":   {"a\n\n\nz\n", "@@ -1,3 +1,3 @@\n-a\n+A\n", "A\n\n\nz\n"},
		"gains newline":    {"a", "@@ -1 +1 @@\n-a\n" + noNewline + "+a\n", "a\n"},
		"loses newline":    {"a\n", "@@ -1 +1 @@\n-a\n+a\n" + noNewline, "a"},
		"dashes":           {"-- a\n", "@@ -1 +1 @@\n--- a\n+++ b\n", "++ b\n"},
		"Latin-1":          {"\xe9\n", "@@ -1 +1 @@\n-\xe9\n+\xe8\n", "\xe8\n"},
	} {
		changes, err := Apply(tree("f", c.before), []*Patch{parse(t, "\ufeff"+why+names+c.hunks)})
		if got := string(changes["f"].Content); err != nil || got != c.after {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.after)
		}
	}
}

func TestSpacesAfterANameAreNoPartOfIt(t *testing.T) {
	changes, err := Apply(tree("f", "a\nb\nc\n"), []*Patch{parse(t, why+"--- a/f \n+++ b/f  \n"+oneHunk)})
	if got := string(changes["f"].Content); err != nil || got != "a\nB\nc\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFiles(t *testing.T) {
	const edit, epoch = "@@ -1 +1 @@\n-a\n+b\n", "\t1970-01-01 00:00:00.000000000 +0000\n"
	for name, c := range map[string]struct {
		diffs []string
		want  map[string]string
	}{
		"new":            {[]string{create}, map[string]string{"d/g": "644 new\n"}},
		"diff -N":        {[]string{"--- a/g" + epoch + "+++ b/g\n@@ -0,0 +1 @@\n+new\n"}, map[string]string{"g": "644 new\n"}},
		"no null":        {[]string{"--- a/g\n+++ b/g\n@@ -0,0 +1 @@\n+new\n"}, map[string]string{"g": "644 new\n"}},
		"new, empty":     {[]string{"diff --git a/g h b/g h\nnew file mode 100755\n"}, map[string]string{"g h": "755 "}},
		"deleted":        {[]string{remove}, map[string]string{"f": "gone"}},
		"mode":           {[]string{"diff --git a/f b/f\nold mode 100644\nnew mode 100755\n"}, map[string]string{"f": "755 a\n"}},
		"backup name":    {[]string{"--- ../old/f.orig\n+++ ./f\n" + edit}, map[string]string{"f": "640 b\n"}},
		"spaced date":    {[]string{"--- a/f   2020-01-01 10:00:00 +0000\n+++ b/f   2020-01-02 10:00:00 +0000\n" + edit}, map[string]string{"f": "640 b\n"}},
		"renamed":        {[]string{rename + "--- a/f\n+++ b/g\n" + edit}, map[string]string{"f": "gone", "g": "640 b\n"}},
		"copied":         {[]string{names + edit + strings.ReplaceAll(rename, "rename", "copy")}, map[string]string{"f": "640 b\n", "g": "640 a\n"}},
		"in order":       {[]string{names + edit, names + "@@ -1 +1 @@\n-b\n+c\n"}, map[string]string{"f": "640 c\n"}},
		"to a directory": {[]string{remove, strings.Replace(create, "d/g", "f/g", 1)}, map[string]string{"f": "gone", "f/g": "644 new\n"}},
	} {
		var patches []*Patch
		for _, diff := range c.diffs {
			patches = append(patches, parse(t, why+diff))
		}
		base := tree("f", "a\n")
		changes, err := Apply(base, patches)
		got := map[string]string{}
		for path, change := range changes {
			if got[path] = fmt.Sprintf("%o %s", change.Mode, change.Content); change.Deleted {
				got[path] = "gone"
			}
		}
		if err != nil || !maps.Equal(got, c.want) || string(base["f"].Data) != "a\n" {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestApplyRefusals(t *testing.T) {
	for _, c := range []struct {
		base       fs.FS
		diff, want string
	}{
		{tree("f", "a\nb\nc\nd\n"), names + oneHunk + "@@ -4 +4 @@\n-x\n+y\n",
			`x.patch:9: hunk 2 does not apply to f: its lines are not in the file: line 4 is "d", not "x"; make the patch again`},
		{tree("f", "A\nb\nc\n"), names + oneHunk, "not in the file"}, // no fuzz
		{tree("f", "a\n"), names + oneHunk, "ends at line 1"},
		{tree("f", "x\na\nb\nc\na\nb\nc\n"), names + oneHunk, "ambiguous, as it fits at line 2 and at line 5"},
		{tree("f", "x\na\nB\nc\n"), names + oneHunk, "already applied"},
		{tree("f", "a\nB\nc\na\nb\nc\n"), names + oneHunk, "already applied"},
		{tree("f", "a\nb\n"), names + "@@ -1 +1,2 @@\n a\n+b\n", "already applied"},
		{tree("f", "b\na\n"), names + "@@ -1 +1,2 @@\n+b\n a\n", "already applied"},
		{tree("f", "a\nx\n"), names + "@@ -1 +1,2 @@\n a\n+b\n", "at an end of the file"},
		{tree("f", "a\n\tb\nc\n"), names + oneHunk, "white space only"},
		{tree("f", "a\nb\nc\n"), names + oneHunk + oneHunk, "overlaps"},
		{tree(), names + oneHunk, "x.patch:2: there is no file f"},
		{tree("f/g", ""), names + oneHunk, "not a regular file"},
		{tree("d/g", "new\n"), create, "already applied"},
		{tree("d/g", "other\n"), create, "which exists"},
		{tree("d", ""), create, "d is not a directory"},
		{tree(), create + strings.Replace(create, "d/g", "d", 1), "is a directory"},
		{tree(), remove, "already applied"},
		{tree("f", "a\nb\n"), remove, "holds more"},
		{tree("g", ""), rename, "already applied"},
		{tree("f", "a", "g", "b"), rename, "which exists"},
	} {
		changes, err := Apply(c.base, []*Patch{parse(t, why+c.diff)})
		if err == nil || usage.Is(err) || changes != nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want an ordinary error with %q", c.diff, err, c.want)
		}
	}
}

func TestFollowsNoLink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	for _, err := range []error{os.WriteFile(outside+"/f", []byte("a\nb\nc\n"), 0o600),
		os.Symlink(outside+"/f", dir+"/f"), os.Symlink(outside, dir+"/d")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, diff := range []string{names + oneHunk, "--- a/d/f\n+++ b/d/f\n" + oneHunk, create, rename} {
		if _, err := Apply(os.DirFS(dir), []*Patch{parse(t, why+diff)}); err == nil || !strings.Contains(err.Error(), "symbolic link") {
			t.Errorf("%q: %v", diff, err)
		}
	}
}

func TestAppliesWhatDiffWrites(t *testing.T) {
	program, old := testenv.Need(t, "diff"), filepath.Join(t.TempDir(), "old")
	line := rapid.SampledFrom([]string{"a", "b", "c", "", " ", "-- x", "++ x", "@@ -1 +1 @@", `\ no newline here`})
	text := rapid.Map(rapid.SliceOfN(line, 0, 30), func(lines []string) string { return strings.Join(lines, "\n") })
	rapid.Check(t, func(r *rapid.T) {
		before, after := text.Draw(r, "before"), text.Draw(r, "after")
		if before == after {
			after += "\n"
		}
		if err := os.WriteFile(old, []byte(before), 0o600); err != nil {
			r.Fatal(err)
		}
		cmd := exec.Command(program, fmt.Sprint("-U", rapid.IntRange(0, 3).Draw(r, "context")), "--label=a/f", "--label=b/f", old, "-")
		cmd.Stdin = strings.NewReader(after)
		diff, _ := cmd.Output() // exits with 1 for a difference
		if rapid.Bool().Draw(r, "crlf") {
			diff = bytes.ReplaceAll(diff, []byte("\n"), []byte("\r\n"))
		}
		changes, err := Apply(tree("f", before), []*Patch{parse(r, why+string(diff))})
		if got := string(changes["f"].Content); err != nil || got != after {
			r.Fatalf("%s\ngot %q (%v)", diff, got, err)
		}
	})
}

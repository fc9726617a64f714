package patch

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

func someFile(t *rapid.T, label string) Change {
	line := rapid.SampledFrom([]string{"a\n", "a\n", "b\n", "c\r\n", "\n", " \n", "-- \n", "--- a/f\n", "@@ -1 +1 @@\n", "\\ x\n", "\xe9\n"})
	text := strings.Join(rapid.SliceOfN(line, 0, 30).Draw(t, label), "") + rapid.SampledFrom([]string{"", "", "end"}).Draw(t, "last line")
	if rapid.IntRange(0, 9).Draw(t, "absent") == 9 {
		return Change{Deleted: true}
	}
	return Change{Content: []byte(text), Mode: rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(t, "mode")}
}

func TestDiffRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edits, before, after := map[string]Edit{}, fstest.MapFS{}, fstest.MapFS{}
		for _, name := range []string{"d/f", `é "g`} {
			edit := Edit{someFile(t, "old"), someFile(t, "new")}
			if edits[name] = edit; !edit.Old.Deleted {
				before[name] = &fstest.MapFile{Data: edit.Old.Content, Mode: edit.Old.Mode}
			}
			if !edit.New.Deleted {
				after[name] = &fstest.MapFile{Data: edit.New.Content, Mode: edit.New.Mode}
			}
		}
		diff := Diff(edits)
		if diff == "" {
			return
		}
		p, err := Parse("p", "p", []byte(Fields{Why: "because"}.Rewrite("")+diff))
		if err != nil {
			t.Fatalf("%v\n%s", err, diff)
		}
		changes, err := Apply(before, []*Patch{p})
		if err != nil || !p.IsIn(after) {
			t.Fatalf("it does not apply (%v), or is not seen in its result:\n%s", err, diff)
		}
		for name, edit := range edits {
			got, changed := changes[name]
			if !changed {
				got = edit.Old
			}
			if !Same(got, edit.New) {
				t.Fatalf("%s is %q, want %q\n%s", name, got.Content, edit.New.Content, diff)
			}
		}
	})
}

func TestContextIsTheLeastThatIsUnique(t *testing.T) {
	old := "1\n{\nx\n}\n2\n3\n{\nx\n}\n4\n5\n6\n7\n8\n"
	edited := strings.NewReplacer("3\n{\nx", "3\n{\ny", "7\n", "7\nz\n").Replace(old)
	_, hunks, _ := strings.Cut(Diff(map[string]Edit{"f": {Change{Content: []byte(old)}, Change{Content: []byte(edited)}}}), "b/f\n@@")
	if want := " -6,5 +6,5 @@\n 3\n {\n-x\n+y\n }\n 4\n@@ -13,2 +13,3 @@\n 7\n+z\n 8\n"; hunks != want {
		t.Errorf("got\n%swant\n%s", hunks, want)
	}
}

func TestRewriteKeepsTheRest(t *testing.T) {
	got := Fields{Why: "new\nVersions: 9", Versions: "<5"}.Rewrite("A note.\nwhy: old\n  and long\nUpstream: sent\n\n")
	if want := "A note.\nWhy: new Versions: 9\nVersions: <5\nUpstream: sent\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

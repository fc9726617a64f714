package patch

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"
)

func TestTheTreeDecidesHowMuchOfANameCounts(t *testing.T) {
	file := &fstest.MapFile{Data: []byte("a\nb\nc\n")}
	base := fstest.MapFS{"f": file, "src/f": file, "src/with space": file, "ompi/only": file}
	plain := func(from, to string) string { return "--- " + from + "\n+++ " + to + "\n" + oneHunk }
	const added = "\n@@ -0,0 +1 @@\n+new\n"
	for text, want := range map[string][]string{
		plain("a/src/f", "b/src/f"):                           {"src/f"},
		plain("x-1.0.orig/f", "x-1.0/f"):                      {"f"},
		plain("f.orig", "f"):                                  {"f"},
		plain("src/f.orig", "src/f"):                          {"src/f"},
		plain("src/f\t(revision 3)", "src/f\t(working copy)"): {"src/f"},
		plain("./src/f", "./src/f"):                           {"src/f"},
		plain("ompi/f.orig", "ompi/f"):                        {"f"},
		plain("ompi/ompi/only", "ompi/ompi/only"):             {"ompi/only"},
		plain("src/f", "src/f") + plain("f", "f"):             {"f", "src/f"},
		"--- /dev/null\n+++ src/g" + added:                    {"src/g"},
		"--- /dev/null\n+++ b/src/g" + added:                  {"src/g"},
		"diff --git f f\n" + plain("f", "f"):                  {"f"},
		"diff --git src/f src/f\n" + plain("src/f", "src/f"):  {"src/f"},
		"diff --git x/f x/f\n" + plain("x/f", "x/f"):          {"f"},
		"diff --git src/with space src/with space\n" + plain("src/with space\t", "src/with space\t"): {"src/with space"},
		"diff --git src/g src/g\nnew file mode 100644\n--- /dev/null\n+++ src/g" + added:             {"src/g"},
		"diff --git src/f src/g\nrename from src/f\nrename to src/g\n" + plain("src/f", "src/g"):     {"src/f", "src/g"},
	} {
		changes, err := Apply(base, []*Patch{parse(t, text)})
		if got := slices.Sorted(maps.Keys(changes)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q changes %q, not %q: %v", text, got, want, err)
		}
	}
}

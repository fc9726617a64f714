package patch

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/usage"
)

const (
	why     = "Why: a test\n"
	names   = "--- a/f\n+++ b/f\n"
	oneHunk = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	mbox    = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\n" +
		"Subject: [PATCH 1/2] =?UTF-8?q?Fix=20the=20na=C3=AFve?=\n counter\n\nProse.\n- a list\nVersions: <5\nSigned-off-by: A\n---\n f | 2 +-\n\n" +
		"diff --git a/f b/f\nindex 1234567..89abcde 100644\n" + names + oneHunk + "-- \n2.39.5\n\n"
)

func parse(t interface{ Fatal(...any) }, text string) *Patch {
	p, err := Parse("x", "x.patch", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestHeader(t *testing.T) {
	for text, want := range map[string][3]string{
		"Why: one\x00\n  two\n\tthree\nversions: >=4, <5\nUpstream: sent\n\n" + names + oneHunk: {"one two three", ">=4, <5", "sent"},
		names + oneHunk: {"", "", ""},
		"Description: Port it\n At length.\n .\n More.\nAuthor: A\nForwarded: no\n\nIndex: x/f\n====\n" + names + oneHunk: {"Port it", "", "forwarded: no"},
		"Description:\n Below\nApplied-Upstream: 5.0\nForwarded: yes\n---\n" + names + oneHunk:                            {"Below", "", "applied-upstream: 5.0"},
		mbox: {"Fix the naïve counter", "<5", ""},
		strings.Replace(mbox, "Prose.", "Why: better", 1): {"better", "<5", ""},
	} {
		p := parse(t, text)
		if got := [3]string{p.Why, p.Versions.String(), p.Upstream}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	clean := why + names + oneHunk
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{"\ufeff" + clean, crlf, "\ufeff" + crlf, wide, strings.ReplaceAll(clean, "\n", "\r"), strings.TrimSuffix(clean, "\n"), clean + "\n\n"} {
		p := parse(t, text)
		changes, err := Apply(tree("f", "a\nb\nc\n"), []*Patch{p})
		if err != nil || string(changes["f"].Content) != "a\nB\nc\n" || p.SHA256 != parse(t, clean).SHA256 {
			t.Errorf("%q: %v, %v, sum %s", text, changes, err, p.SHA256)
		}
	}
	if parse(t, clean).SHA256 == parse(t, strings.Replace(clean, "+B", "+C", 1)).SHA256 {
		t.Error("an edit kept the sum")
	}
}

func TestParseRefusals(t *testing.T) {
	const git = why + "diff --git a/f b/f\n"
	for _, c := range []struct{ text, want string }{
		{"", "x.patch:1: there is no unified diff"},
		{why + "\x1b[1m" + names + oneHunk, "x.patch:2: the patch holds a terminal's colour codes"},
		{why + why + names + oneHunk, "x.patch:2: Why: is given twice"},
		{why + "Version: 4\n" + names + oneHunk, `x.patch:2: unknown header "Version"; did you mean "Versions"`},
		{why + "Versions: newest\n" + names + oneHunk, "x.patch:2: Versions:"},
		{why + strings.Repeat("\n", MaxBytes), "8 MiB at most"},
		{why + "--- a/../f\n+++ b/../f\n" + oneHunk, `x.patch:2: "b/../f" points outside`},
		{why + "--- /tmp/f\n+++ /tmp/f\n" + oneHunk, "points outside"},
		{git + "--- /tmp/f\n+++ /tmp/f\n" + oneHunk, "points outside"},
		{why + "diff --git a/f b/g\nrename from f\nrename to ../g\n", "points outside"},
		{why + "diff --git a/f b/g\ncopy from /tmp/f\ncopy to g\n", "points outside"},
		{why + "--- a/\n+++ b/\n" + oneHunk, "names no file"},
		{git + "new file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+/tmp\n", "only regular files"},
		{git + "Binary files a/f and b/f differ\n", "x.patch:3: binary"},
		{git + names, "has no hunk"},
		{why + names + oneHunk + "+lost\n", "x.patch:4: the hunk has more lines"},
		{why + names + oneHunk + " d\n-lost\n", "x.patch:4: the hunk has more lines"},
		{why + names + oneHunk + "--- a/g\n+++ b/g\n", "x.patch:9: the diff is cut short"},
		{why + names + "@@ -1,3 +1,3 @@\n a\nb\n", "x.patch:6: the diff is damaged"},
		{why + names + "@@ -1,3 +1,9 @@\n a\n-b\n+B\n c\n", "the diff is damaged"},
		{why + names + "@@ -0,1 +1 @@\n-a\n+b\n", "x.patch:4: the numbers"},
		{why + names + "@@ -1 +1 @@\n-a\r\n+a\n", "nothing but line ends"},
		{why + names + oneHunk + "diff -u a/g b/g\n--- a/g\n+++ b/g\n@@ -1,x +1 @@\n-a\n+b\n", "x.patch:12: the diff is damaged"},
		{why + names + oneHunk + "\n@@ -9,x +9 @@\n-a\n+b\n", "x.patch:10: the diff is damaged"},
		{why + names + oneHunk + "diff -u a/g b/g\n--- a/g\n+++ b/g\n", "x.patch:10: the diff is cut short"},
	} {
		_, err := Parse("x", "x.patch", []byte(c.text))
		if !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q: got %v, want a usage error with %q", c.text, err, c.want)
		}
	}
}

func FuzzParseAndApply(f *testing.F) {
	f.Add(mbox)
	f.Add("diff --git f f\n--- f\n+++ f\n" + oneHunk)
	f.Add(why + names + oneHunk + "\\ No newline at end of file\n")
	f.Add(why + "diff --git a/f b/g\nold mode 100644\nnew mode 100755\nrename from f\nrename to g\n")
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, text) })
}

func TestShuffledPatches(t *testing.T) {
	lines := strings.SplitAfter(mbox+create+remove+rename+noNewline+"rename to ../g\n@@ -0,0 +1 @@\ndiff --git f f\n--- f\n+++ ./f\n", "\n")
	rapid.Check(t, func(r *rapid.T) {
		edited := slices.Clone(lines)
		for range rapid.IntRange(1, 4).Draw(r, "edits") {
			edited[rapid.IntRange(0, len(lines)-1).Draw(r, "at")] = rapid.SampledFrom(lines).Draw(r, "line")
		}
		checkAnyText(r, strings.Join(edited[:rapid.IntRange(0, len(lines)).Draw(r, "cut")], ""))
	})
}

// checkAnyText wants a usage error, or else changes that stay inside the tree.
func checkAnyText(t interface{ Fatalf(string, ...any) }, text string) {
	p, err := Parse("x", "x.patch", []byte(text))
	if err != nil {
		if !usage.Is(err) {
			t.Fatalf("not a usage error: %v", err)
		}
		return
	}
	changes, _ := Apply(tree("f", "a\nb\nc\n"), []*Patch{p})
	for name := range changes {
		if !fs.ValidPath(name) {
			t.Fatalf("touched %q", name)
		}
	}
}

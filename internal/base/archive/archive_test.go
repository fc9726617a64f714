package archive

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

var then = time.Date(2015, 4, 3, 2, 1, 0, 0, time.UTC)

type entry struct {
	kind       byte
	name, text string // text is the content, or a link's target
	mode       int64
}

func file(name, text string) entry   { return entry{tar.TypeReg, name, text, 0o644} }
func directory(name string) entry    { return entry{tar.TypeDir, name, "", 0o555} }
func soft(name, target string) entry { return entry{tar.TypeSymlink, name, target, 0o777} }
func hard(name, target string) entry { return entry{tar.TypeLink, name, target, 0o644} }

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func tarOf(t interface{ Fatal(...any) }, entries ...entry) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		header, content := &tar.Header{Typeflag: e.kind, Name: e.name, Mode: e.mode, ModTime: then, Linkname: e.text}, ""
		switch e.kind {
		case tar.TypeReg:
			header.Linkname, header.Size, content = "", int64(len(e.text)), e.text
		case tar.TypeXGlobalHeader:
			header = &tar.Header{Typeflag: e.kind, PAXRecords: map[string]string{"comment": e.text}}
		}
		must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

// try unpacks into a directory that has nothing beside it, and checks that this stays so.
func try(t testing.TB, data []byte, limit limits) (string, error) {
	t.Helper()
	name, parent := filepath.Join(t.TempDir(), "misnamed.zip"), t.TempDir()
	must(t, os.WriteFile(name, data, 0o600))
	dir := filepath.Join(parent, "tree")
	err := unpack(t.Context(), name, dir, limit, nil)
	if left, _ := os.ReadDir(parent); len(left) > 1 || err != nil && len(left) > 0 {
		t.Fatalf("left %v behind, with error %v", left, err)
	}
	return dir, err
}

var highLimits = limits{1 << 20, 100}

func wantText(t *testing.T, dir, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestKeepsWhatABuildNeeds(t *testing.T) {
	dir, err := try(t, tarOf(t, entry{tar.TypeXGlobalHeader, "", "commit", 0}, directory("./"), directory("./p-1/src/"),
		entry{tar.TypeReg, "./p-1/configure", "#!/bin/sh", 0o4555}, file("p-1/src/a.c", "old"), file("p-1/src/a.c", "new"),
		file("p-1/p-1", "namesake"), soft("p-1/src/up", "../configure"), soft("p-1/later", "made/by/make"),
		hard("p-1/b.c", "./p-1/src/a.c"), hard("p-1/b.c", "p-1/b.c")), highLimits)
	must(t, err)
	for name, want := range map[string]string{"src/a.c": "new", "b.c": "new", "src/up": "#!/bin/sh", "p-1": "namesake"} {
		wantText(t, dir, name, want)
	}
	for name, want := range map[string]fs.FileMode{"configure": 0o700, "src/a.c": 0o600, "src": 0o700} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode()&(0o700|fs.ModeSetuid) != want || !info.ModTime().Equal(then) {
			t.Errorf("%s has mode %v and time %v", name, info.Mode(), info.ModTime())
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 5 {
		t.Errorf("the tree holds %v", left)
	}
}

func TestStripsOnlyASingleDir(t *testing.T) {
	dir, err := try(t, tarOf(t, file("BZh/a", "a"), soft("b/c", "../BZh/a")), highLimits)
	must(t, err)
	wantText(t, dir, "b/c", "a")
	dir, err = try(t, tarOf(t, file("alone", "a")), highLimits)
	must(t, err)
	wantText(t, dir, "alone", "a")
}

func TestCompression(t *testing.T) {
	for _, format := range formats {
		t.Run(format.program, func(t *testing.T) {
			cmd := exec.Command(testenv.Need(t, format.program), "-1c")
			cmd.Stdin = bytes.NewReader(tarOf(t, file("p/a", "text")))
			data, err := cmd.Output()
			must(t, err)
			for _, path := range []string{os.Getenv("PATH"), ""} { // the program, then Go's decoder
				t.Setenv("PATH", path)
				dir, err := try(t, data, highLimits)
				must(t, err)
				wantText(t, dir, "a", "text")
				for _, cut := range []int{len(data) / 2, len(data) - 3} {
					if _, err := try(t, data[:cut], highLimits); err == nil || !strings.Contains(err.Error(), "damaged") {
						t.Errorf("cut at %d of %d with PATH=%q: %v", cut, len(data), path, err)
					}
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	outside := t.TempDir()
	for name, c := range map[string]struct {
		want    string
		entries []entry
	}{
		"absolute":            {"points outside", []entry{file(outside+"/a", "")}},
		"dot dot":             {"points outside", []entry{file("p/../../../a", "")}},
		"absolute link":       {"outside the tree", []entry{soft("p/l", outside)}},
		"link above the top":  {"outside the tree", []entry{soft("p/l", "../p")}},
		"chain of links":      {"outside the tree", []entry{soft("p/d/up", ".."), soft("p/l", "d/up/..")}},
		"by an absent name":   {"outside the tree", []entry{soft("p/d/up", ".."), soft("p/l", "d/up/absent/../..")}},
		"moved link":          {"outside the tree", []entry{soft("p/d/up", ".."), hard("p/l", "p/d/up")}},
		"file through link":   {"through it", []entry{soft("p/l", outside), file("p/l/a", "")}},
		"link through link":   {"through it", []entry{soft("p/l", outside), soft("p/l/a", ".")}},
		"file over link":      {"through it", []entry{soft("p/l", outside+"/a"), file("p/l", "")}},
		"loop":                {"loop", []entry{soft("p/a", "b"), soft("p/b", "a")}},
		"hard link out":       {"outside the tree", []entry{hard("p/l", "../a")}},
		"hard link to none":   {"no earlier file", []entry{hard("p/l", "p/a")}},
		"file over directory": {"replace a directory", []entry{directory("p/d"), file("p/d", "")}},
		"device":              {"device", []entry{{tar.TypeChar, "p/null", "", 0o666}}},
		"pipe":                {"pipe", []entry{{tar.TypeFifo, "p/pipe", "", 0o666}}},
		"too large":           {"limit of 1 MiB", []entry{file("a", strings.Repeat("x", 1<<20)), file("b", "x")}},
		"too many":            {"limit of 4 entries", []entry{directory("a"), directory("a"), directory("a"), directory("a"), directory("a")}},
		"too deep":            {"limit of 4 entries", []entry{file("a/b/c/d/e/f", "")}},
		"empty":               {"no files", nil},
	} {
		if _, err := try(t, tarOf(t, c.entries...), limits{1 << 20, 4}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("wrote %v outside the tree", left)
	}
	if _, err := try(t, []byte("<html>"), highLimits); err == nil || !strings.Contains(err.Error(), "no tar file") {
		t.Errorf("a web page: %v", err)
	}
}

func TestUnpackRefusesAHugeFileByItsHeader(t *testing.T) {
	var data bytes.Buffer
	must(t, tar.NewWriter(&data).WriteHeader(&tar.Header{Name: "a", Size: MaxUnpackedBytes + 1}))
	name := filepath.Join(t.TempDir(), "a.tar")
	must(t, os.WriteFile(name, data.Bytes(), 0o600))
	if err := Unpack(t.Context(), name, t.TempDir()); err == nil || !strings.Contains(err.Error(), "4096 MiB") {
		t.Errorf("got %v", err)
	}
	if err := Unpack(t.Context(), name, filepath.Dir(name)); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("into a user's directory: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Unpack(ctx, name, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// checkConfined has the kernel resolve every link of an accepted tree.
func checkConfined(t testing.TB, dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	must(t, err)
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if to, err := filepath.EvalSymlinks(name); err == nil && !strings.HasPrefix(to+"/", dir+"/") {
			t.Errorf("%s leads to %s", name, to)
		}
		return err
	}))
}

func TestNoLinkLeavesTheTree(t *testing.T) {
	path := func(steps ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(steps), 1, 3), func(s []string) string { return strings.Join(s, "/") })
	}
	link := rapid.Custom(func(r *rapid.T) entry {
		return soft("p/"+path("a", "b", "c").Draw(r, "name"), path("a", "b", ".", "..").Draw(r, "target"))
	})
	rapid.Check(t, func(r *rapid.T) {
		if dir, err := try(t, tarOf(r, rapid.SliceOfN(link, 1, 3).Draw(r, "links")...), highLimits); err == nil {
			checkConfined(t, dir)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(f, file("p/a", "a"), soft("p/d/l", "../a"), hard("p/h", "p/a")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if dir, err := try(t, data, highLimits); err == nil {
			checkConfined(t, dir)
		}
	})
}

// BenchmarkAgainstTar times the tarball that TARBALL names, in turns with tar.
func BenchmarkAgainstTar(b *testing.B) {
	name, program := os.Getenv("TARBALL"), testenv.Need(b, "tar")
	if name == "" {
		testenv.Lacks(b, "set TARBALL to a source tarball's absolute path")
	}
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		must(b, Unpack(b.Context(), name, b.TempDir()))
		ours += time.Since(start)
		start = time.Now()
		must(b, exec.Command(program, "xf", name, "--no-same-owner", "-C", b.TempDir()).Run())
		theirs += time.Since(start)
	}
	b.ReportMetric(float64(ours)/float64(theirs), "x-tar")
}

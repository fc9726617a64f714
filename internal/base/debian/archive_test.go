package debian_test

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/debian"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/dev/testdebian"
)

func withOwnFile(name, control string) testdebian.Package {
	return testdebian.Package{Name: name, Control: control, Files: map[string]string{"usr/" + name: name}}
}

func unpack(t *testing.T, follow func(string) bool, names ...string) (files string, err error) {
	dir := t.TempDir()
	err = debian.Unpack(t.Context(), debian.Request{Arch: testdebian.Arch, Packages: names, Follow: follow}, dir)
	_ = fsutil.Walk(dir, func(rel string, entry fs.DirEntry) error {
		if info, _ := entry.Info(); info.Mode()&fs.ModeSetuid != 0 {
			t.Errorf("%s is set-uid", rel)
		}
		files += " " + filepath.Base(rel)
		return nil
	})
	return strings.TrimSpace(files), err
}

func TestDependenciesComeAlong(t *testing.T) {
	dir := testdebian.Mirror(t,
		withOwnFile("top", "Pre-Depends: early\nDepends: lib (>= 2:1.0), absent | second:any, virtual,\n unused | early\nRecommends: unused"),
		withOwnFile("early", ""), withOwnFile("lib", "Depends: top"), withOwnFile("second", ""), withOwnFile("unused", ""),
		withOwnFile("provider", "Provides: other, virtual (= 1)"), withOwnFile("broken", "Depends: absent"))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for _, mirror := range []string{dir, server.URL + "/"} {
		t.Setenv(debian.MirrorVariable, mirror)
		if got, err := unpack(t, nil, "top"); err != nil || got != "early lib provider second top" {
			t.Errorf("from %s: %q, %v", mirror, got, err)
		}
	}
	if got, err := unpack(t, func(name string) bool { return name == "lib" }, "top"); err != nil || got != "lib top" {
		t.Errorf("following one: %q, %v", got, err)
	}
	if _, err := unpack(t, nil, "broken"); err == nil || !strings.Contains(err.Error(), "no package absent, which broken needs") {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsUnpackedFromADamagedMirror(t *testing.T) {
	release := "dists/" + debian.Suite()
	for _, c := range []struct{ file, old, changed, want string }{
		{"pool/one_1.0+b1.deb", "usr/one", "usr/two", "wrong checksum"},
		{release + "/main/binary-" + testdebian.Arch + "/Packages.xz", "YZ", "ZZ", "wrong checksum"},
		{release + "/InRelease", "Packages.xz", "Packages.gz", "does not bear Debian's signature"},
		{release + "/InRelease", "BEGIN PGP SIGNED", "", "is not signed"},
		{"key.gpg", "site", "none", debian.KeyringVariable},
	} {
		file := filepath.Join(testdebian.Mirror(t, withOwnFile("one", "")), c.file)
		data, _ := os.ReadFile(file)
		if err := os.WriteFile(file, bytes.ReplaceAll(data, []byte(c.old), []byte(c.changed)), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := unpack(t, nil, "one"); got != "" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %q, %v; want %q", c.file, got, err, c.want)
		}
	}
	testdebian.Mirror(t, withOwnFile("one", ""))
	t.Setenv(debian.KeyringVariable, "")
	if _, err := unpack(t, nil, "one"); err == nil || !strings.Contains(err.Error(), "does not bear Debian's signature") {
		t.Errorf("with an unknown key: %v", err)
	}
}

func TestNothingIsWrittenOutsideTheDirectory(t *testing.T) {
	outside := t.TempDir()
	testdebian.Mirror(t, testdebian.Package{Name: "one", Files: map[string]string{"lib": "-> " + outside, "lib/file": "text"}})
	if _, err := unpack(t, nil, "one"); err == nil || fsutil.Exists(outside+"/file") {
		t.Errorf("got %v", err)
	}
}

func TestWithoutAptTheMirrorMustBeNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(debian.MirrorVariable, "")
	if _, err := debian.Mirrors(t.Context()); err == nil || !strings.Contains(err.Error(), "set "+debian.MirrorVariable) {
		t.Errorf("got %v", err)
	}
}

// Package testdebian makes a small, signed copy of Debian's archive for a test.
package testdebian

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/ulikunitz/xz"

	"github.com/mpiport/mpiport/internal/base/debian"
	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Arch is the architecture of the packages: this machine's.
const Arch = runtime.GOARCH

// Package is one to be put in the archive.
type Package struct {
	Name string
	// Control holds further lines of its entry in the index.
	Control string
	// Files has each file's contents, or for a link "-> TARGET".
	Files map[string]string
}

// Mirror writes an archive, sets the variables that make it the one in use, and returns its directory.
func Mirror(t testing.TB, packages ...Package) string {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, data []byte) { must(t, fsutil.WriteFile(filepath.Join(dir, name), data, 0o644)) }
	var index []byte
	for _, p := range packages {
		deb, name := Deb(t, p.Files), "pool/"+p.Name+"_1.0+b1.deb"
		write(name, deb)
		index = fmt.Appendf(index, "Package: %s\nFilename: %s\nSHA256: %x\nDescription: one\n two: three\n%s\n\n", p.Name, name, sha256.Sum256(deb), p.Control)
	}
	const indexName = "main/binary-" + Arch + "/Packages.xz"
	release, index := "dists/"+debian.Suite()+"/", compress(t, index)
	write(release+indexName, index)

	key, err := openpgp.NewEntity("site", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	must(t, err)
	var signed, public bytes.Buffer
	text, err := clearsign.Encode(&signed, key.PrivateKey, nil)
	must(t, err)
	fmt.Fprintf(text, "Codename: %s\nSHA256:\n %x %d %s\n", debian.Suite(), sha256.Sum256(index), len(index), indexName)
	must(t, text.Close())
	must(t, key.Serialize(&public))
	write(release+"InRelease", signed.Bytes())
	write("key.gpg", public.Bytes())
	t.Setenv(debian.MirrorVariable, dir)
	t.Setenv(debian.KeyringVariable, filepath.Join(dir, "key.gpg"))
	return dir
}

// Deb packs files as Package.Files describes them. All are executable.
func Deb(t testing.TB, files map[string]string) []byte {
	t.Helper()
	var data bytes.Buffer
	entries := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, entries.WriteHeader(&tar.Header{Name: "./" + path.Dir(name), Typeflag: tar.TypeDir}))
		if target, isLink := strings.CutPrefix(files[name], "-> "); isLink {
			must(t, entries.WriteHeader(&tar.Header{Name: "./" + name, Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		must(t, entries.WriteHeader(&tar.Header{Name: "./" + name, Mode: 0o4755, Size: int64(len(files[name]))}))
		_, err := entries.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, entries.Close())
	deb := []byte("!<arch>\n")
	for _, member := range [][2]string{{"debian-binary", "2.0\n"}, {"control.tar", "odd"}, {"data.tar", data.String()}} {
		deb = fmt.Appendf(deb, "%-48s%-10d`\n%s%s", member[0], len(member[1]), member[1], "\n"[:len(member[1])%2])
	}
	return deb
}

func compress(t testing.TB, data []byte) []byte {
	var packed bytes.Buffer
	w, err := xz.NewWriter(&packed)
	must(t, err)
	_, err = w.Write(data)
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

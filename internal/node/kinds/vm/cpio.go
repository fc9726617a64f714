package vm

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// archive is an initramfs in the making, in cpio's "newc" format.
type archive struct {
	data bytes.Buffer
	// paths holds the absolute path of each entry.
	paths map[string]bool
}

func newArchive() *archive { return &archive{paths: map[string]bool{"/": true}} }

func (a *archive) directory(name string) { a.add(name, unix.S_IFDIR|0o755, nil) }

func (a *archive) link(name, target string) { a.add(name, unix.S_IFLNK|0o777, []byte(target)) }

func (a *archive) text(name, text string) { a.add(name, unix.S_IFREG|0o644, []byte(text)) }

func (a *archive) program(name string, code []byte) { a.add(name, unix.S_IFREG|0o755, code) }

func (a *archive) copy(name, hostPath string) error {
	code, err := os.ReadFile(hostPath)
	if err == nil {
		a.program(name, code)
	}
	return err
}

// add makes the entry's parents too. The first entry of a name stands.
func (a *archive) add(name string, mode uint32, content []byte) {
	if a.paths[name] {
		return
	}
	a.directory(path.Dir(name))
	a.paths[name] = true
	a.write(strings.TrimPrefix(name, "/"), mode, content)
}

func (a *archive) write(name string, mode uint32, content []byte) {
	const inode, owner, group, links, modified, device, checksum = 0, 0, 0, 1, 0, 0, 0
	a.data.WriteString("070701")
	for _, field := range []int64{
		inode, int64(mode), owner, group, links, modified, int64(len(content)),
		device, device, device, device, int64(len(name) + 1), checksum,
	} {
		fmt.Fprintf(&a.data, "%08x", field)
	}
	for _, part := range [][]byte{[]byte(name + "\x00"), content} {
		a.data.Write(part)
		a.data.Write(make([]byte, -a.data.Len()&3))
	}
}

func (a *archive) save(path string) error {
	a.write("TRAILER!!!", 0, nil)
	return os.WriteFile(path, a.data.Bytes(), 0o600)
}

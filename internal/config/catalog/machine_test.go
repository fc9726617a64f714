package catalog

import (
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/mpiport/mpiport"
)

func TestTheTableCompletesAPlatform(t *testing.T) {
	cases := [][2]string{
		{`arch = "ppc64"`, "ppc64 powerpc64-linux-gnu [] EM_PPC64, 64-bit, big-endian /lib64/ld64.so.1 qemu-ppc64 []"},
		{`triple = "sparc64-linux-gnu"`, "sparc64 sparc64-linux-gnu [] EM_SPARCV9, 64-bit, big-endian /lib64/ld-linux.so.2 qemu-sparc64 []"},
		// uname -m tells neither the byte order nor the ABI.
		{"arch = 'mips64'\ntriple = 'mips64el-linux-gnuabi64'", "mips64el mips64el-linux-gnuabi64 [] EM_MIPS, 64-bit, little-endian /lib64/ld.so.1 qemu-mips64el []"},
		{"arch = 'armv7l'\ntriple = 'arm-linux-gnueabi'", "armv5tel arm-linux-gnueabi [] EM_ARM, 32-bit, little-endian /lib/ld-linux.so.3 qemu-arm [armv7l]"},
		// What the parent says of glibc does not carry over.
		{"extends = 'aarch64'\ntriple = 'aarch64-linux-musl'", "aarch64 aarch64-linux-musl [] EM_AARCH64, 64-bit, little-endian /lib/ld-musl-aarch64.so.1 qemu-aarch64 []"},
		// The file's own keys stand.
		{"arch = 'riscv64'\nloader = '/lib/ld.so'\nqemu = 'own'", "riscv64 riscv64-linux-gnu [] EM_RISCV, 64-bit, little-endian /lib/ld.so qemu-own []"},
		{"arch = 'i686'\ntriple = 'x86_64-linux-gnu'\nelf_machine = 'EM_386'", "i686 x86_64-linux-gnu [] EM_386, 32-bit, little-endian /lib/ld-linux.so.2 qemu-i386 []"},
		{"arch = 'mips64'\ntriple = 'mips64-linux-gnuabin32'\nelf_machine = 'EM_MIPS'", "mips64 mips64-linux-gnuabin32 [] EM_MIPS  qemu- []"},
	}
	site := fstest.MapFS{}
	for i, c := range cases {
		site[fmt.Sprintf("platforms/p%d.toml", i)] = &fstest.MapFile{Data: []byte(c[0])}
	}
	loaded, err := load([]layer{{files: fs.FS(mpiport.Data)}, {files: site, dir: "site"}})
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		p := loaded.platforms[fmt.Sprint("p", i)]
		if got := fmt.Sprintf("%s %s %v %s %s qemu-%s %v", p.Arch, p.Triple, p.OtherTriples, p.ELF(), p.Loader, p.QEMU, p.RunsOn); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

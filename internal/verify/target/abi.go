// Package target holds an install's files, and a node's facts, against the platform that they are taken for.
package target

import (
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/platform"
)

// CheckInstall names the first program or library under prefix that is not one for the platform.
func CheckInstall(p *platform.Platform, prefix string) error {
	return fsutil.Walk(prefix, func(rel string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() {
			return nil
		}
		if fault := Mismatch(p, filepath.Join(prefix, rel)); fault != "" {
			return fmt.Errorf("%s %s; check the platform's compiler and its flags, or else its triple and loader", rel, fault)
		}
		return nil
	})
}

// Mismatch says how a file differs from a platform's, in words that follow its name. It is "" for one that is no program or library.
func Mismatch(p *platform.Platform, name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	f, err := elf.NewFile(file)
	if err != nil || f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN {
		return ""
	}
	if got := architecture.OfFile(f); !p.ELF().Accepts(got) {
		return fmt.Sprintf("is for %s, and platform %s is %s", got, p.Name, p.ELF())
	}
	// Only the names count: Nix and Gentoo's prefixes keep the same loader in a directory of their own.
	if got := architecture.Interpreter(f); got != "" && p.Loader != "" && path.Base(got) != path.Base(p.Loader) {
		return fmt.Sprintf("asks for the loader %s, and platform %s has %s", got, p.Name, p.Loader)
	}
	needed, _ := f.ImportedLibraries() // a static file has none
	for _, library := range needed {
		if own := libcNames[p.Libc()]; own != nil && anyLibc.MatchString(library) && !own.MatchString(library) {
			return fmt.Sprintf("needs the C library %s, which is not that of platform %s (%s)", library, p.Name, p.Triple)
		}
	}
	// A platform that names a loader of its own may well have an ABI of its own.
	a := p.Architecture
	if flags := headerFlags(f, file); slices.Contains([]string{a.Loader, a.MuslLoader}, p.Loader) && flags&a.ABI.Mask != a.ABI.Flags {
		return fmt.Sprintf("has the ELF flags %#x, which are not those of platform %s's ABI, %s", flags, p.Name, a.ABI.Name)
	}
	return ""
}

var (
	anyLibc   = regexp.MustCompile(`^libc\.(so|musl-)`)
	libcNames = map[string]*regexp.Regexp{
		architecture.Glibc: regexp.MustCompile(`^libc\.so\.6`),
		architecture.Musl:  regexp.MustCompile(`^libc\.(so$|musl-)`),
	}
)

// headerFlags is e_flags, which package elf does not keep.
func headerFlags(f *elf.File, file io.ReaderAt) int64 {
	offset := map[elf.Class]int64{elf.ELFCLASS32: 36, elf.ELFCLASS64: 48}[f.Class]
	var field [4]byte
	_, _ = file.ReadAt(field[:], offset) // the header has been read once
	return int64(f.ByteOrder.Uint32(field[:]))
}

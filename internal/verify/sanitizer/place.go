package sanitizer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
)

// Place is a line of source, or else an Offset in a binary. Any part may be unknown.
type Place struct {
	Function, File string
	Line           int
	Offset         string
}

var (
	// sourceRoot is the way to the source from a directory of one of our build trees, or the path of that tree.
	sourceRoot = regexp.MustCompile(`^(?:\.\./)+(?:src/)?|^/.*/[^/]+-[0-9a-f]{8}\.[0-9a-f]{6}/(?:src|objects|smoke)/`)
	// These are the sanitizers' own code and the C library's, by function, source and binary.
	runtimeFunction = regexp.MustCompile(`^(?:__interceptor_|___interceptor_|__asan|__ubsan|__sanitizer|__libc_|_start$)`)
	runtimeFile     = regexp.MustCompile(`(?:^|/)(?:libsanitizer|compiler-rt|sysdeps)/|/bits/\w+\.h$`)
	runtimeBinary   = regexp.MustCompile(`^lib(?:asan|ubsan|c|clang_rt\..*)\.so`)
)

func newPlace(function, file, line, offset string) Place {
	p := Place{Function: function}
	p.Line, _ = strconv.Atoi(line) // none is 0
	if file != "" {
		p.File = sourceRoot.ReplaceAllString(path.Clean(file), "")
	} else if offset != "" {
		p.Offset = path.Base(offset)
	}
	return p
}

func (p Place) inRuntime() bool {
	return runtimeFunction.MatchString(p.Function) || runtimeFile.MatchString(p.File) || runtimeBinary.MatchString(p.Offset)
}

// inFileOf goes by the name, as the compiler and the debugging information spell directories differently.
func (p Place) inFileOf(other Place) bool { return path.Base(p.File) == path.Base(other.File) }

func (p Place) where() string {
	if p.File != "" && p.Line > 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return cmp.Or(p.File, p.Offset)
}

func (p Place) String() string {
	if p.Function == "" {
		return p.where()
	}
	return p.where() + " in " + p.Function
}

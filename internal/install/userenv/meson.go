package userenv

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// showme answers as Open MPI's wrappers do, which are the only ones that every release of Meson can ask.
const showme = `case $3 in --showme:version) echo "$0" ;; --showme:compile) echo "$1" ;; --showme:link) echo "$2" ;; *) exit 1 ;; esac`

const pkgConfig = `case " $*" in *" ompi-"*) exit 1 ;; esac; exec pkg-config "$@"`

// mesonNames has Meson's words for a language, and for its wrapper.
var mesonNames = map[string][2]string{C: {"c", "mpicc"}, CXX: {"cpp", "mpic++"}, Fortran: {"fortran", "mpifort"}}

// mesonFile gathers a machine file's entries.
type mesonFile struct {
	strings.Builder
	// unwritable is a value that the format has no way to quote.
	unwritable string
}

func (f *mesonFile) quote(text string) string {
	if strings.ContainsAny(text, "\n\r") || strings.Contains(text, "'''") || strings.HasSuffix(text, "'") {
		f.unwritable = text
	}
	if strings.Contains(text, "'") {
		return "'''" + text + "'''"
	}
	return "'" + text + "'"
}

func (f *mesonFile) text(key, value string) { fmt.Fprintf(f, "%s = %s\n", key, f.quote(value)) }

func (f *mesonFile) list(key string, values ...string) {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, f.quote(value))
	}
	if quoted != nil {
		fmt.Fprintf(f, "%s = [%s]\n", key, strings.Join(quoted, ", "))
	}
}

// WriteMeson prints a cross file, or for this machine's own programs a native file.
func (p Project) WriteMeson(w io.Writer) error {
	var f mesonFile
	fmt.Fprintf(&f, "# %s\n# Use it as: meson setup --%s-file FILE\n", oneLine(p.Title), map[bool]string{true: "cross", false: "native"}[p.Cross])
	if len(p.Modules) > 0 {
		fmt.Fprintf(&f, "# First: module load %s\n", oneLine(strings.Join(p.Modules, " ")))
	}
	f.WriteString("\n[binaries]\n")
	for _, l := range p.Languages {
		f.list(mesonNames[l.Name][0], l.Compiler...)
	}
	for _, tool := range slices.Sorted(maps.Keys(p.Binutils)) {
		f.text(tool, p.Binutils[tool])
	}
	f.list("exe_wrapper", p.Emulator...)
	f.list("mpiexec", p.Launcher...)
	f.list("mpirun", p.Launcher...)
	f.WriteString("# These tell dependency('mpi') the flags. They do not compile.\n")
	for _, l := range p.Languages {
		if l.Link != nil {
			f.list(mesonNames[l.Name][1], "/bin/sh", "-c", showme, p.Version, shellescape.QuoteCommand(l.Compile), shellescape.QuoteCommand(l.Link))
		}
	}
	// In a cross build, Meson uses no pkg-config unless it is named.
	if !p.Cross {
		f.WriteString("# It asks pkg-config first, which may know of another Open MPI.\n")
		f.list("pkg-config", "/bin/sh", "-c", pkgConfig, "pkg-config")
		f.list("pkgconfig", "/bin/sh", "-c", pkgConfig, "pkg-config")
	}
	if len(p.CFlags) > 0 {
		f.WriteString("\n[built-in options]\n")
		f.list("c_args", p.CFlags...)
		f.list("cpp_args", p.CFlags...)
	}
	if p.Cross {
		fmt.Fprintf(&f, "\n[properties]\nneeds_exe_wrapper = %t\n\n[host_machine]\n", p.Emulator != nil)
		f.text("system", "linux")
		f.text("cpu_family", p.cpuFamily())
		f.text("cpu", p.Arch)
		f.text("endian", p.ELF.ByteOrder)
	}
	if f.unwritable != "" {
		return usage.Errorf("Meson's files cannot hold the text %q; use paths and settings without quotes and line breaks", f.unwritable)
	}
	_, err := io.WriteString(w, f.String())
	return err
}

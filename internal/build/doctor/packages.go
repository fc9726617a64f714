package doctor

import (
	_ "embed" // for packages.toml
	"fmt"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed packages.toml
var packagesFile string

// packageTable is packages.toml, which explains the fields.
type packageTable struct {
	Compiler map[string]struct {
		Apt, Dnf, Zypper []string
		Conda, Glibc     string
	}
	Emulator map[string]emulatorFamilies
	Conda    map[string][]string
}

type emulatorFamilies struct {
	Apt, Dnf, Zypper string
	Execve           bool
}

var knownPackages = sync.OnceValue(func() (table packageTable) {
	if read, err := toml.Decode(packagesFile, &table); err != nil || len(read.Undecoded()) > 0 {
		panic(fmt.Sprint("packages.toml: ", err, read.Undecoded())) // the file is embedded
	}
	return table
})

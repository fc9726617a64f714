package system

import (
	"cmp"
	"encoding/binary"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
)

// CPU describes the processors.
func CPU() *facts.CPU {
	cpu := &facts.CPU{Features: cpuidFeatures()}
	if cpu.Features == nil {
		cpu.Features = auxvFeatures(kernelfs.Host, runtime.GOARCH, binary.NativeEndian)
	}
	if !helper.Emulated() { // else /proc/cpuinfo is the host's
		cpu.Models = models(kernelfs.Host)
	}
	slices.Sort(cpu.Features)
	return cpu
}

// armCores names the cores met in clusters and on boards, by implementer and part.
var armCores = map[string]string{
	"0x41 0xd03": "Cortex-A53", "0x41 0xd05": "Cortex-A55", "0x41 0xd07": "Cortex-A57",
	"0x41 0xd08": "Cortex-A72", "0x41 0xd09": "Cortex-A73", "0x41 0xd0b": "Cortex-A76",
	"0x41 0xd0c": "Neoverse-N1", "0x41 0xd40": "Neoverse-V1", "0x41 0xd49": "Neoverse-N2",
	"0x41 0xd4f": "Neoverse-V2", "0x43 0x0a1": "ThunderX", "0x43 0x0af": "ThunderX2",
	"0x46 0x001": "A64FX", "0x48 0xd01": "Kunpeng-920",
}

var s390Processor = regexp.MustCompile(`(?m)^processor \d+:.*machine = (\w+)`)

func models(root kernelfs.Root) []facts.CPUModel {
	cpuinfo := root.Text("proc/cpuinfo")
	var names []string
	for _, match := range s390Processor.FindAllStringSubmatch(cpuinfo, -1) {
		names = append(names, "IBM Z "+match[1])
	}
	for block := range strings.SplitSeq(cpuinfo, "\n\n") {
		if kernelfs.Field(block, "processor") != "" {
			names = append(names, modelName(block))
		}
	}
	slices.Sort(names)
	var found []facts.CPUModel
	for i, name := range names {
		if i == 0 || name != names[i-1] {
			found = append(found, facts.CPUModel{Name: name})
		}
		found[len(found)-1].Count++
	}
	return found
}

func modelName(block string) string {
	field := func(name string) string { return kernelfs.Field(block, name) }
	if maker, part := field("CPU implementer"), field("CPU part"); part != "" {
		return cmp.Or(armCores[maker+" "+part], "implementer "+maker+" part "+part)
	}
	name := cmp.Or(field("model name"), field("uarch"), field("cpu"), field("isa"), "unknown")
	return strings.Join(strings.Fields(name), " ")
}

// The entries of the auxiliary vector that hold the CPU's capabilities.
const (
	atHwcap  = 16
	atHwcap2 = 26
)

type capability struct {
	name       string
	entry, bit uint64
}

var power = []capability{
	{"altivec", atHwcap, 28}, {"vsx", atHwcap, 7}, {"arch_2_07", atHwcap2, 31},
	{"arch_3_00", atHwcap2, 23}, {"arch_3_1", atHwcap2, 18}, {"mma", atHwcap2, 17},
}

// capabilities follows each architecture's hwcap header in the kernel.
var capabilities = map[string][]capability{
	"arm64": {
		{"asimd", atHwcap, 1}, {"aes", atHwcap, 3}, {"crc32", atHwcap, 7}, {"lse", atHwcap, 8},
		{"lrcpc", atHwcap, 15}, {"sve", atHwcap, 22}, {"sve2", atHwcap2, 1},
	},
	"riscv64": {
		{"a", atHwcap, 0}, {"c", atHwcap, 'c' - 'a'}, {"d", atHwcap, 'd' - 'a'},
		{"f", atHwcap, 'f' - 'a'}, {"m", atHwcap, 'm' - 'a'}, {"v", atHwcap, 'v' - 'a'},
	},
	"arm":     {{"vfp", atHwcap, 6}, {"neon", atHwcap, 12}, {"vfpv3", atHwcap, 13}, {"vfpv4", atHwcap, 16}, {"idiva", atHwcap, 17}, {"lpae", atHwcap, 20}},
	"loong64": {{"lam", atHwcap, 1}, {"ual", atHwcap, 2}, {"fpu", atHwcap, 3}, {"lsx", atHwcap, 4}, {"lasx", atHwcap, 5}},
	"ppc64":   power, "ppc64le": power,
	"s390x": {{"vx", atHwcap, 11}, {"vxe", atHwcap, 13}, {"vxe2", atHwcap, 15}},
}

// auxvFeatures is nil where they are not known. Unlike /proc/cpuinfo, the
// auxiliary vector is true under an emulator too.
func auxvFeatures(root kernelfs.Root, goarch string, order binary.ByteOrder) []string {
	auxv, err := os.ReadFile(root.Path("proc/self/auxv"))
	if err != nil || capabilities[goarch] == nil {
		return nil
	}
	entries := map[uint64]uint64{}
	size, word := 8, order.Uint64
	if goarch == "arm" {
		size, word = 4, func(b []byte) uint64 { return uint64(order.Uint32(b)) }
	}
	for ; len(auxv) >= 2*size; auxv = auxv[2*size:] {
		entries[word(auxv)] = word(auxv[size:])
	}
	found := []string{}
	for _, c := range capabilities[goarch] {
		if entries[c.entry]>>c.bit&1 != 0 {
			found = append(found, c.name)
		}
	}
	return found
}

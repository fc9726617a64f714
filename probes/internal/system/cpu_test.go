package system

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/probes/internal/kernelfs/fakeroot"
)

func TestModelsOfEachArchitecture(t *testing.T) {
	arm := func(part string) string {
		return "processor\t: 0\nBogoMIPS\t: 100.00\nCPU implementer\t: 0x41\nCPU part\t: " + part + "\n\n"
	}
	for want, cpuinfo := range map[string]string{
		"[{Cortex-A53 4} {Cortex-A57 2}]":   arm("0xd03") + arm("0xd07") + arm("0xd07") + strings.Repeat(arm("0xd03"), 3),
		"[{implementer 0x41 part 0xfff 1}]": arm("0xfff"),
		"[{Xeon CPU E5 2}]":                 strings.Repeat("processor\t: 0\ncpu family\t: 6\nmodel name\t: Xeon CPU   E5\n\n", 2),
		"[{sifive,u74-mc 1}]":               "processor\t: 0\nhart\t\t: 1\nisa\t\t: rv64imafdc\nuarch\t\t: sifive,u74-mc\n",
		"[{POWER9, altivec supported 1}]":   "processor\t: 0\ncpu\t\t: POWER9, altivec supported\n\ntimebase\t: 512000000\nmodel\t\t: 8335\n",
		"[{IBM Z 8561 2}]":                  "vendor_id : IBM/S390\n# processors : 2\n" + strings.Repeat("processor 0: version = FF,  identification = 0133E8,  machine = 8561\n", 2) + "\ncpu number : 0\n",
		"[]":                                "",
	} {
		if got := fmt.Sprint(models(fakeroot.New(t, map[string]string{"proc/cpuinfo": cpuinfo}))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFeaturesFromTheAuxiliaryVector(t *testing.T) {
	for _, c := range []struct {
		goarch        string
		order         binary.ByteOrder
		hwcap, hwcap2 uint64
		want          string
	}{
		{"arm64", binary.LittleEndian, 0x8ff, 0, "asimd aes crc32"},
		{"arm64", binary.LittleEndian, 0x400102, 2, "asimd lse sve sve2"},
		{"riscv64", binary.LittleEndian, 0x112d, 0, "a c d f m"},
		{"ppc64le", binary.LittleEndian, 0x10000080, 0x80800000, "altivec vsx arch_2_07 arch_3_00"},
		{"s390x", binary.BigEndian, 0x2800, 0, "vx vxe"},
	} {
		auxv, _ := binary.Append(nil, c.order, []uint64{6, 4096, atHwcap, c.hwcap, atHwcap2, c.hwcap2, 0, 0})
		root := fakeroot.New(t, map[string]string{"proc/self/auxv": string(auxv)})
		if got := strings.Join(auxvFeatures(root, c.goarch, c.order), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.goarch, got, c.want)
		}
	}
	if got := auxvFeatures(fakeroot.New(t, nil), "arm64", binary.LittleEndian); got != nil {
		t.Errorf("an unreadable vector gave %v", got)
	}
}

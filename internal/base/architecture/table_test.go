package architecture

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestEveryLinuxPortOfGoHasARow(t *testing.T) {
	ports, err := exec.Command("go", "tool", "dist", "list").Output()
	if err != nil {
		t.Fatal(err)
	}
	for port := range strings.FieldsSeq(string(ports)) {
		arch, isLinux := strings.CutPrefix(port, "linux/")
		if isLinux && !slices.ContainsFunc(Shipped().All, func(a Architecture) bool { return a.GOARCH == arch && a.ProbeName() == a.Name }) {
			t.Errorf("no architecture has go = %q", arch)
		}
	}
}

// Each row is held against its cross compiler, where that is installed.
func TestRowsAgreeWithTheirCompilers(t *testing.T) {
	checked := 0
	for _, a := range Shipped().All {
		program := filepath.Join(t.TempDir(), "program")
		link := exec.Command(a.Triple+"-gcc", "-x", "c", "-", "-o", program)
		link.Stdin = strings.NewReader("int main(void) { return 0; }")
		if link.Run() != nil {
			continue
		}
		f, err := elf.Open(program)
		if err != nil {
			t.Fatal(err)
		}
		if checked++; OfFile(f) != a.ELF() || Interpreter(f) != a.Loader {
			t.Errorf("%s makes %s with %s, and the table says %s with %s", a.Triple, OfFile(f), Interpreter(f), a.ELF(), a.Loader)
		}
		f.Close()
	}
	if checked == 0 {
		testenv.Lacks(t, "no compiler here goes by Debian's triple")
	}
}

func TestForTriple(t *testing.T) {
	want := map[string]string{
		"arm-none-linux-gnueabihf": "armv7l", "arm-linux-musleabi": "armv5tel", "armv7hl-redhat-linux-gnueabi": "armv7l",
		"x86_64-redhat-linux": "x86_64", "powerpc64-unknown-linux-musl": "ppc64", "mips64el-linux-musl": "mips64el", "i586-suse-linux": "i686",
		"x86_64-linux-gnux32": "", "mips64el-linux-gnuabin32": "", "or1k-linux-gnu": "", "": "",
	}
	for _, a := range Shipped().All {
		want[a.Triple] = a.Name
	}
	for triple, name := range want {
		if got, _ := Shipped().ForTriple(triple); got.Name != name {
			t.Errorf("%s: got %q, want %q", triple, got.Name, name)
		}
	}
}

func TestNameOfMachine(t *testing.T) {
	for _, c := range [][3]string{
		{"mips64", "little", "mips64el"}, {"mips64", "big", "mips64"}, {"mips", "little", "mipsel"}, {"mips64", "", "mips64"},
		{"armv8l", "little", "armv7l"}, {"i586", "", "i686"}, {"parisc64", "big", "hppa"}, {"aarch64_be", "big", "aarch64_be"},
	} {
		if got := Shipped().NameOfMachine(c[0], c[1]); got != c[2] {
			t.Errorf("%s, %s-endian: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func withSite(text string) (*Table, error) {
	shipped := must(tomlfile.Parse("linux.toml", must(mpiport.Data.Open(Dir+"/linux.toml"))))
	site, err := tomlfile.Parse("site.toml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return Load([]*tomlfile.Document{shipped, site})
}

const newRow = `other_systems = ["haiku"]
[architecture.octeon]
triple = "octeon-linux-gnuabi64"
elf_machine = "EM_MIPS"
word_bits = 64
byte_order = "big"
go = "mips64"
`

func TestASiteAddsRowsAndChangesKeys(t *testing.T) {
	table, err := withSite(newRow + "[architecture.riscv64.audit]\ncache_line = 128\n")
	if err != nil {
		t.Fatal(err)
	}
	added, _ := table.ForTriple("octeon-acme-linux-gnuabi64")
	changed, _ := table.Find("riscv64")
	if added.ProbeName() != "mips64" || changed.Audit.CacheLine != 128 || changed.Audit.LargestPage != 4096 || changed.GOARCH != "riscv64" {
		t.Errorf("%+v\n%+v", added, changed)
	}
	if !slices.Contains(table.OtherSystems, "haiku") || !slices.Contains(table.OtherSystems, "windows") {
		t.Errorf("other_systems: %v", table.OtherSystems)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		`word_bits = 16`:                           "32 or 64",
		`byte_order = "middle"`:                    "little",
		`elf_machine = "MIPS"`:                     "EM_MIPS",
		`qemu = "../sh"`:                           "one word",
		`loader = "ld.so.1"`:                       "absolute",
		`go_baseline = "GOFLAGS=-toolexec"`:        "GOARM=7",
		`abi = { mask = 1, flags = 2 }`:            "mask",
		`audit.cache_line = 48`:                    "power of two",
		`audit.unaligned = "fast"`:                 "slow",
		`audit.operands = "("`:                     "missing closing",
		`audit.instructions = [{ atomic = true }]`: "needs code",
		`triple = ""`:                              "needs triple",
	} {
		_, err := withSite("[architecture.sh4]\n" + line)
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), "site.toml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(newRow)
	f.Add("\ufeff" + strings.ReplaceAll(newRow, "\n", "\r\n"))
	f.Add("[architecture.sh4.audit]\ninstructions = [{ code = 'synco', orders = 'load-load' }]")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := withSite(text)
		if err != nil {
			if !usage.Is(err) {
				t.Fatalf("not a usage error: %v", err)
			}
			return
		}
		for _, a := range table.All {
			if found, _ := table.Find(a.Name); found.Name != a.Name || !a.Fits(a.Triple) {
				t.Fatalf("%+v cannot be found", a)
			}
		}
	})
}

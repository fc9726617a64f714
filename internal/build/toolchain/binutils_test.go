package toolchain

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/plan"
)

func TestBinutilsAreThoseBesideTheCompiler(t *testing.T) {
	dir := t.TempDir()
	for _, name := range strings.Fields(`host/ar host/strip host/gcc host/t-gcc host/t-ar host/t-strip
		vendor/v-none-gcc-13 vendor/v-none-ar vendor/v-none-strip vendor/ar llvm/clang llvm/llvm-ar plain/gcc plain/ar alone/v-gcc alone/ar`) {
		if err := fsutil.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for cc, want := range map[string]string{
		"t-gcc":                         "",
		"@/host/t-gcc":                  "",
		"@/vendor/v-none-gcc-13 -O2":    "AR=@/vendor/v-none-ar STRIP=@/vendor/v-none-strip",
		"ccache @/vendor/v-none-gcc-13": "AR=@/vendor/v-none-ar STRIP=@/vendor/v-none-strip",
		"@/llvm/clang --target=t":       "AR=@/llvm/llvm-ar",
		"@/plain/gcc":                   "AR=@/plain/ar",
		"@/alone/v-gcc":                 "",
		"@/absent/gcc":                  "",
	} {
		toolchain := plan.Toolchain{Cross: true, Triple: "t", CC: strings.ReplaceAll(cc, "@", dir)}
		if got := strings.ReplaceAll(strings.Join(Binutils(toolchain, process.Env{"PATH=" + dir + "/host"}), " "), dir, "@"); got != want {
			t.Errorf("%s: got %q, want %q", cc, got, want)
		}
	}
}

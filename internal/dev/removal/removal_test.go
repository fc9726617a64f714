package removal

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// realInstall is the one that MPIPORT_BARRIERS_PREFIX names, with this checkout's mpiport.
func realInstall(b *testing.B) install {
	b.Helper()
	i := install{filepath.Join(b.TempDir(), "mpiport"), os.Getenv("MPIPORT_BARRIERS_PREFIX")}
	if i.prefix == "" {
		testenv.Lacks(b, "set MPIPORT_BARRIERS_PREFIX to an install from mpiport build aarch64 --with debug")
	}
	if err := (process.Command{Args: []string{"go", "build", "-o", i.command, "../../../cmd/mpiport"}}).Run(b.Context()); err != nil {
		b.Fatal(err)
	}
	return i
}

func BenchmarkRemovedBarriers(b *testing.B) {
	i := realInstall(b)
	for b.Loop() {
		counts, err := Measure(b.Context(), Options{i.command, i.prefix, regexp.MustCompile(os.Getenv("MPIPORT_BARRIERS_ONLY")), os.Stdout})
		if err != nil || counts.Unexplained > 0 {
			b.Fatalf("%+v, %v", counts, err)
		}
	}
}

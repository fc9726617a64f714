package command_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/install"
)

// addFabric gives tiny the option fab, and the site a library for it.
const addFabric = `mkdir fab site/recipes/tiny
cat >fab/configure <<'END'
#!/bin/sh
to='$(DESTDIR)'${1#--prefix=}
printf 'all:\n\tgcc -shared -fPIC -o libfab.so -x c /dev/null\ninstall:\n\tinstall -D libfab.so %s/lib/libfab.so\n' "$to" >Makefile
END
chmod +x fab/configure
tar -czf mirror/fab-1.0.tar.gz fab
cat >site/recipes/fab.toml <<END
library = true
release = [{ version = "1.0", url = "https://fab.invalid/fab-1.0.tar.gz", sha256 = "$(sha256sum <mirror/fab-1.0.tar.gz | cut -c1-64)" }]
END
cat >site/recipes/tiny/fab.toml <<'END'
option.fab = { why = "A fabric.", value = "DIR", library = "libfab.so", builds = "fab" }
make = [{ flags = ["CC=gcc -L{fab}/lib -Wl,-rpath,{fab}/lib -Wl,--no-as-needed -lfab"], why = "Links it." }]
END`

func TestHostsThatCannotSeeTheHomeFindABuiltLibrary(t *testing.T) {
	testcluster.WithSSH(t)
	setUp := exec.Command("sh", "-ec", addFabric)
	setUp.Dir = useTiny(t)
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	for _, where := range []string{"--on=ssh:n1", "--build-on=ssh:n2"} {
		t.Setenv("MPIPORT_HOME", t.TempDir())
		c := smokeCell(t, 0, "mpiport", "build", "native", "--stack=tiny", "--with=fab", "--build-library=fab", where, "--test=startup")
		if _, links := install.Inspect(filepath.Join(c.Prefix, "lib/libmpi.so")); !slices.Contains(links, "libfab.so") || len(c.Tests) == 0 {
			t.Errorf("%s: it links %v, and got %+v", where, links, c)
		}
	}
}

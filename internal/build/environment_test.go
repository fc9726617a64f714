package build

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/modules"
)

func TestABuildFindsItsCompilerThroughItsModulesAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, project("", "all:\n\tsitecc --version; echo site=$$SITE_ROOT"), 1)
	f.write("module/bin/sitecc", "#!/bin/sh\ntest \"$1\" = --version && echo site compiler 1 || exec gcc \"$@\"\n")
	f.setPlatform("[toolchain]\ncc = 'sitecc'")
	if err := f.try(t.Context(), &f.builder, f.slot); err == nil {
		t.Fatal("the compiler was found without its module")
	}
	f.loaded = modules.Settings{"PATH": filepath.Join(f.dir, "module", "bin"), "SITE_ROOT": "/site"}
	f.build()
	if log := f.log("make"); !strings.Contains(log, "site compiler 1") || !strings.Contains(log, "site=/site") {
		t.Errorf("make did not have the module:\n%s", log)
	}
}

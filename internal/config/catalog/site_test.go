package catalog_test

import (
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/catalog"
)

// A site may have had its own platform for an architecture before one was shipped.
func TestASiteKeepsItsAliasAndItsGenericPlatform(t *testing.T) {
	site := t.TempDir()
	if err := fsutil.WriteFile(filepath.Join(site, "platforms/sifive.toml"), []byte("extends = 'riscv64'\naliases = ['riscv64']\ngeneric = true"), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := catalog.Load([]string{site})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"riscv64", catalog.Native} {
		if p, err := c.Platform(name, "riscv64"); err != nil || p.Name != "sifive" {
			t.Errorf("%s is %+v, %v", name, p, err)
		}
	}
}

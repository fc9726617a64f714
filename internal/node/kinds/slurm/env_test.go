package slurm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
)

func TestSlurmMayComeFromAModule(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "srun"), []byte("#!/bin/sh\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	t.Setenv("SLURM_JOB_ID", "7")
	t.Setenv("SLURM_JOB_NODELIST", "n1")
	if _, err := Open(t.Context(), nodespec.MustParse("slurm"), node.Options{}); err == nil {
		t.Error("it opens without srun")
	}
	if _, err := Open(t.Context(), nodespec.MustParse("slurm"), node.Options{Env: process.Env{"PATH=" + dir}}); err != nil {
		t.Error(err)
	}
}

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestWrappersFindTheirOwnPrefix(t *testing.T) {
	testenv.Need(t, "perl")
	for _, script := range []string{
		"#!/bin/sh\necho /opt/mpi \"-I/opt/mpi/include\" /opt/mpi-tools/cc\n",
		"#!/usr/bin/env perl\nprint \"/opt/mpi -I/opt/mpi/include /opt/mpi-tools/cc\\n\";\n",
	} {
		dir, link := t.TempDir(), filepath.Join(t.TempDir(), "mpicc")
		wrapper := filepath.Join(dir, "bin", "mpicc")
		for _, err := range []error{fsutil.WriteFile(wrapper, []byte(script), 0o777), os.Symlink(wrapper, link), relocation{dir: dir, prefix: "/opt/mpi"}.wrapper("bin/mpicc")} {
			if err != nil {
				t.Fatal(err)
			}
		}
		out, err := exec.Command(link).CombinedOutput()
		if want := dir + " -I" + dir + "/include /opt/mpi-tools/cc\n"; err != nil || string(out) != want {
			t.Errorf("got %q, %v; want %q", out, err, want)
		}
	}
}

func TestRunPaths(t *testing.T) {
	r := relocation{prefix: "/opt/mpi", buildTree: []string{"/scratch/tree"}}
	got, err := r.runPath("bin/a", "/scratch/tree/a/.libs:/opt/rdma/lib:/opt/mpi/lib")
	if want := "$ORIGIN/../lib:/opt/rdma/lib"; err != nil || strings.TrimRight(string(got), "\x00") != want {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
	// Left absolute, it would load the library of the install that it is to replace.
	if _, err := r.runPath("bin/a", "/opt/mpi/lib"); err == nil || !strings.Contains(err.Error(), "2 characters longer") {
		t.Errorf("got %v", err)
	}
}

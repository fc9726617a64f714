package node_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/node"
)

func TestQEMUUserRunsProgramsThatStartPrograms(t *testing.T) {
	target, compiler := foreignTarget(t)
	program := compileC(t, compiler, "machine.c")
	var progress bytes.Buffer
	n := openNode(t, "", node.Options{Target: target, Progress: &progress})
	if n.Name() != "qemu-user" || !n.Emulated() || !strings.Contains(progress.String(), "Falling back to qemu-user, because") {
		t.Errorf("opened %s, saying %q", n.Name(), &progress)
	}
	got := outputOf(t, n, node.Job{Args: []string{program, "again"}})
	if want := fmt.Sprintf("%s %d ", target.Arch, os.Getuid()); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

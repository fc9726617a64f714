package session

import (
	"context"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
)

// hostsOnly is a node for building jobs, not for running them.
type hostsOnly struct {
	node.Node
	hosts []string
}

func (h hostsOnly) Name() string    { return "test" }
func (h hostsOnly) Emulated() bool  { return false }
func (h hostsOnly) Hosts() []string { return h.hosts }

func (h hostsOnly) Provide(_ context.Context, dir string) (string, error) { return dir, nil }

// foreignLibrary is the ELF header of a library for m68k.
var foreignLibrary = "\x7fELF\x01\x02\x01" + strings.Repeat("\x00", 9) + "\x00\x03\x00\x04\x00\x00\x00\x01" + strings.Repeat("\x00", 28)

func openMPIFiles() map[string]string {
	return map[string]string{
		"include/mpi.h": "#define OMPI_MAJOR_VERSION 4\r\n#define OMPI_MINOR_VERSION 1\r\n#define OMPI_RELEASE_VERSION 8\r\n",
		"lib/libmpi.la": "", "lib/libmpi.so": "", "bin/mpiexec": "",
	}
}

func offlineRequest(t *testing.T, files map[string]string, hosts ...string) Request {
	found := must(install.Identify(t.Context(), writeFiles(t, files), shipped(t).Recipes()))(t)
	return Request{Install: found, Node: hostsOnly{hosts: hosts}, WorkDir: t.TempDir()}
}

func TestBadOptionsAreUsageErrors(t *testing.T) {
	for message, options := range map[string]Options{
		`did you mean "pingpong"`: {Tests: []string{"ping-pong"}},
		`did you mean "core"`:     {Bind: "cores"},
		"--repeat":                {Repeat: -1},
		"--timeout":               {Timeout: -1},
		"--nodes -1":              {Nodes: -1},
		"--nodes 2: test has":     {Nodes: 2},
		"--ppn 2000":              {Nodes: 2000, PerNode: 2000},
		"one rank":                {PerNode: 1},
		"no such file":            {Program: "nonesuch.c"},
		"ends in .c":              {Program: "session.go"},
	} {
		request := offlineRequest(t, openMPIFiles(), "n1")
		request.Options = options
		if _, err := Run(t.Context(), request); !usage.Is(err) || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v: got %v, want a usage error with %q", options, err, message)
		}
	}
}

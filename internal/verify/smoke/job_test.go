package smoke

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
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

func paperRequest(t *testing.T, files map[string]string, hosts ...string) Request {
	found := must(install.Identify(t.Context(), writeFiles(t, files), shipped(t).Recipes()))(t)
	return Request{Install: found, Node: hostsOnly{hosts: hosts}, WorkDir: t.TempDir()}
}

func transportNames(t *testing.T, request Request) string {
	var names []string
	for _, transport := range must(newSession(request))(t).transports() {
		names = append(names, transport.Name)
	}
	return strings.Join(names, " ")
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
		"ends in .c":              {Program: "job.go"},
	} {
		request := paperRequest(t, openMPIFiles(), "n1")
		request.Options = options
		if _, err := Run(t.Context(), request); !usage.Is(err) || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v: got %v, want a usage error with %q", options, err, message)
		}
	}
}

func TestJobOnACopyAcrossHosts(t *testing.T) {
	request := paperRequest(t, openMPIFiles(), "n1", "n2", "n3")
	request.Nodes, request.Bind = 2, "core"
	request.Facts = []facts.Node{{Name: "n3", Facts: facts.Facts{CMA: &facts.CMA{Access: facts.Denied}}}}
	s := must(newSession(request))(t)
	s.nodePrefix = "/copy"
	job := s.job(defaultTransport, 4, []string{"program"})
	line := shellLine(job.Env, job.Args)
	checkContains(t, line, "OPAL_PREFIX=/copy ", "LD_LIBRARY_PATH=/copy/lib ", " /copy/bin/mpiexec ",
		"--host n1:4,n2:4 ", "plm_rsh_agent '{rsh}'", "--bind-to core", "-x OPAL_PREFIX ", "-n 8 program")
	// The host that would need tuning is not in the job.
	if strings.Contains(line, "if_include") || strings.Contains(line, "single_copy") || len(job.Hosts) != 2 {
		t.Error(line, job.Hosts)
	}
}

func TestJobOnOneHostKeepsToLoopback(t *testing.T) {
	s := must(newSession(paperRequest(t, openMPIFiles(), "n1")))(t)
	s.nodePrefix = s.Prefix
	job := s.job(defaultTransport, 3, nil)
	line := shellLine(job.Env, job.Args)
	checkContains(t, line, "btl_tcp_if_include=lo", "oob_tcp_if_include lo", "OPAL_PREFIX=")
	if strings.Contains(line, "LD_LIBRARY_PATH") || strings.Contains(line, "n1") {
		t.Error(line)
	}
}

func TestVerbsNeedsTheBuildAndEveryHost(t *testing.T) {
	withVerbs := openMPIFiles()
	withVerbs["share/openmpi/help-mpi-btl-openib.txt"] = ""
	usable := facts.Node{Facts: facts.Facts{Verbs: &facts.Verbs{Status: facts.VerbsOK}}}
	for _, c := range []struct {
		files map[string]string
		hosts []facts.Node
		want  string
	}{
		{withVerbs, []facts.Node{usable}, "shm tcp verbs"},
		{withVerbs, []facts.Node{usable, usable}, "default tcp verbs"},
		{withVerbs, []facts.Node{usable, {}}, "default tcp"},
		{openMPIFiles(), []facts.Node{usable}, "shm tcp"},
	} {
		request := paperRequest(t, c.files, []string{"n1", "n2"}[:len(c.hosts)]...)
		request.Facts = c.hosts
		if got := transportNames(t, request); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestSweepSizes(t *testing.T) {
	sizes := sweepSizes([]int{4, 100})
	if !slices.Equal(sizes[:14], []int{0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 99, 100, 101, 128}) || len(sizes) != 29 || sizes[28] != 4<<20 {
		t.Error(sizes)
	}
}

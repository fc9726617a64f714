package launch

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
)

func transportNames(t *testing.T, config Config) string {
	var names []string
	for _, transport := range must(New(config))(t).Transports() {
		names = append(names, transport.Name)
	}
	return strings.Join(names, " ")
}

func TestJobOnACopyAcrossHosts(t *testing.T) {
	config := offlineConfig(t, openMPIFiles(), "n1", "n2", "n3")
	config.Nodes, config.Bind = 2, "core"
	config.Facts = []facts.Node{{Name: "n3", Facts: facts.Facts{CMA: &facts.CMA{Access: facts.Denied}}}}
	b := must(New(config))(t)
	b.NodePrefix = "/copy"
	job := b.nodeJob(Job{PerNode: 4, Command: []string{"program"}})
	line := ShellLine(job.Env, job.Args)
	checkContains(t, line, "OPAL_PREFIX=/copy ", "LD_LIBRARY_PATH=/copy/lib ", " /copy/bin/mpiexec ",
		"--host n1:4,n2:4 ", "plm_rsh_agent '{rsh}'", "--bind-to core", "-x OPAL_PREFIX ", "-n 8 program")
	// The host that would need tuning is not in the job.
	if strings.Contains(line, "if_include") || strings.Contains(line, "single_copy") || len(job.Hosts) != 2 {
		t.Error(line, job.Hosts)
	}
}

func TestJobOnOneHostKeepsToLoopback(t *testing.T) {
	b := must(New(offlineConfig(t, openMPIFiles(), "n1")))(t)
	b.NodePrefix = b.Prefix
	job := b.nodeJob(Job{PerNode: 3})
	line := ShellLine(job.Env, job.Args)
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
		config := offlineConfig(t, c.files, []string{"n1", "n2"}[:len(c.hosts)]...)
		config.Facts = c.hosts
		if got := transportNames(t, config); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRankHostsHasAnEntryForEachRank(t *testing.T) {
	config := offlineConfig(t, openMPIFiles(), "n1", "n2")
	config.Nodes = 2
	if got := must(New(config))(t).placeholders(3).Replace("{rank_hosts}"); got != "n1,n1,n1,n2,n2,n2" {
		t.Error(got)
	}
}

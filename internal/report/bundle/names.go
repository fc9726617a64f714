package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/hostlist"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/report/redact"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// namesIn gathers the names that the runs have recorded, and this machine's.
func namesIn(s *summary.Summary, more []string) *redact.Redactor {
	names := redact.New()
	for _, name := range more {
		names.Add(redact.Other, name)
	}
	for _, e := range s.Cells {
		names.Exempt(e.Stack)
		for _, n := range e.Nodes {
			names.Exempt(n.Facts.Arch)
		}
	}
	// An install that one user built may be in another's run.
	origins := []runs.Origin{runs.Here(nil)}
	for _, r := range s.Merged {
		origins = append(origins, r.Origin)
	}
	for _, origin := range slices.Backward(origins) {
		names.Add(redact.User, origin.User)
		names.Add(redact.Host, origin.Host)
		if path.IsAbs(origin.Home) {
			names.AddHome(origin.Home)
			names.AddHome(home.Physical(origin.Home))
		}
		addCommand(names, origin)
	}
	addNodes(names, s.Nodes)
	for _, e := range s.Cells {
		addHost(names, e.BuiltOn)
		addSpec(names, e.Node)
		addNodes(names, e.Nodes)
		for _, test := range e.Tests {
			for _, rank := range test.Ranks {
				addHost(names, rank.Host)
			}
			for _, host := range test.Hosts {
				addHost(names, host)
			}
		}
	}
	return names
}

// addCommand takes the hosts from the flags, as one that never answered is nowhere else. An account often names a person.
func addCommand(names *redact.Redactor, o runs.Origin) {
	for _, spec := range append(o.Flag("--on"), o.Flag("--build-on")...) {
		addSpec(names, spec)
	}
	for _, account := range append(o.Flag("--account"), o.Flag("--reservation")...) {
		names.Add(redact.User, account)
	}
}

func addSpec(names *redact.Redactor, spec string) {
	// Not nodespec.Parse, which would read a host file: a run may come from anybody.
	if kind, list, _ := strings.Cut(spec, ":"); strings.EqualFold(kind, string(nodespec.SSH)) && !strings.HasPrefix(strings.TrimSpace(list), "@") {
		hosts, _ := hostlist.Parse(list)
		for _, host := range hosts {
			addHost(names, host)
		}
	}
}

func addNodes(names *redact.Redactor, nodes []facts.Node) {
	for _, n := range nodes {
		if !n.Emulated {
			addHost(names, n.Name)
		}
		if own := n.Facts.Hostname; own != nil {
			for _, name := range append([]string{own.Name}, own.Addresses...) {
				names.Add(redact.Host, name)
			}
		}
	}
}

func addHost(names *redact.Redactor, host string) {
	if user, rest, hasUser := strings.Cut(host, "@"); hasUser {
		names.Add(redact.User, user)
		host = rest
	}
	names.Add(redact.Host, host)
}

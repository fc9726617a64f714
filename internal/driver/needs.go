package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/verify/needs"
)

// needsOf has nothing for a distribution's package, which its own hosts have whole.
func needsOf(i install.Install) needs.Needs {
	if roots := i.Programs(); roots != nil {
		return needs.Of(i.Prefix, roots, slices.Concat(i.Recipe.Identify.Libraries, i.Recipe.Install.Optional))
	}
	return needs.Needs{}
}

// compareNeeds names what the hosts of a job lack, before anything is copied to them.
// This machine has what it linked, and an emulated one is given it.
func compareNeeds(ctx context.Context, n node.Node, i install.Install, tests Tests) (lacks []finding.Finding, fatal bool, err error) {
	if !tests.on().isRemote() {
		return nil, false, nil
	}
	hosts := n.Hosts()
	lacks, err = needsOf(i).Compare(ctx, n, nil, hosts[:min(cmp.Or(tests.Nodes, len(hosts)), len(hosts))])
	return lacks, slices.ContainsFunc(lacks, func(f finding.Finding) bool { return f.Severity == finding.Fatal }), err
}

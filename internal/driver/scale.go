package driver

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/verify/scale"
)

// Scale judges a job on a stack, given as NAME or NAME@VERSION.
func (d *Driver) Scale(stack string, req scale.Request) (scale.Report, error) {
	name, wanted, _ := strings.Cut(stack, "@")
	r, err := d.Catalog.Recipe(name)
	if err != nil {
		return scale.Report{}, err
	}
	req.Version = wanted
	if req.FactsFile != "" {
		measured, err := readFacts(req.FactsFile)
		if err != nil {
			return scale.Report{}, err
		}
		if req.Facts = measured.Nodes; !slices.ContainsFunc(req.Facts, func(n facts.Node) bool { return n.Error == "" }) {
			return scale.Report{}, usage.Errorf("%s holds no node that answered; probe one that is up", req.FactsFile)
		}
	}
	return scale.Judge(r, req)
}

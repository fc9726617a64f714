// Package scale says whether a job fits a stack's limits and its nodes', and what would. It runs nothing.
package scale

import (
	"cmp"
	"math"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// Layout is the shape of a job.
type Layout struct {
	Nodes int64 `json:"nodes"`
	// PPN is the processes on each node, and Threads the threads in each process.
	PPN     int64 `json:"ppn"`
	Threads int64 `json:"threads"`
	// Peers is the most processes on other nodes that one talks to. Zero means all.
	Peers int64 `json:"peers,omitempty"`
}

// Request is a job to judge.
type Request struct {
	Layout
	// Version, Model, NumQPs and MaxQP may be left out.
	Version string
	// With holds OPTION or OPTION=VALUE.
	With, Without []string
	// Model names a model or a network.
	Model         string
	NumQPs, MaxQP int64
	// Facts were read from FactsFile.
	Facts     []facts.Node
	FactsFile string
}

// Report is the answer.
type Report struct {
	Schema  int    `json:"schema"`
	Fits    bool   `json:"fits"`
	Stack   string `json:"stack"`
	Version string `json:"version"`
	Sizing
	// MaxQP is null where no adapter's limit is known, and Fits then speaks only of the other limits.
	MaxQP    *int64            `json:"max_qp"`
	Checks   []Check           `json:"checks"`
	Findings []finding.Finding `json:"findings"`
	// Alternatives are offered where the job does not fit.
	Alternatives []Alternative `json:"alternatives"`
	// Models lists all that this version has.
	Models []string `json:"models"`
}

// Sizing is a layout under a model, what it takes, and how to get it.
type Sizing struct {
	Model string `json:"model"`
	About string `json:"about"`
	Layout
	Processes  int64    `json:"processes"`
	QPsPerNode int64    `json:"qps_per_node"`
	Settings   Settings `json:"settings"`
}

// Judge checks a job. Its errors are all the caller's mistakes.
func Judge(r *recipe.Recipe, req Request) (Report, error) {
	req.Threads = cmp.Or(req.Threads, 1)
	if err := req.check(); err != nil {
		return Report{}, err
	}
	j, err := newJob(r, req)
	if err != nil {
		return Report{}, err
	}
	checks := j.checks()
	if i := slices.IndexFunc(checks, func(c Check) bool { return c.Needed == overflow }); i >= 0 {
		return Report{}, usage.Errorf("the count of %s, %s, overflows 64 bits; give a smaller job", checks[i].What, checks[i].Arithmetic)
	}
	report := Report{
		Schema: result.Schema, Fits: fit(checks), Stack: r.Name, Version: j.context.Version.String(), Sizing: j.sizing(),
		Checks: checks, Findings: j.findings(checks), Alternatives: []Alternative{}, Models: names(j.models()),
	}
	if j.hardware.qps.known() {
		report.MaxQP = &j.hardware.qps.most
	}
	if !report.Fits {
		report.Alternatives = j.alternatives()
	}
	return report, nil
}

func (req Request) check() error {
	switch {
	case min(req.Nodes, req.PPN, req.Threads) < 1 || min(req.Peers, req.NumQPs, req.MaxQP) < 0:
		return usage.Errorf("--nodes, --ppn and the other counts take whole numbers from 1")
	case times(req.Nodes, req.PPN, req.Threads) > math.MaxInt32:
		all := req.count(recipe.CountProcesses)
		if req.Threads > 1 {
			all = req.count(recipe.CountThreads)
		}
		return usage.Errorf("%s overflows the 32-bit int that numbers ranks and threads; give --nodes and --ppn that come to at most %s", all.arithmetic, commas(math.MaxInt32))
	}
	return nil
}

func (j job) sizing() Sizing {
	return Sizing{Model: j.model.Name, About: j.model.Why, Layout: j.Layout, Processes: j.processes(), QPsPerNode: j.qpsPerNode().value, Settings: j.settings()}
}

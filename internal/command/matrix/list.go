package matrix

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// List is the report of matrix. Given to mpiport report, it shows which cells have no result.
type List struct {
	Schema int          `json:"schema"`
	Cells  []*runs.Cell `json:"cells"`
}

// plannedCell is a cell that has not run. It has no prefix, as that depends on the machine that builds.
func plannedCell(p *plan.Plan) *runs.Cell {
	c := runs.NewCell(p.Cell(""))
	if p.Unsupported == nil {
		c.Configure = p.ConfigureArgs()
	}
	return c
}

// WriteText prints a row for each cell.
func (l List) WriteText(w io.Writer) error {
	if len(l.Cells) == 0 {
		_, err := fmt.Fprintln(w, "no cells")
		return err
	}
	rows := [][]string{{"PLATFORM", "STACK", "VERSION", "STATE", "NOTE"}}
	for _, c := range l.Cells {
		var notes []string
		if c.Unsupported != nil {
			notes = append(notes, c.Unsupported.Why)
		}
		for _, known := range c.Known {
			notes = append(notes, "known failure: "+known.Why)
		}
		rows = append(rows, []string{c.Platform, c.Stack, c.Version, string(c.Verdict), strings.Join(strings.Fields(strings.Join(notes, " ")), " ")})
	}
	return table.Write(w, rows)
}

// GitHub is the value for a workflow's strategy.matrix.
type GitHub struct {
	Include []Job `json:"include"`
}

// Job is a supported cell.
type Job struct {
	Name     string `json:"name"`
	ID       string `json:"id"`
	Platform string `json:"platform"`
	Stack    string `json:"stack"`
	Version  string `json:"version"`
	Arch     string `json:"arch"`
	Runner   string `json:"runner"`
	// Digest changes with the cell's plan, and so suits a cache's key.
	Digest string `json:"digest"`
}

// maxJobs is GitHub's limit for one matrix.
const maxJobs = 256

// runnerOf is the machine of a cell's job. A platform that extends none has no [ci].
func runnerOf(c Cell) (label string, host plan.Host) {
	return cmp.Or(c.Platform.CI.Runner, "ubuntu-latest"), plan.AnyHost(cmp.Or(c.Platform.CI.Arch, "x86_64"))
}

// GitHub has a job for each of the cells that its runner can build.
func (m Matrix) GitHub(cells []Cell) (GitHub, error) {
	jobs := []Job{}
	for _, c := range cells {
		runner, host := runnerOf(c)
		p, err := m.Plan(c, host)
		if err != nil {
			return GitHub{}, err
		}
		if p.Unsupported != nil {
			continue
		}
		digest, err := m.Digest(c)
		if err != nil {
			return GitHub{}, err
		}
		jobs = append(jobs, Job{c.Name(), c.ID(), c.Platform.Name, c.Recipe.Name, c.Version.String(), c.Platform.Arch, runner, digest})
	}
	if len(jobs) > maxJobs {
		return GitHub{}, usage.Errorf("there are %d cells, and GitHub takes %d in one matrix; split them with --shard", len(jobs), maxJobs)
	}
	return GitHub{jobs}, nil
}

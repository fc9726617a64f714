package result

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
)

// Fail gives the cell the verdict Fail for an error that no test has reported, as the finding id.
func (c *Cell) Fail(id string, err error) {
	c.Verdict, c.Error = Fail, err.Error()
	f := finding.Finding{ID: id, Severity: finding.Fatal, Cause: c.Error, Remedy: "Fix the cause, and run the command again."}
	if errors.As(err, &c.FailedStep) {
		step := c.FailedStep
		f.Evidence = strings.Join(slices.Concat(step.Lines, step.ConfigLogLines), "\n")
		f.Cause, f.Confirm = fmt.Sprintf("%s failed (%s); its log is %s", step.Step, step.Status, step.Log), step.Reopen
	}
	c.Findings = append(c.Findings, f)
}

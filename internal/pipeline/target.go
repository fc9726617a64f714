package pipeline

import (
	"context"

	"github.com/mpiport/mpiport/internal/verify/target"
)

// wrongABIID is the finding for an install that was not built for its platform.
const wrongABIID = "wrong-abi"

// checkABI looks at every file of a planned cell's install. Another's MPI is checked as it is identified.
func (*run) checkABI(_ context.Context, c *Cell) error {
	if c.Plan == nil {
		return nil
	}
	return target.CheckInstall(c.Platform, c.Install.Prefix)
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// exitOwnFailure tells our failures from those of a user's program, as env and timeout do.
const exitOwnFailure = 125

// Status is the exit status of a user's program, which becomes ours.
type Status int

func (s Status) Error() string { return fmt.Sprint("exit status ", int(s)) }

const passesStatus = "passes status"

// PassStatus marks a command whose exit status is that of a user's program.
func PassStatus(cmd *cobra.Command) { cmd.Annotations = map[string]string{passesStatus: "yes"} }

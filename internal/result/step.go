package result

import (
	"fmt"
	"strings"
)

// Step is the time that one step took.
type Step struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// StepError is a step whose command failed.
type StepError struct {
	Step   string `json:"step"`
	Status string `json:"status"`
	Log    string `json:"log"`
	// Lines are the errors in Log with what surrounds them, and ConfigLogLines those in ConfigLog.
	Lines          []string `json:"lines"`
	ConfigLog      string   `json:"config_log,omitempty"`
	ConfigLogLines []string `json:"config_log_lines"`
	// Reopen is a script that opens a shell at the step.
	Reopen string `json:"reopen,omitempty"`
	// Aborted says that the command was killed or the disk was full, so the source is not at fault, and files may be half written.
	Aborted bool `json:"-"`
}

func (e *StepError) Error() string {
	var text strings.Builder
	quote := func(lines []string) {
		for _, line := range lines {
			text.WriteString("\n  | " + line)
		}
	}
	fmt.Fprintf(&text, "%s failed (%s):", e.Step, e.Status)
	quote(e.Lines)
	if e.ConfigLog != "" {
		fmt.Fprintf(&text, "\n  from %s:", e.ConfigLog)
		quote(e.ConfigLogLines)
	}
	fmt.Fprintf(&text, "\n  full log: %s", e.Log)
	if e.Reopen != "" {
		fmt.Fprintf(&text, "\n  reopen the step in a shell: %s", e.Reopen)
	}
	return text.String()
}

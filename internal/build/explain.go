package build

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
)

// StepError is a step whose command failed.
type StepError struct {
	Step   string `json:"step"`
	Status string `json:"status"`
	Log    string `json:"log"`
	// Lines are those that decided the failure, from Log and then from ConfigLog.
	Lines          []string `json:"lines"`
	ConfigLog      string   `json:"config_log,omitempty"`
	ConfigLogLines []string `json:"config_log_lines"`
	// Reopen is a script that opens a shell at the step.
	Reopen string `json:"reopen,omitempty"`
	// torn says that files may be half written: the command was killed, or the disk was full.
	torn bool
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

// Diagnose names the causes that the step's logs show. It leaves out that the step failed, which the caller knows.
func (e *StepError) Diagnose(ctx context.Context, rules *diagnose.Rules, known diagnose.Known) []finding.Finding {
	var logs []*diagnose.Log
	for _, path := range []string{e.Log, e.ConfigLog} {
		if log, err := rules.ReadFile(ctx, path); err == nil {
			logs = append(logs, log)
		}
	}
	known.Failed = true
	var causes []finding.Finding
	for _, f := range diagnose.Explain(logs, known).Findings {
		if f.Severity == finding.Fatal && f.Confidence != diagnose.Effect {
			causes = append(causes, f.Cited())
		}
	}
	return causes
}

const maxDecidingLines = 12

var (
	errorLine = regexp.MustCompile(`(?i:\berror:)|undefined reference|multiple definition|cannot find -l|: (command )?not found$|No space left|Disk quota|\*\*\* (\[|No rule)`)
	tornLine  = regexp.MustCompile(`No space left|Disk quota|File too large|Killed|Terminated|Interrupt`)
)

func (c *cell) explain(cmd command, exit *exec.ExitError) *StepError {
	e := &StepError{Step: cmd.step, Status: exit.String(), Log: c.logPath(cmd.step), ConfigLogLines: []string{}}
	lines := readLines(e.Log)
	// With the disk full, the message may never have reached the log, nor can the script be written.
	reopen, err := c.writeReopenScript(cmd)
	if err == nil {
		e.Reopen = reopen
	}
	e.torn = err != nil || !exit.Exited() || slices.ContainsFunc(lines, tornLine.MatchString)

	const configureError = "configure: error: "
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, configureError) })
	if first < 0 {
		e.Lines = printable.Lines(decidingLines(lines))
		return e
	}
	e.Lines = printable.Lines(lines[max(first-4, 0):min(first+4, len(lines))])
	_, message, _ := strings.Cut(lines[first], configureError)
	e.ConfigLog, e.ConfigLogLines = configLogLines(c.objects, "error: "+message)
	return e
}

// decidingLines are the first error with what surrounds it, then later errors.
// Without an error they are the log's end.
func decidingLines(lines []string) []string {
	first := slices.IndexFunc(lines, errorLine.MatchString)
	if first < 0 {
		return lines[max(len(lines)-maxDecidingLines, 0):]
	}
	end := min(first+3, len(lines))
	picked := slices.Clone(lines[max(first-2, 0):end])
	for _, line := range lines[end:] {
		if len(picked) < maxDecidingLines && errorLine.MatchString(line) {
			picked = append(picked, line)
		}
	}
	return picked
}

// configLogLines finds the config.log that holds the message, which may be a
// bundled library's, and returns the last check before it, less its test program.
func configLogLines(objects, message string) (path string, picked []string) {
	picked = []string{}
	_ = fsutil.Walk(objects, func(rel string, entry fs.DirEntry) error {
		if entry.Name() != "config.log" {
			return nil
		}
		lines := readLines(filepath.Join(objects, rel))
		end := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, message) })
		if end < 0 {
			return nil
		}
		start := end
		for start > 0 && !strings.Contains(lines[start], ": checking ") {
			start--
		}
		lines = slices.DeleteFunc(lines[start:end+1], func(line string) bool {
			return strings.HasPrefix(line, "|") || strings.HasSuffix(line, "failed program was:")
		})
		path, picked = filepath.Join(objects, rel), printable.Lines(lines[max(len(lines)-maxDecidingLines, 0):])
		return fs.SkipAll
	})
	return path, picked
}

func readLines(path string) []string {
	data, _ := os.ReadFile(path) // a log that cannot be read explains nothing
	return strings.Split(strings.TrimRight(string(data), "\n"), "\n")
}

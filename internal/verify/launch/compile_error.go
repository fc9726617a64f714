package launch

import (
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/mpiport/mpiport/internal/base/printable"
)

// CompileError is a compiler's rejection of its input.
type CompileError struct {
	// Lines are those around the first error.
	Lines []string
	Log   string
}

func (e *CompileError) Error() string { return "  " + strings.Join(e.Lines, "\n  ") }

var (
	// abortLine is how a shell, GCC, Clang and the linker report a kill or a full disk.
	abortLine = regexp.MustCompile(`^Killed$|error: (Killed signal terminated program|unable to execute command: Killed)|terminated with signal 9 |` +
		`: '?(No space left on device|Disk quota exceeded)'?$`)
	quotedSource = regexp.MustCompile(`^ *\d+ \||: #(error|warning|pragma) `)
)

// abortReason is empty unless a compiler failed for a cause outside its input.
func abortReason(failure error, text string) string {
	if exit, ran := errors.AsType[*exec.ExitError](failure); ran {
		if status, is := exit.Sys().(syscall.WaitStatus); is && (status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM) {
			return exit.Error()
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if abortLine.MatchString(line) && !quotedSource.MatchString(line) {
			return printable.Line(line)
		}
	}
	return ""
}

// firstError is the first line with words, if none says that it is an error.
func firstError(lines []string) int {
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error:") })
	return max(i, slices.IndexFunc(lines, HasWords), 0)
}

// compilerLines starts just before the first error, so that warnings do not crowd it out.
func compilerLines(text string) []string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(text), "\n")
	start := max(firstError(lines)-2, 0)
	return printable.Lines(lines[start:min(start+most, len(lines))])
}

// HasWords tells a message from a blank line or a rule of dashes.
func HasWords(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

package launch

import (
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/node"
)

// rerunLine is the launcher's own line where the job needed nothing of the node. Elsewhere the hosts, the
// copies and the emulator last only as long as mpiport does, and the line is empty.
func (b *Testbed) rerunLine(job node.Job) (string, error) {
	if b.Node.Name() != "local" || job.Uses(node.RemoteShellMark) || job.Uses(node.ProbeMark) {
		return "", nil
	}
	dir := filepath.Join(b.WorkDir, "rerun")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for name, text := range job.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	fill := strings.NewReplacer(node.ScratchMark, dir, node.SharedMemoryMark, "/dev/shm")
	return "(cd " + shellescape.Quote(dir) + " && " + ShellLine(replaceAll(fill, job.Env), replaceAll(fill, job.Args)) + ")", nil
}

// ShellLine words a command so that a shell would read it back.
func ShellLine(env, args []string) string {
	var words []string
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		words = append(words, name+"="+shellescape.Quote(value))
	}
	return strings.Join(append(words, shellescape.QuoteCommand(args)), " ")
}

package launch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

// Spread keeps a testbed to the hosts that so many ranks need, when each host takes the same number until none are left.
func (b *Testbed) Spread(ranks int) (on *Testbed, perNode int) {
	perNode = (ranks + len(b.Hosts) - 1) / len(b.Hosts)
	return b.On(b.Hosts[:(ranks+perNode-1)/perNode]), perNode
}

// Direct is the node's job for a caller who runs it with no log and no watchdog. The last host may get fewer ranks than the others.
func (b *Testbed) Direct(j Job, ranks int) node.Job {
	exact := *b
	count := strings.NewReplacer("{ranks}", strconv.Itoa(ranks))
	if exact.Launcher.Ranks = replaceAll(count, b.Launcher.Ranks); b.Launcher.Arguments != nil {
		exact.Launcher.Arguments = replaceAll(count, b.Launcher.Arguments)
	}
	return exact.nodeJob(j)
}

// CopyExecutable puts a built program into ProgramDir under its own name, and returns the directory there of the libraries that it keeps beside itself.
func (b *Testbed) CopyExecutable(path string) (libraries string, err error) {
	if err := (Program{Path: path}).copyExecutable(b); err != nil {
		return "", err
	}
	return programLibraries, os.Rename(filepath.Join(b.ProgramDir(), result.ProgramTest), filepath.Join(b.ProgramDir(), filepath.Base(path)))
}

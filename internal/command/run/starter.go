package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// Each rank starts as a script, which keeps the arguments and the input from the launcher. Launchers take a lone colon
// for the start of another program, some paste words into a shell's line, and Hydra gives up on input that is read slowly.
// One rank gets our input through the console: a named pipe, or a link to a terminal, in its host's scratch directory.
const (
	starterName = ".start-rank"
	consoleName = ".console"
	// marksName is a directory that has a file named by the process of each rank on the host, and core if there was none before.
	marksName = ".ranks"
)

// writeStarter writes the script, whose argument is the scratch directory. start is what the rank with the console does, with the command in "$@".
func (t *target) writeStarter(p program, args []string, console int, start string) error {
	rank := "0"
	for _, name := range slices.Backward(t.Launcher.RankVariables()) {
		rank = fmt.Sprintf("${%s:-%s}", name, rank)
	}
	path := shellescape.Quote(p.path)
	if p.brought {
		path = `"${0%/*}"/` + path
	}
	script := fmt.Sprintf(`#!/bin/sh
scratch=$1 console=$1/%[1]s
set -- %[2]s
mkdir -p "$scratch/%[3]s" && : >"$scratch/%[3]s/$$"
%[4]s# A file of the user's must not make way for a core.
if [ ! -e core ]; then : >"$scratch/%[3]s/core"; elif [ -z "$QEMU_LD_PREFIX" ]; then ulimit -c 0; fi
[ "%[5]s" = %[6]d ] || exec "$@" </dev/null
%[7]s
`, consoleName, strings.TrimSpace(path+" "+shellescape.QuoteCommand(args)), marksName, t.enterHere(), rank, console, start)
	return fsutil.WriteFile(filepath.Join(t.ProgramDir(), starterName), []byte(script), 0o755)
}

const startWithInput = `exec "$@" <"$console"`

// openConsole serves our input on a host, until ctx or the job ends.
func openConsole(ctx context.Context, s node.Session, terminal *agent.Terminal, output io.Writer) error {
	const ready = "echo; "
	command := agent.Command{Args: []string{"/bin/sh", "-c", `mkfifo "$0" || exit; ` + ready + `exec cat >"$0" 2>/dev/null`, consoleName}, Stdin: os.Stdin, Terminal: terminal}
	if terminal != nil {
		terminal.Unclaimed = true
		command.Args[2] = `ln -s "$(tty)" "$0" || exit; ` + ready + `exec sleep 2000000000`
	}
	opened, ended := &firstLine{rest: output, seen: make(chan string, 1)}, make(chan error, 1)
	command.Stdout = opened
	go func() {
		_, err := s.Run(ctx, command)
		ended <- err
	}()
	var problem string
	select {
	case problem = <-opened.seen:
	case err := <-ended:
		if len(opened.seen) == 0 {
			return cmp.Or(err, fmt.Errorf("%s: the program's input cannot be set up", s.Host))
		}
		problem = <-opened.seen
	}
	if problem != "" {
		return fmt.Errorf("%s: the program's input cannot be set up: %s", s.Host, problem)
	}
	return nil
}

// firstLine reports the first line that is written to it, and passes the rest on.
type firstLine struct {
	rest io.Writer
	seen chan string
	text []byte
	done bool
}

func (f *firstLine) Write(data []byte) (int, error) {
	if f.done {
		return f.rest.Write(data)
	}
	f.text = append(f.text, data...)
	line, rest, whole := strings.Cut(string(f.text), "\n")
	if f.done = whole; !whole {
		return len(data), nil
	}
	f.seen <- strings.TrimSpace(line)
	_, err := io.WriteString(f.rest, rest)
	return len(data), err
}

// gatherCores moves the cores that ranks have left in the user's directory to the scratch directory, where they are looked for.
func (t *target) gatherCores(ctx context.Context, sessions []node.Session) {
	const script = `for mark in "$1"/*; do
  id=${mark##*/}
  for file in "$0/core.$id" "$0"/qemu_*_"$id".core; do
    [ -f "$file" ] && mv "$file" .
  done
done
[ -e "$1/core" ] && [ -f "$0/core" ] && [ "$(head -c 4 "$0/core" | tail -c 3)" = ELF ] && mv "$0/core" .`
	if t.here == "" {
		return
	}
	for _, s := range sessions {
		_, _ = s.Run(ctx, agent.Command{Args: []string{"/bin/sh", "-c", script, t.here, marksName}}) // the examiner says if there is no core
	}
}

package vm

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	// statusMark starts the line that ends the root shell's answer to a script.
	statusMark = "mpiport-status "
	heartbeat  = time.Second
)

type answer struct {
	output string
	ok     bool
}

// readAnswers passes on what the root shell says, until the port closes.
func (g *guest) readAnswers() {
	var output strings.Builder
	for lines := bufio.NewScanner(g.control); lines.Scan(); {
		status, last := strings.CutPrefix(lines.Text(), statusMark)
		if !last {
			output.WriteString(lines.Text() + "\n")
			continue
		}
		select {
		case g.answers <- answer{strings.TrimSpace(output.String()), status == "0"}:
			output.Reset()
		case <-g.exited:
			return
		}
	}
}

// asRoot runs a shell script in the guest, up to its first failing command.
// If ctx ends first, the script goes on.
func (g *guest) asRoot(ctx context.Context, script string) error {
	result := make(chan error, 1)
	go func() { result <- g.ask(script) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ask runs a script. An empty one costs the guest no process.
func (g *guest) ask(script string) error {
	g.asking.Lock()
	defer g.asking.Unlock()
	line := "echo " + statusMark + "0\n"
	if script != "" {
		line = fmt.Sprintf("(set -e; eval %s) </dev/null 2>&1; printf '\\n%s%%d\\n' $?\n", shellescape.Quote(script), statusMark)
	}
	// A write that fails or blocks shows as an exit or as silence.
	go func() { _, _ = g.control.WriteString(line) }()
	return g.await()
}

// setHangTimeout sets how long the guest may be silent before it counts as hung. After boot that is 30 s.
func (g *guest) setHangTimeout(timeout time.Duration) { g.hangTimeout.Store(int64(timeout)) }

// await ends a guest that does not answer in time.
func (g *guest) await() error {
	// Counting ticks, not time, forgives a spell in which the host was suspended.
	ticks := time.NewTicker(heartbeat)
	defer ticks.Stop()
	var waited time.Duration
	for ; waited < time.Duration(g.hangTimeout.Load()); waited += heartbeat {
		select {
		case said := <-g.answers:
			if !said.ok {
				return fmt.Errorf("in the guest: %s", said.output)
			}
			return nil
		case <-g.exited:
			return g.err()
		case <-ticks.C:
		}
	}
	g.stop(fmt.Errorf("the guest hangs: no answer for %s", waited))
	return g.err()
}

// watch asks the guest for a sign of life until it ends.
func (g *guest) watch() {
	for g.check() == nil {
		select {
		case <-g.exited:
		case <-time.After(heartbeat):
		}
	}
}

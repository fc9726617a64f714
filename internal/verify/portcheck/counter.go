package portcheck

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

//go:embed programs/counter.c
var counterMain string

const counterTimeout = 2 * time.Minute

type counterCheck struct {
	recipe.CounterCheck
	prefix string
}

func (k counterCheck) run(ctx context.Context, c *compiler, r result.CheckRecord) (result.CheckRecord, error) {
	var code strings.Builder
	for _, macro := range [][2]string{{"START", k.Start}, {"TICKS", k.Ticks}, {"HZ", cmp.Or(k.Hz, "0")}, {"TIMER", cmp.Or(k.Timer, `"the timer"`)}} {
		fmt.Fprintf(&code, "#define MPIPORT_%s %s\n", macro[0], strings.ReplaceAll(strings.TrimSpace(macro[1]), "\n", "\\\n"))
	}
	lib := filepath.Join(k.prefix, "lib")
	program, err := c.compile(ctx, code.String()+counterMain, "", slices.Concat([]string{"-L" + lib, "-Wl,-rpath-link," + lib}, k.Link)...)
	if err != nil {
		return r, err
	}
	r.Program, r.ProgramSum = program, sumOf(program)
	return judged(r, result.Skip, "compiles, and has not run: it runs where the smoke tests do"), nil
}

func sumOf(file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	return inputs.Digest(data)
}

// Runnable reports whether the record is of a counter whose program is still there.
func Runnable(r result.CheckRecord) bool {
	return r.ProgramSum != "" && sumOf(r.Program) == r.ProgramSum
}

// RunCounter runs a Runnable counter on the node's first host, with the libraries of the install at prefix.
// env has the modules that the install was built with. A program that could not be run is a skip, with the reason.
func RunCounter(ctx context.Context, n node.Node, env process.Env, prefix string, earlier result.CheckRecord) result.CheckRecord {
	r := earlier
	r.Node = n.Name()
	var output strings.Builder
	exit, err := runWithLibraries(ctx, n, env, prefix, r.Program, &output)
	// The program names its timer before it runs any of the stack's code.
	started := timerLine.MatchString(output.String())
	_, timedOut := errors.AsType[node.TimeoutError](err)
	_, nodeFailed := errors.AsType[*node.Error](err)
	switch {
	case started && err == nil:
		return judgeCounter(r, exit, output.String())
	case started && timedOut && !nodeFailed:
		return judged(r, result.Fail, "%s gives no reading on %s: %v", timerIn(output.String()), r.Node, err)
	case earlier.Verdict == result.Fail:
		return earlier // only a run clears a failure
	case err == nil:
		err = fmt.Errorf("%s: %s", exit, strings.TrimSpace(output.String()))
	}
	return judged(r, result.Skip, "could not be run on %s: %s", r.Node, printable.Line(err.Error()))
}

func runWithLibraries(ctx context.Context, n node.Node, env process.Env, prefix, program string, output io.Writer) (node.Exit, error) {
	prefix, err := n.Provide(ctx, prefix)
	if err != nil {
		return node.Exit{}, err
	}
	dir, err := n.Provide(ctx, filepath.Dir(program))
	if err != nil {
		return node.Exit{}, err
	}
	// The node's own library path stays, as it may lead to the compiler's libraries.
	const script = `LD_LIBRARY_PATH=$1/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$2"`
	return n.Run(ctx, node.Job{
		Args:      []string{"/bin/sh", "-c", script, "counter", prefix, path.Join(dir, filepath.Base(program))},
		CallerEnv: env, Env: []string{recipe.NoLeakCheck}, Output: output, Timeout: counterTimeout,
	})
}

var (
	timerLine   = regexp.MustCompile(`(?m)^mpiport-timer (.*)\n`)
	readingLine = regexp.MustCompile(`(?m)^mpiport-reading (.*)$`)
)

func after(line *regexp.Regexp, output string) string {
	if match := line.FindStringSubmatch(output); match != nil {
		return match[1]
	}
	return ""
}

func timerIn(output string) string {
	return printable.Line(cmp.Or(after(timerLine, output), "the timer"))
}

func judgeCounter(r result.CheckRecord, exit node.Exit, output string) result.CheckRecord {
	timer := timerIn(output)
	var first, ticks, seconds, claimed float64
	_, unread := fmt.Sscan(after(readingLine, output), &first, &ticks, &seconds, &claimed)
	switch {
	case exit.Signal != "":
		return judged(r, result.Fail, "%s ends the program with %s on %s", timer, exit.Signal, r.Node)
	case exit.Code != 0 || unread != nil:
		return judged(r, result.Fail, "%s gives no reading on %s: exit status %d: %s", timer, r.Node, exit.Code, printable.Line(strings.TrimSpace(timerLine.ReplaceAllString(output, ""))))
	case ticks == 0:
		return judged(r, result.Fail, "%s is stuck at %.0f on %s", timer, first, r.Node)
	case ticks < 0 || math.IsNaN(ticks) || math.IsInf(ticks, 0):
		return judged(r, result.Fail, "%s does not advance on %s: it moved by %g in %.2f s", timer, r.Node, ticks, seconds)
	case claimed > 0:
		return judged(r, result.Pass, "%s advances at %s on %s; the stack takes it for %s", timer, rate(ticks/seconds), r.Node, rate(claimed))
	}
	return judged(r, result.Pass, "%s advances at %s on %s", timer, rate(ticks/seconds), r.Node)
}

func rate(hz float64) string {
	for _, unit := range []string{"Hz", "kHz", "MHz"} {
		if hz < 999.5 {
			return fmt.Sprintf("%.3g %s", hz, unit)
		}
		hz /= 1000
	}
	return fmt.Sprintf("%.3g GHz", hz)
}

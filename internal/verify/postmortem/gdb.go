package postmortem

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
)

const (
	maxFrames  = "64"
	allThreads = "--- all threads ---"
	gdbTimeout = 2 * time.Minute
)

var (
	frameLine  = regexp.MustCompile(`^#(\d+) +(?:0x[0-9a-f]+ in )?(.+?)(?: \((?:\.\.\.)?\)(?: (at|from) (.+))?)?$`)
	signalLine = regexp.MustCompile(`(?m)^Program terminated with signal (\w+)`)
)

// debugArguments open a core, for us and for the user alike.
func (f files) debugArguments(core string) []string {
	return append(f.searchArguments(), f.program, core)
}

func (f files) searchArguments() (args []string) {
	if f.sysroot != "" {
		args = append(args, "-iex", "set sysroot "+f.sysroot)
	}
	if len(f.searchPath) > 0 {
		args = append(args, "-iex", "set solib-search-path "+strings.Join(f.searchPath, ":"))
	}
	return args
}

// trace is what gdb made of a core.
type trace struct {
	signal string
	frames []string
	// text is all that it printed.
	text []byte
}

func runDebugger(ctx context.Context, env process.Env, gdb string, open []string) (trace, error) {
	ctx, cancel := context.WithTimeout(ctx, gdbTimeout)
	defer cancel()
	args := []string{"-nx", "-batch", "-iex", "set auto-load off", "-iex", "set width 0", "-iex", "set print frame-arguments none"}
	for _, command := range []string{"backtrace " + maxFrames, `echo ` + allThreads + `\n`, "set print frame-arguments scalars", "thread apply all backtrace " + maxFrames} {
		args = append(args, "-ex", command)
	}
	text, err := process.Command{Args: slices.Concat([]string{gdb}, args, open), Env: debuggerEnv(env), Group: true}.CombinedOutput(ctx)
	t := parseTrace([]byte(text))
	if len(t.frames) > 0 {
		return t, nil
	}
	if process.Exited(err) {
		err = nil
	}
	return t, errors.Join(fmt.Errorf("%s found no stack", filepath.Base(gdb)), err)
}

var argumentList = regexp.MustCompile(` \((?:[\w@]+=(?:[\w@]+=)?(?:\.\.\.|<[^>]*>)(?:, )?)+\)`)

// parseTrace leaves out addresses and arguments, in which ranks at one place differ.
func parseTrace(text []byte) trace {
	t := trace{text: text}
	if match := signalLine.FindSubmatch(text); match != nil {
		t.signal = string(match[1])
	}
	first, _, _ := strings.Cut(string(text), allThreads)
	for line := range strings.Lines(first) {
		match := frameLine.FindStringSubmatch(argumentList.ReplaceAllString(strings.TrimSpace(line), " ()"))
		if match == nil || strings.HasPrefix(match[2], "<unavailable>") { // gdb could not read the registers
			continue
		}
		number, frame, relation, place := match[1], match[2], match[3], match[4]
		// gdb shows frame 0 once on opening. What lies above a signal is the MPI's handler, and not the fault.
		if number == "0" {
			t.frames = nil
		}
		// A hanging rank is often found in the tests' own timer, which lets the others run.
		inTimer := slices.ContainsFunc(t.frames, func(above string) bool { return strings.Contains(above, "programs/yield.c:") })
		if frame == "<signal handler called>" && (inTimer || t.signal != "" && t.signal != "SIGTRAP") {
			t.frames = nil
			continue
		}
		switch relation {
		case "at":
			frame += " at " + place
		case "from":
			frame += " in " + filepath.Base(place)
		}
		t.frames = append(t.frames, printable.Line(frame))
	}
	return t
}

package barriers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
)

// Unavailable is an error that says why nothing can be traced on this machine.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// Tracer is an emulator that loads the plug-in.
type Tracer struct{ Emulator, Plugin string }

// NewTracer finds an emulator for arch on env's PATH, and compiles the plug-in into cache if need be.
func NewTracer(ctx context.Context, arch string, env process.Env, cache string) (Tracer, error) {
	if !Knows(arch) {
		return Tracer{}, Unavailable(fmt.Sprintf("there is a model of the memory order of %s, and none for %s", strings.Join(Architectures(), ", "), arch))
	}
	var refusal string
	for _, name := range []string{"qemu-" + arch, "qemu-execve-" + arch, "qemu-" + arch + "-static"} {
		emulator, err := env.LookPath(name)
		if err != nil {
			continue
		}
		if help, _ := (process.Command{Args: []string{emulator, "-h"}, Env: env}).Output(ctx); !strings.Contains(help, "QEMU_PLUGIN") {
			refusal = cmp.Or(refusal, emulator+" was built without plug-ins")
			continue
		}
		plugin, err := compilePlugin(ctx, env, cache)
		if err != nil {
			return Tracer{}, err
		}
		// The plug-in ends QEMU before that looks at the program.
		said, err := process.Command{Args: []string{emulator, "-plugin", option("file", plugin) + ",probe=on", os.DevNull}, Env: env}.CombinedOutput(ctx)
		if err == nil {
			return Tracer{emulator, plugin}, nil
		}
		refusal = fmt.Sprintf("%s does not load the plug-in (%s)", emulator, printable.Line(strings.TrimSpace(said)))
	}
	if ctx.Err() != nil {
		return Tracer{}, ctx.Err()
	}
	return Tracer{}, Unavailable(cmp.Or(refusal, "qemu-"+arch+" is not on PATH") + "; install an emulator with plug-ins, such as Debian 12's qemu-user, or run mpiport doctor --install")
}

// Env makes the emulator trace its program. All of a job's processes get the same empty directory for their state, and the
// same file for the trace. An empty cpu changes none. These are no flags, as a rank is known by the emulator's first argument.
func (t Tracer) Env(cpu, state, trace string) []string {
	var env []string
	if cpu != "" {
		env = append(env, "QEMU_CPU="+cpu)
	}
	return append(env, "QEMU_PLUGIN="+option("file", t.Plugin)+","+option("trace", trace)+","+option("state", state))
}

// ShellLine goes before a program in a script, which has the state's directory in a variable.
func (t Tracer) ShellLine(cpu, stateVariable, trace string) string {
	return "export " + shellescape.QuoteCommand(t.Env(cpu, "", trace)) + `"$` + stateVariable + "\"\nexec " + shellescape.Quote(t.Emulator)
}

// option doubles the commas of a value, as QEMU asks.
func option(name, value string) string { return name + "=" + strings.ReplaceAll(value, ",", ",,") }

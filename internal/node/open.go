package node

import (
	"context"
	"fmt"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// kind is one word of --on. What follows its colon is its args.
type kind struct {
	name  string
	check func(args string) error
	open  func(ctx context.Context, args string, o Options) (Node, error)
}

func kinds() []kind {
	return []kind{
		{"local", checkNoArgs, openLocal},
		{"qemu-user", checkNoArgs, openQEMUUser},
		{"vm", checkVM, openVM},
		{"ssh", checkSSH, openSSH},
		{"slurm", CheckPartition, openSlurm},
	}
}

// Kinds lists the words that a value of --on may begin with.
func Kinds() (names []string) {
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}

// Check validates a value of --on without opening it. The empty one is the default.
func Check(spec string) error {
	if spec == "" {
		return nil
	}
	_, _, err := parse(spec)
	return err
}

// Open opens the node that spec names. The empty spec is this machine where it can
// run the target, else a virtual machine, else qemu-user. The node outlives ctx.
func Open(ctx context.Context, spec string, o Options) (Node, error) {
	if spec == "" {
		return openDefault(ctx, o)
	}
	k, args, err := parse(spec)
	if err != nil {
		return nil, err
	}
	return k.open(ctx, args, o)
}

func parse(spec string) (kind, string, error) {
	name, args, _ := strings.Cut(spec, ":")
	for _, k := range kinds() {
		if !strings.EqualFold(k.name, name) {
			continue
		}
		if err := k.check(args); err != nil {
			return kind{}, "", usage.Errorf("--on %s: %w", k.name, err)
		}
		return k, args, nil
	}
	return kind{}, "", usage.Errorf("--on: %s", usage.Unknown("node", name, Kinds()))
}

func checkNoArgs(args string) error {
	if args != "" {
		return fmt.Errorf("this node takes no settings; leave out %q", ":"+args)
	}
	return nil
}

func openDefault(ctx context.Context, o Options) (Node, error) {
	if RunsHere(o.Target) == nil {
		return openLocal(ctx, "", o)
	}
	if err := checkOneHost("vm", o); err != nil {
		return nil, err
	}
	n, whyNot := openVM(ctx, "", o)
	if whyNot == nil || ctx.Err() != nil {
		return n, whyNot
	}
	o.say("Falling back to qemu-user, because there is no virtual machine to be had: %v", whyNot)
	return openQEMUUser(ctx, "", o)
}

func (o Options) say(format string, args ...any) {
	if o.Progress != nil {
		fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// checkOneHost refuses to pass a single machine off as several.
func checkOneHost(name string, o Options) error {
	if o.Nodes > 1 {
		return usage.Errorf("--on %s is one host, and %d are wanted; use --on ssh:HOSTS or --on slurm", name, o.Nodes)
	}
	return nil
}

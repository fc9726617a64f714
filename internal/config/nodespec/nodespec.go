// Package nodespec reads the value of --on, which says where commands run. Package node opens it.
package nodespec

import (
	"fmt"
	"strings"

	"github.com/mpiport/mpiport/internal/base/hostlist"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Kind is the word that a value of --on begins with.
type Kind string

// The kinds of node. Default leaves the choice to the target's architecture.
const (
	Default  Kind = ""
	Local    Kind = "local"
	QEMUUser Kind = "qemu-user"
	VM       Kind = "vm"
	SSH      Kind = "ssh"
	Slurm    Kind = "slurm"
)

// kinds says how each kind reads what follows its colon.
var kinds = []struct {
	kind  Kind
	parse func(s *Spec, args string) error
}{
	{Local, parseNothing},
	{QEMUUser, parseNothing},
	{VM, func(s *Spec, args string) (err error) { s.VM, err = parseVMSettings(args); return err }},
	{SSH, func(s *Spec, args string) (err error) { s.Hosts, err = hostlist.Parse(args); return err }},
	{Slurm, func(s *Spec, args string) error { s.Partition = args; return CheckPartition(args) }},
}

// Kinds lists the words that a value of --on may begin with.
func Kinds() (names []string) {
	for _, k := range kinds {
		names = append(names, string(k.kind))
	}
	return names
}

// Spec is a value of --on. Parse makes one, and the zero value is the default node.
type Spec struct {
	Kind Kind
	// VM, Hosts and Partition are what follows vm, ssh and slurm.
	VM        VMSettings
	Hosts     []string
	Partition string

	text string
}

// Parse reads a value of --on, and any host file that it names. That may be a pipe, so
// a command parses its value once. The errors are usage errors.
func Parse(text string) (Spec, error) {
	if text == "" {
		return Spec{}, nil
	}
	name, args, _ := strings.Cut(text, ":")
	for _, k := range kinds {
		if !strings.EqualFold(string(k.kind), name) {
			continue
		}
		spec := Spec{Kind: k.kind, text: text}
		if err := k.parse(&spec, args); err != nil {
			return Spec{}, usage.Errorf("--on %s: %w", k.kind, err)
		}
		return spec, nil
	}
	return Spec{}, usage.Errorf("--on: %s", usage.Unknown("node", name, Kinds()))
}

// MustParse is Parse for a text that is known to be right, such as "local".
func MustParse(text string) Spec {
	spec, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return spec
}

func parseNothing(_ *Spec, args string) error {
	if args != "" {
		return fmt.Errorf("this node takes no settings; leave out %q", ":"+args)
	}
	return nil
}

// String is the value as it was typed.
func (s Spec) String() string { return s.text }

// MarshalText gives the value as it was typed, which is what the key of a bisect's state holds.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.text), nil }

// Name is what results call the node: "local", "vm:yama=2", "ssh:n[01-02]".
func (s Spec) Name() string {
	if _, args, _ := strings.Cut(s.text, ":"); args != "" {
		return string(s.Kind) + ":" + args
	}
	return string(s.Kind)
}

// Expanded is a value that means the same on another machine: it lists the hosts of a host file.
func (s Spec) Expanded() string {
	if strings.HasPrefix(s.Name(), "ssh:@") {
		return "ssh:" + strings.Join(s.Hosts, ",")
	}
	return s.text
}

// Remote reports whether the node's hosts are other machines.
func (s Spec) Remote() bool { return s.Kind == SSH || s.Kind == Slurm }

// Real reports whether the value names real hardware. The default may turn out to be an emulator.
func (s Spec) Real() bool { return s.Kind == Local || s.Remote() }

package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
)

// Count is a flag whose zero means "not given", and so cannot be given.
type Count int

// Type implements pflag.Value.
func (c *Count) Type() string { return "int" }

// String implements pflag.Value.
func (c *Count) String() string { return strconv.Itoa(int(*c)) }

// Set implements pflag.Value.
func (c *Count) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return errors.New("give a whole number from 1 to 2147483647")
	}
	*c = Count(n)
	return nil
}

// Span is the same for a duration.
type Span time.Duration

// Type implements pflag.Value.
func (s *Span) Type() string { return "DURATION" }

// String implements pflag.Value.
func (s *Span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

// Set implements pflag.Value.
func (s *Span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("give a time above zero with its unit, such as 90s or 30m")
	}
	*s = Span(d)
	return nil
}

// Word is a flag whose empty value means "not given", and so cannot be given.
type Word string

// Type implements pflag.Value.
func (w *Word) Type() string { return "string" }

// String implements pflag.Value.
func (w *Word) String() string { return string(*w) }

// Set implements pflag.Value.
func (w *Word) Set(text string) error {
	if text == "" {
		return errors.New("give a name, or leave the flag out")
	}
	*w = Word(text)
	return nil
}

// Choice is a flag that takes one of a few words.
type Choice struct {
	Value string
	Valid []string
}

// OneOf makes the first word the default.
func OneOf(words ...string) *Choice { return &Choice{words[0], words} }

// Type implements pflag.Value.
func (c *Choice) Type() string { return "string" }

// String implements pflag.Value.
func (c *Choice) String() string { return c.Value }

// Set implements pflag.Value.
func (c *Choice) Set(text string) error {
	if c.Value = strings.ToLower(text); !slices.Contains(c.Valid, c.Value) {
		return errors.New(usage.Unknown("value", text, c.Valid))
	}
	return nil
}

// nodeSpec is --on, which ReadNode parses.
type nodeSpec struct {
	text string
	spec *nodespec.Spec
}

func (*nodeSpec) Type() string     { return "string" }
func (n *nodeSpec) String() string { return n.text }

func (n *nodeSpec) Set(text string) error {
	n.text = text
	return nil
}

// ReadNode parses --on, if the flags have it. That is done once, as its host file may be a pipe.
func ReadNode(flags *pflag.FlagSet) (err error) {
	if f := flags.Lookup("on"); f != nil {
		on := f.Value.(*nodeSpec)
		*on.spec, err = nodespec.Parse(on.text)
	}
	return err
}

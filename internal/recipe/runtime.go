package recipe

import (
	"regexp"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/tomlfile"
)

// Runtime says how to recognise an install of the stack, compile against it and run it.
// docs/smoke.md is the reference of its keys.
type Runtime struct {
	Identify Identify `toml:"identify"`
	Layouts  []Layout `toml:"layout"`
	Wrapper  Wrapper  `toml:"wrapper"`
	Launcher Launcher `toml:"launcher"`
	// Relocate is what an install needs away from the prefix that it was configured with.
	Relocate []Setting `toml:"relocate"`
	// Launch is what every job needs.
	Launch []Setting `toml:"launch"`
	// Run is tuning: what a job needs because of its node's facts.
	Run        []Setting   `toml:"run"`
	Transports []Transport `toml:"transport"`
	Symptoms   []Symptom   `toml:"symptom"`
}

// Settings lists every setting, those of the transports too.
func (r Runtime) Settings() []Setting {
	settings := slices.Concat(r.Relocate, r.Launch, r.Run)
	for _, transport := range r.Transports {
		settings = append(settings, transport.Setting)
	}
	return settings
}

// Identify tells the stack from others without running anything, so that it works for any architecture.
type Identify struct {
	// Version must all match in mpi.h. Their groups, joined by dots, are the version.
	Version []Pattern `toml:"version"`
	// Libraries are globs for the file names that a rank may load from the install alone.
	Libraries []string     `toml:"libraries"`
	Pos       tomlfile.Pos `toml:"-"`
}

// Layout is one way to arrange an install. Its paths are globs below the prefix.
type Layout struct {
	Header string `toml:"header"`
	// Library lists alternatives, best first.
	Library  []string `toml:"library"`
	Wrapper  string   `toml:"wrapper"`
	Launcher string   `toml:"launcher"`
	// System is the prefix at which this is a distribution's package, which is never copied or relocated.
	System string       `toml:"system"`
	Why    string       `toml:"why"`
	Pos    tomlfile.Pos `toml:"-"`
}

// Wrapper describes the compiler wrapper.
type Wrapper struct {
	// CompilerVariable makes the wrapper call another C compiler.
	CompilerVariable string `toml:"compiler_variable"`
}

// Launcher holds the launcher's arguments.
type Launcher struct {
	// Ranks sets the number of ranks.
	Ranks []string `toml:"ranks"`
	// Export passes the variable {name} to the ranks, for a launcher that does not pass them all.
	Export []string `toml:"export"`
	// Bind has the arguments for each of Bindings.
	Bind map[string][]string `toml:"bind"`
	Pos  tomlfile.Pos        `toml:"-"`
}

// Bindings lists what ranks can be bound to.
func Bindings() []string { return []string{"none", "hwthread", "core", "socket", "numa"} }

// Span says whether a job has one host or several.
type Span string

// The spans. A setting without one suits both.
const (
	OneHost   Span = "one"
	ManyHosts Span = "many"
)

// Setting gives a job variables and launcher arguments.
type Setting struct {
	Rule
	Hosts Span `toml:"hosts"`
	// HasFile and Links tell builds apart, a vendor's too: a glob for a file below
	// the prefix, and one for a library that the MPI library depends on.
	HasFile string            `toml:"has_file"`
	Links   string            `toml:"links"`
	Env     map[string]string `toml:"env"`
	Args    []string          `toml:"args"`
}

// Carrier is what a transport's bytes travel through. The tests measure whether they did.
type Carrier string

// The carriers. A transport without one is taken on trust.
const (
	Memory Carrier = "memory"
	TCP    Carrier = "tcp"
	Verbs  Carrier = "verbs"
)

// Transport is a setting that makes the stack use one path between ranks.
// Of those with one name that apply, the last counts.
type Transport struct {
	Setting
	Name    string  `toml:"name"`
	Carrier Carrier `toml:"carrier"`
	// EagerLimits are the largest messages, in bytes, that still go by the protocol for smaller ones.
	EagerLimits []int `toml:"eager_limits"`
	// SweepsOnly leaves out all tests but start-up and the point-to-point sweeps.
	SweepsOnly bool `toml:"sweeps_only"`
}

// Symptom turns a line of a job's output into a finding. Its why is the finding's cause.
type Symptom struct {
	Rule
	ID       string           `toml:"id"`
	Pattern  Pattern          `toml:"pattern"`
	Severity finding.Severity `toml:"severity"`
	Confirm  string           `toml:"confirm"`
	Remedy   string           `toml:"remedy"`
}

// Pattern is a regular expression in Go's syntax.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.re, err = regexp.Compile(string(text))
	return err
}

// Find returns the groups of the first match in text.
func (p Pattern) Find(text string) (groups []string, found bool) {
	match := p.re.FindStringSubmatch(text)
	if match == nil {
		return nil, false
	}
	return match[1:], true
}

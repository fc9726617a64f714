package recipe

import (
	"maps"
	"math"
	"slices"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Scaling holds how large a job the stack can run. docs/reference/configuration.md is the reference of its keys.
type Scaling struct {
	Scale Scale `toml:"scale"`
}

// Scale is the stack's connection models and limits.
type Scale struct {
	// Steps hold for every model, unless it gives its own.
	Steps
	// Export passes the variable {name} on, where run has {exports}.
	Export string `toml:"export"`
	// Threads says how one process comes to do the work of several.
	Threads Threads `toml:"threads"`
	// Models are best first. Of those with one name the last counts, in the place of the first.
	Models []Model      `toml:"model"`
	Limits []Limit      `toml:"limit"`
	Pos    tomlfile.Pos `toml:"-"`
}

// Steps are what a user types to get a layout.
type Steps struct {
	// With names options of the recipe. Configure is for a build that the recipe does not make.
	With      []string          `toml:"with"`
	Configure []string          `toml:"configure"`
	Compile   string            `toml:"compile"`
	Env       map[string]string `toml:"env"`
	Run       string            `toml:"run"`
}

// Threads are the steps for several threads in a process. A stack without them has no why.
type Threads struct {
	Steps
	Why string       `toml:"why"`
	Pos tomlfile.Pos `toml:"-"`
}

// Model is one way in which processes on different nodes are connected.
type Model struct {
	Rule
	Steps
	Name string `toml:"name"`
	// Network groups the models that one build chooses between.
	Network string `toml:"network"`
	// Automatic marks those that the stack picks by itself. The first that is usable is the default.
	Automatic bool `toml:"automatic"`
	// Needs lists what an adapter must have.
	Needs  []Capability `toml:"needs"`
	MinPPN int64        `toml:"min_ppn"`
	// OnDemand says that a connection is made only when it is first used.
	OnDemand bool `toml:"on_demand"`
	QPs      Cost `toml:"qps"`
	Sockets  Cost `toml:"sockets"`
	// StripeVariable sets how many times over each connection is made.
	StripeVariable string `toml:"stripe_variable"`
}

// Capability is something that not every adapter has.
type Capability string

// The capabilities that the probes report.
const (
	SRQ Capability = "srq"
	XRC Capability = "xrc"
)

// QPTypes are the capabilities that are a type of queue pair, under the names that the facts give them.
var QPTypes = []Capability{"rc", "ud", "dc", "srd"}

// Cost is how many of something one process opens.
type Cost struct {
	// PerPeer counts for each process on another node, and PerNode for each other node.
	PerPeer int64 `toml:"per_peer"`
	PerNode int64 `toml:"per_node"`
	Fixed   int64 `toml:"fixed"`
	// MostPeers is the number of peers past which no more are opened.
	MostPeers int64 `toml:"most_peers"`
}

// Counted is what a Limit bounds.
type Counted string

// What can be bounded.
const (
	CountProcesses Counted = "processes"
	CountThreads   Counted = "threads"
	CountNodes     Counted = "nodes"
)

// Limit bounds a job's size, whatever the hardware.
type Limit struct {
	Rule
	// Networks are those that it holds for. None means all.
	Networks []string `toml:"networks"`
	Counts   Counted  `toml:"counts"`
	Most     int64    `toml:"most"`
	// MostWith replaces Most for each value of Option; "" is the option without one.
	Option   string           `toml:"option"`
	MostWith map[string]int64 `toml:"most_with"`
	// Raising says whether and how the limit can be raised.
	Raising string `toml:"raising"`
	Confirm string `toml:"confirm"`
}

var layoutPlaceholders = []string{"{nodes}", "{ppn}", "{processes}", "{threads}", "{all_threads}", "{network}"}

func (r *Recipe) finishScaling() error {
	s := &r.Scale
	errs := []error{checkPlaceholders(s.Pos.Key("export"), []string{"{name}"}, s.Export), r.checkSteps(s.Pos, s.Steps), r.checkSteps(s.Threads.Pos, s.Threads.Steps)}
	var models []Model
	var networks []string
	for _, m := range s.Models {
		errs = append(errs, r.checkModel(m))
		networks = append(networks, m.Network)
		if i := slices.IndexFunc(models, func(earlier Model) bool { return earlier.Name == m.Name }); i >= 0 {
			models[i] = m
		} else {
			models = append(models, m)
		}
	}
	s.Models = models
	for _, limit := range s.Limits {
		errs = append(errs, r.checkLimit(limit, networks))
	}
	return firstError(errs...)
}

func (r *Recipe) checkModel(m Model) error {
	errs := []error{checkName(m.Pos, "name", m.Name), checkName(m.Pos, "network", m.Network), m.validate(r.OptionNames()), r.checkSteps(m.Pos, m.Steps)}
	for _, capability := range m.Needs {
		errs = append(errs, checkChoice(m.Pos.Key("needs"), "capability", capability, append([]Capability{SRQ, XRC}, QPTypes...)...))
	}
	for key, c := range map[string]Cost{"qps": m.QPs, "sockets": m.Sockets} {
		errs = append(errs, checkCounts(m.Pos, key, 0, c.PerPeer, c.PerNode, c.Fixed, c.MostPeers))
	}
	return firstError(append(errs, checkCounts(m.Pos, "min_ppn", 0, m.MinPPN))...)
}

func (r *Recipe) checkSteps(pos tomlfile.Pos, s Steps) error {
	errs := []error{
		checkPlaceholders(pos.Key("compile"), layoutPlaceholders, s.Compile),
		checkPlaceholders(pos.Key("run"), append([]string{ExportsWord, "{variables}"}, layoutPlaceholders...), s.Run),
		checkPlaceholders(pos.Key("env"), layoutPlaceholders, slices.Sorted(maps.Values(s.Env))...),
	}
	for _, option := range s.With {
		errs = append(errs, checkChoice(pos.Key("with"), "option", option, r.OptionNames()...))
	}
	return firstError(errs...)
}

func (r *Recipe) checkLimit(l Limit, networks []string) error {
	errs := []error{
		l.validate(r.OptionNames()), requireText(l.Pos, "raising", l.Raising),
		checkChoice(l.Pos.Key("counts"), "value of counts", l.Counts, CountProcesses, CountThreads, CountNodes),
		checkCounts(l.Pos, "most", 1, l.Most), checkCounts(l.Pos, "most_with", 1, slices.Sorted(maps.Values(l.MostWith))...),
	}
	for _, network := range l.Networks {
		errs = append(errs, checkChoice(l.Pos.Key("networks"), "network", network, networks...))
	}
	if (l.Option == "") != (len(l.MostWith) == 0) {
		errs = append(errs, l.Pos.Errorf(`option and most_with go together, as in option = "rank-bits" and most_with = { "32" = 2147483647 }`))
	}
	for _, value := range slices.Sorted(maps.Keys(l.MostWith)) {
		if err := r.CheckOption(l.Option, value); err != nil {
			errs = append(errs, l.Pos.Key("most_with").Errorf("%w", err))
		}
	}
	return firstError(errs...)
}

func checkCounts(table tomlfile.Pos, key string, least int64, counts ...int64) error {
	for _, n := range counts {
		if n < least || n > math.MaxInt32 {
			return table.Key(key).Errorf("%s takes whole numbers from %d to %d, not %d", key, least, math.MaxInt32, n)
		}
	}
	return nil
}

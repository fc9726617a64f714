package scale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Alternative is a job near the one that was asked for, which fits.
type Alternative struct {
	// Change says how it differs.
	Change string `json:"change"`
	// SameSize says that it has as many threads in all.
	SameSize bool `json:"same_size"`
	Sizing
	// Notes are what it depends on, and the limits that it is near.
	Notes []string `json:"notes"`
	// Check is the command that judges it.
	Check string `json:"check"`
}

// alternatives lists the least change for each model, and then the largest smaller jobs.
func (j job) alternatives() []Alternative {
	found := []Alternative{}
	add := func(other job, fits bool) {
		if !fits {
			return
		}
		a := other.insteadOf(j)
		if !slices.ContainsFunc(found, func(known Alternative) bool { return known.Check == a.Check }) {
			found = append(found, a)
		}
	}
	own, ownFits := j.nearest()
	add(own, ownFits)
	add(j.fewestThreads())
	add(j.withRaisedLimits().mostPeers())
	for _, m := range j.models() {
		other := j
		if other.model = m; m.Name == j.model.Name || j.whyUnusable(m) != "" {
			continue
		}
		threaded, fits := other.nearest()
		if fewer, helps := other.withRaisedLimits().mostPeers(); helps {
			add(fewer, true)
		} else if fits && threaded.model.Name == m.Name && (!ownFits || threaded.Threads < own.Threads || m.OnDemand && threaded.Threads == own.Threads) {
			add(threaded, true)
		}
	}
	add(j.largest(j.PPN, func(l *Layout, n int64) { l.PPN = n }))
	add(j.largest(j.Nodes, func(l *Layout, n int64) { l.Nodes = n }))
	return found
}

// fitsSurely takes an adapter that is not known for one with a small limit.
func (j job) fitsSurely() bool {
	return fit(j.checks()) && (j.hardware.qps.known() || j.qpsPerNode().value <= smallMaxQP)
}

// nearest has the fewest threads that fit, and a wider build only if that saves some.
func (j job) nearest() (job, bool) {
	wide, wideFits := j.withRaisedLimits().fewestThreads()
	if plain, fits := j.fewestThreads(); fits && plain.Threads <= wide.Threads {
		return plain, true
	}
	return wide, wideFits
}

// withRaisedLimits turns on the options that lift the limits which the job exceeds, each as little as will do.
func (j job) withRaisedLimits() job {
	for _, c := range j.checks() {
		lifted := c.rule.MostWith
		values := slices.DeleteFunc(slices.Sorted(maps.Keys(lifted)), func(value string) bool { return lifted[value] < c.Needed })
		if c.Verdict == Over && len(values) > 0 && !slices.Contains(j.Without, c.rule.Option) {
			j = j.withOption(c.rule.Option, slices.MinFunc(values, func(a, b string) int { return cmp.Compare(lifted[a], lifted[b]) }))
		}
	}
	return j
}

// fewestThreads merges as few of a node's processes into one as will fit, which may be none.
func (j job) fewestThreads() (job, bool) {
	if j.recipe.Scale.Threads.Why == "" {
		return j, j.fitsSurely()
	}
	for _, merged := range divisors(j.PPN) {
		other, usable := j.withLayout(Layout{j.Nodes, j.PPN / merged, j.Threads * merged, j.Peers})
		if usable && other.fitsSurely() {
			return other, true
		}
	}
	return j, false
}

// mostPeers is for a job that connects on demand, and fits only if it does not connect to all.
func (j job) mostPeers() (job, bool) {
	if !j.model.OnDemand || j.fitsSurely() {
		return j, false
	}
	return j.largest(j.processes()-j.PPN, func(l *Layout, n int64) { l.Peers = n })
}

// largest finds the largest value below a bound, of one part of the layout, that fits.
func (j job) largest(below int64, set func(*Layout, int64)) (job, bool) {
	try := func(n int) (job, bool) {
		l := j.Layout
		set(&l, int64(n))
		other, usable := j.withLayout(l)
		return other, usable && other.fitsSurely()
	}
	n := sort.Search(int(below)-1, func(i int) bool { _, fits := try(i + 1); return !fits })
	if n < 1 {
		return j, false
	}
	return try(n)
}

func divisors(n int64) []int64 {
	var all []int64
	for d := int64(1); d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (j job) insteadOf(asked job) Alternative {
	a := Alternative{Sizing: j.sizing(), Notes: []string{}, Check: j.command()}
	a.SameSize = j.count(recipe.CountThreads).value == asked.count(recipe.CountThreads).value
	var changes []string
	if j.model.Name != asked.model.Name {
		changes, a.Notes = append(changes, "model "+j.model.Name), append(a.Notes, j.model.Why)
	}
	for _, name := range slices.Sorted(maps.Keys(j.asked)) {
		if value, was := asked.asked[name]; !was || value != j.asked[name] {
			changes = append(changes, "a build with "+name)
		}
	}
	switch {
	case j.Threads != asked.Threads:
		changes, a.Notes = append(changes, plural(j.Threads, "thread")+" a process"), append(a.Notes, j.recipe.Scale.Threads.Why)
	case j.PPN != asked.PPN:
		changes = append(changes, "fewer processes a node")
	case j.Nodes != asked.Nodes:
		changes = append(changes, "fewer nodes")
	case j.Peers != asked.Peers:
		changes = append(changes, "if no process talks to more than "+plural(j.Peers, "remote process"))
	}
	a.Change = strings.Join(changes, ", ")
	for _, c := range j.checks() {
		switch {
		case c.Verdict == Near:
			a.Notes = append(a.Notes, fmt.Sprintf("Its %s are %d%% of the limit.", c.What, percent(c.Needed, *c.Limit)))
		case c.Verdict == Unknown && c.resource == queuePairs:
			a.Notes = append(a.Notes, fmt.Sprintf("The adapter's limit is not known; %s was assumed.", commas(smallMaxQP)))
		case c.Verdict == Unknown:
			a.Notes = append(a.Notes, fmt.Sprintf("It needs up to %s %s, and that limit is not known.", commas(c.Needed), c.What))
		}
	}
	return a
}

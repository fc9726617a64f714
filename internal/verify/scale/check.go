package scale

import (
	"slices"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

const (
	// nearPercent of a limit draws a warning.
	nearPercent = 80
	// qpNumbers is what InfiniBand's 24-bit QP number can tell apart, on any adapter.
	qpNumbers = 1 << 24
	// modestMaxQP is the smaller of the limits that are common today.
	modestMaxQP = 131_072
	// otherFiles stands for the standard streams, the launcher's socket and shared memory.
	otherFiles = 16
	// usualFiles is the soft limit that every Linux allows.
	usualFiles = 1024
)

// Verdict is how a count stands to its limit.
type Verdict string

// The verdicts.
const (
	Within  Verdict = "within"
	Near    Verdict = "near"
	Over    Verdict = "over"
	Unknown Verdict = "unknown"
)

// What is checked besides a recipe's limits.
const (
	queuePairs = "QPs a node"
	openFiles  = "files a process"
)

// Check is a count beside its limit.
type Check struct {
	What       string  `json:"what"`
	Arithmetic string  `json:"arithmetic"`
	Needed     int64   `json:"needed"`
	Limit      *int64  `json:"limit"`
	Source     string  `json:"source"`
	Verdict    Verdict `json:"verdict"`

	// rule is set for a limit of the recipe's.
	rule recipe.Limit
}

func newCheck(what string, needed count, limit bound) Check {
	c := Check{What: what, Arithmetic: needed.arithmetic, Needed: needed.value, Limit: &limit.most, Source: limit.source, Verdict: Within}
	switch {
	case !limit.known():
		c.Limit, c.Verdict = nil, Unknown
	case c.Needed > limit.most:
		c.Verdict = Over
	case c.Needed > 1 && float64(c.Needed)*100 >= float64(limit.most)*nearPercent:
		c.Verdict = Near
	}
	return c
}

func (j job) checks() []Check {
	var checks []Check
	for _, limit := range j.limits() {
		most := limit.Most
		if value, on := j.context.Options[limit.Option]; on && limit.MostWith[value] > 0 {
			most = limit.MostWith[value]
		}
		c := newCheck(string(limit.Counts), j.count(limit.Counts), bound{most, limit.Pos.String()})
		c.rule = limit
		checks = append(checks, c)
	}
	if !slices.ContainsFunc(checks, func(c Check) bool { return c.rule.Counts == recipe.CountProcesses }) {
		checks = slices.Insert(checks, 0, newCheck(string(recipe.CountProcesses), j.count(recipe.CountProcesses), bound{1<<31 - 1, "a rank is a C int"}))
	}
	if qps := j.qpsPerNode(); qps.value > 0 {
		limit := j.hardware.qps
		if !limit.known() && qps.value > qpNumbers {
			limit = bound{qpNumbers, "a QP number has 24 bits"}
		}
		checks = append(checks, newCheck(queuePairs, qps, limit))
	}
	if sockets := j.perProcess(j.model.Sockets, 1); sockets.value > 0 && (j.hardware.hardFiles.known() || j.hardware.softFiles.known() || sockets.value > usualFiles-otherFiles) {
		files := count{plus(sockets.value, otherFiles), sockets.arithmetic + " + " + commas(otherFiles)}
		checks = append(checks, newCheck(openFiles, files, j.hardware.hardFiles))
	}
	return checks
}

func (j job) limits() []recipe.Limit {
	return slices.DeleteFunc(slices.Clone(j.recipe.Scale.Limits), func(l recipe.Limit) bool {
		return !l.When.Holds(j.context) || len(l.Networks) > 0 && !slices.Contains(l.Networks, j.model.Network)
	})
}

func fit(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == Over })
}

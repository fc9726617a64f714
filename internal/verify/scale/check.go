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
	// smallMaxQP is the smaller of the limits that are common today.
	smallMaxQP = 131_072
	// otherFiles stands for the standard streams, the launcher's socket and shared memory.
	otherFiles = 16
	// usualFiles is the soft limit that every Linux allows.
	usualFiles = 1024
)

// Status is how a count stands to its limit.
type Status string

// The statuses.
const (
	Within  Status = "within"
	Near    Status = "near"
	Over    Status = "over"
	Unknown Status = "unknown"
)

// resource is what a check counts.
type resource int

const (
	ranks resource = iota // or nodes or threads, as the recipe's limit says
	queuePairs
	openFiles
)

// Check is a count beside its limit.
type Check struct {
	What       string `json:"what"`
	Arithmetic string `json:"arithmetic"`
	Needed     int64  `json:"needed"`
	Limit      *int64 `json:"limit"`
	Source     string `json:"source"`
	Verdict    Status `json:"verdict"`

	resource resource
	// rule is set for a limit of the recipe's.
	rule recipe.Limit
}

func newCheck(r resource, what string, needed count, limit bound) Check {
	c := Check{resource: r, What: what, Arithmetic: needed.arithmetic, Needed: needed.value, Limit: &limit.most, Source: limit.source, Verdict: Within}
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
		c := newCheck(ranks, string(limit.Counts), j.count(limit.Counts), bound{most, limit.Pos.String()})
		c.rule = limit
		checks = append(checks, c)
	}
	if !slices.ContainsFunc(checks, func(c Check) bool { return c.rule.Counts == recipe.CountProcesses }) {
		checks = slices.Insert(checks, 0, newCheck(ranks, string(recipe.CountProcesses), j.count(recipe.CountProcesses), bound{1<<31 - 1, "a rank is a C int"}))
	}
	if qps := j.qpsPerNode(); qps.value > 0 {
		limit := j.hardware.qps
		if !limit.known() && qps.value > qpNumbers {
			limit = bound{qpNumbers, "a QP number has 24 bits"}
		}
		checks = append(checks, newCheck(queuePairs, "QPs a node", qps, limit))
	}
	if sockets := j.perProcess(j.model.Sockets, 1); sockets.value > 0 && (j.hardware.hardFiles.known() || j.hardware.softFiles.known() || sockets.value > usualFiles-otherFiles) {
		files := count{plus(sockets.value, otherFiles), sockets.arithmetic + " + " + commas(otherFiles)}
		checks = append(checks, newCheck(openFiles, "files a process", files, j.hardware.hardFiles))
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

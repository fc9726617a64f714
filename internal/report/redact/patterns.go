package redact

import (
	"net/netip"
	"regexp"
	"strings"
)

// These capture the name in a pattern.
const (
	aName = `([A-Za-z](?:[\w.-]*\w)?)`
	anIP4 = `(\d{1,3}(?:\.\d{1,3}){3})`
)

// namePatterns are the forms in which logs name users and hosts that no run has recorded.
var namePatterns = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{User, regexp.MustCompile(`/(?:home\d*|[Uu]sers)/([A-Za-z][\w-]*(?:\.[\w-]+)?)(?:$|[^\w.-]|\.\s)`)},
	{User, regexp.MustCompile(`\b(?:Configured by|Built by|USER=|LOGNAME=):? *` + aName)},
	{Host, regexp.MustCompile(`(?m)(?:^hostname = |\b(?:Configure|Built|Local|Remote|Peer) host: +|\bHOSTNAME=| RUNNING AT )` + aName)},
	// Open MPI's and UCX's [HOST:PID], MVAPICH's [HOST:mpi_rank_0], and Open MPI's [HOST][[JOB]].
	{Host, regexp.MustCompile(`\[` + aName + `(?::\d{5,}\]|:\d{3,} *:\d|:mpi(?:_rank|spawn|run)_|\]\[\[\d)`)},
	{Host, regexp.MustCompile(`\[(?:mpiexec|proxy:[\d:]+)@` + aName + `\]`)},
	{Host, regexp.MustCompile(` on node ` + aName + ` (?:exited|exiting|calling)`)},
	{Host, regexp.MustCompile(`srun: error: ` + aName + `: tasks? \d`)},
	{Host, regexp.MustCompile(`\*\*\* (?:JOB|STEP) [\d.]+ ON ` + aName)},
	// With a first part of one digit, it is more often a version.
	{address, regexp.MustCompile(`\b([1-9]\d{1,2}(?:\.\d{1,3}){3})(?:$|[^\w.]|\.\s)`)},
	{address, regexp.MustCompile(`(?i)\b(?:inet|addr|address|ip|to|from):? +` + anIP4 + `\b`)},
	{address, regexp.MustCompile(`\b((?:[23][0-9a-fA-F]{3}|f[cde][0-9a-f]{2})(?::[0-9a-fA-F]{0,4}){2,7})\b`)},
}

var fullName = regexp.MustCompile(`\b[A-Za-z][\w-]*\.((?:[\w-]+\.)+[A-Za-z]+)\b`)

// Learn looks through a text for more names.
func (r *Redactor) Learn(text string) {
	for _, p := range namePatterns {
		for _, match := range p.pattern.FindAllStringSubmatch(text, -1) {
			if _, err := netip.ParseAddr(match[1]); p.kind != address || err == nil {
				r.Add(p.kind, match[1])
			}
		}
	}
	for _, match := range fullName.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(r.placeholders[strings.ToLower(match[1])], string(domain)) {
			r.Add(Host, match[0])
		}
	}
}

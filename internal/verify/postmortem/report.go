package postmortem

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/result"
)

// builder puts a post-mortem together.
type builder struct{ result.Postmortem }

func (r *builder) note(host, format string, args ...any) {
	const maxNotes = 8
	note := printable.Line(fmt.Sprintf(format, args...))
	if len(r.Notes) >= maxNotes || slices.ContainsFunc(r.Notes, func(known string) bool { return strings.HasSuffix(known, note) }) {
		return
	}
	if host != "" {
		note = "on " + host + ", " + note
	}
	r.Notes = append(r.Notes, note)
}

// fold reports whether no process before was at this place.
func (r *builder) fold(who result.Process, t trace) (isNew bool) {
	i := slices.IndexFunc(r.Backtraces, func(b result.Backtrace) bool { return b.Signal == t.signal && slices.Equal(b.Frames, t.frames) })
	if i < 0 {
		r.Backtraces = append(r.Backtraces, result.Backtrace{Processes: []result.Process{who}, Signal: t.signal, Frames: t.frames})
		return true
	}
	r.Backtraces[i].Processes = append(r.Backtraces[i].Processes, who)
	return false
}

// addDeath notes the signal of a process that has no backtrace, if it got one.
func (r *builder) addDeath(who result.Process, signal string) {
	if i := slices.IndexFunc(r.Deaths, func(d result.Death) bool { return d.Signal == signal }); i >= 0 {
		r.Deaths[i].Processes = append(r.Deaths[i].Processes, who)
		slices.SortStableFunc(r.Deaths[i].Processes, byRank)
	} else if signal != "" {
		r.Deaths = append(r.Deaths, result.Death{Processes: []result.Process{who}, Signal: signal})
	}
}

func byRank(a, b result.Process) int {
	last := new(math.MaxInt)
	return cmp.Compare(*cmp.Or(a.Rank, last), *cmp.Or(b.Rank, last))
}

// sort puts crashes first, and then the places with the fewest ranks: a rank that differs is the likely cause.
func (r *builder) sort() {
	for _, b := range r.Backtraces {
		slices.SortStableFunc(b.Processes, byRank)
	}
	slices.SortStableFunc(r.Backtraces, func(a, b result.Backtrace) int {
		return cmp.Or(cmp.Compare(b.Signal, a.Signal), len(a.Processes)-len(b.Processes), byRank(a.Processes[0], b.Processes[0]))
	})
	slices.SortStableFunc(r.Cores, func(a, b result.Core) int { return byRank(a.Process, b.Process) })
}

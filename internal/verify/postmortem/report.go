package postmortem

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
)

// Report is what was left of a failed job.
type Report struct {
	Backtraces []Backtrace `json:"backtraces"`
	Cores      []Core      `json:"cores"`
	// Notes say what is missing, and why.
	Notes []string `json:"notes"`
}

// Process is a rank, or another process of the job, such as a launcher's daemon.
type Process struct {
	Rank    *int   `json:"rank,omitempty"`
	Host    string `json:"host"`
	Program string `json:"program"`
}

// Backtrace is a place at which some processes were.
type Backtrace struct {
	Processes []Process `json:"processes"`
	// Signal is what killed them. It is empty for those that were alive.
	Signal string `json:"signal,omitempty"`
	// Frames are those of the thread that crashed, or else of the main one, innermost first.
	Frames []string `json:"frames"`
}

// Core is a core file that was kept.
type Core struct {
	Process
	Path string `json:"path"`
	// Debug is a line for a shell that opens it in gdb.
	Debug string `json:"debug,omitempty"`
}

func (r *Report) note(host, format string, args ...any) {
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
func (r *Report) fold(who Process, t trace) (isNew bool) {
	i := slices.IndexFunc(r.Backtraces, func(b Backtrace) bool { return b.Signal == t.signal && slices.Equal(b.Frames, t.frames) })
	if i < 0 {
		r.Backtraces = append(r.Backtraces, Backtrace{[]Process{who}, t.signal, t.frames})
		return true
	}
	r.Backtraces[i].Processes = append(r.Backtraces[i].Processes, who)
	return false
}

func byRank(a, b Process) int {
	last := new(math.MaxInt)
	return cmp.Compare(*cmp.Or(a.Rank, last), *cmp.Or(b.Rank, last))
}

// sort puts crashes first, and then the places with the fewest ranks: the odd one out is the likely culprit.
func (r *Report) sort() {
	for _, b := range r.Backtraces {
		slices.SortStableFunc(b.Processes, byRank)
	}
	slices.SortStableFunc(r.Backtraces, func(a, b Backtrace) int {
		return cmp.Or(cmp.Compare(b.Signal, a.Signal), len(a.Processes)-len(b.Processes), byRank(a.Processes[0], b.Processes[0]))
	})
	slices.SortStableFunc(r.Cores, func(a, b Core) int { return byRank(a.Process, b.Process) })
}

// Lines words the report for a person.
func (r *Report) Lines() []string {
	const maxPlaces, innerFrames, outerFrames = 8, 8, 6
	var lines []string
	for _, b := range r.Backtraces[:min(len(r.Backtraces), maxPlaces)] {
		state := "still running, at:"
		if b.Signal != "" {
			state = "died of " + b.Signal + " at:"
		}
		lines = append(lines, describe(b.Processes)+" "+state)
		for i, frame := range b.Frames {
			if i < innerFrames || i >= len(b.Frames)-outerFrames || len(b.Frames) == innerFrames+outerFrames+1 {
				lines = append(lines, fmt.Sprintf("  #%-2d %s", i, frame))
			} else if i == innerFrames {
				lines = append(lines, "  ...")
			}
		}
	}
	if more := len(r.Backtraces) - maxPlaces; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more places, which --json lists", more))
	}
	if len(r.Cores) > 0 {
		line := "core: " + r.Cores[0].Path
		if len(r.Cores) > 1 {
			line += fmt.Sprintf(" and %d more beside it", len(r.Cores)-1)
		}
		if lines = append(lines, line); r.Cores[0].Debug != "" {
			lines = append(lines, "debug: "+r.Cores[0].Debug)
		}
	}
	return append(lines, r.Notes...)
}

// describe names processes in order of rank, as in "ranks 0-2,5 on n1 and n2".
func describe(processes []Process) string {
	var spans, names, hosts []string
	ranks := 0
	for i, p := range processes {
		if !slices.Contains(hosts, p.Host) {
			hosts = append(hosts, p.Host)
		}
		if p.Rank == nil {
			names = append(names, p.Program)
			continue
		}
		if ranks++; i > 0 && *processes[i-1].Rank == *p.Rank-1 {
			first, _, _ := strings.Cut(spans[len(spans)-1], "-")
			spans[len(spans)-1] = first + "-" + strconv.Itoa(*p.Rank)
		} else {
			spans = append(spans, strconv.Itoa(*p.Rank))
		}
	}
	var who []string
	if ranks == 1 {
		who = append(who, "rank "+spans[0])
	} else if ranks > 1 {
		who = append(who, "ranks "+strings.Join(spans, ","))
	}
	if len(names) == 1 {
		who = append(who, names[0])
	} else if len(names) > 1 {
		who = append(who, fmt.Sprintf("%d processes of %s", len(names), names[0]))
	}
	if len(hosts) > 2 {
		hosts = []string{fmt.Sprintf("%d hosts", len(hosts))}
	}
	return strings.Join(who, " and ") + " on " + strings.Join(hosts, " and ")
}

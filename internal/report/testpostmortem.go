package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/result"
)

// PostmortemLines words a post-mortem, which may be nil.
func PostmortemLines(r *result.Postmortem) []string {
	if r == nil {
		return nil
	}
	const maxPlaces, innerFrames, outerFrames = 8, 8, 6
	var lines []string
	for _, d := range r.Deaths {
		lines = append(lines, processesText(d.Processes)+" died of "+d.Signal)
	}
	for _, b := range r.Backtraces[:min(len(r.Backtraces), maxPlaces)] {
		state := "still running, at:"
		if b.Signal != "" {
			state = "died of " + b.Signal + " at:"
		}
		lines = append(lines, processesText(b.Processes)+" "+state)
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

// processesText names processes in order of rank, as in "ranks 0-2,5 on n1 and n2".
func processesText(processes []result.Process) string {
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

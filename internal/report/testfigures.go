package report

import (
	"fmt"
	"strings"

	"github.com/mpiport/mpiport/internal/result"
)

// casesText names the cases that passed, with their figures. Of several with one name, the last speaks for all.
func casesText(cases []result.Case, name func(result.Case) string) string {
	var texts []string
	for i, c := range cases {
		if c.Verdict != result.Pass || (i+1 < len(cases) && name(cases[i+1]) == name(c)) {
			continue
		}
		switch figure := figureText(c); {
		case figure == "":
			texts = append(texts, name(c))
		case c.Emulated:
			texts = append(texts, fmt.Sprintf("%s (%s, emulated)", name(c), figure))
		default:
			texts = append(texts, fmt.Sprintf("%s (%s)", name(c), figure))
		}
	}
	return strings.Join(texts, ", ")
}

func figureText(c result.Case) string {
	switch {
	case c.Starts > 0:
		return fmt.Sprintf("%s, the slowest %.1fs", result.Counted(c.Starts, "start"), c.SlowestStartSeconds)
	case len(c.Links) > 0:
		rates := result.LinkRates(c.Links)
		return fmt.Sprintf("%s, %s to %s", result.Counted(len(rates), "link"), result.RateText(rates[0]), result.RateText(rates[len(rates)-1]))
	case len(c.CorePairs) > 0:
		var pairs []string
		for _, pair := range c.CorePairs {
			pairs = append(pairs, fmt.Sprintf("%d-%d", pair.CPUs[0], pair.CPUs[1]))
		}
		return fmt.Sprintf("%d messages between CPUs %s", c.Messages, strings.Join(pairs, ", "))
	case c.Messages > 0:
		return fmt.Sprintf("%d messages, %.2f GB in %s", c.Messages, float64(c.Bytes)/1e9, result.SecondsText(c.Seconds))
	case c.LatencyMicroseconds > 0 && c.MegabytesPerSecond > 0:
		return fmt.Sprintf("%.2f µs, %.0f MB/s", c.LatencyMicroseconds, c.MegabytesPerSecond)
	case c.LatencyMicroseconds > 0:
		return fmt.Sprintf("%.2f µs", c.LatencyMicroseconds)
	case c.MegabytesPerSecond > 0:
		return fmt.Sprintf("%.0f MB/s", c.MegabytesPerSecond)
	}
	return ""
}

func countsText(cases []result.Case) string {
	count := map[result.Verdict]int{}
	for _, c := range cases {
		count[c.Verdict]++
	}
	return fmt.Sprintf("%d passed, %d failed, %d skipped", count[result.Pass], count[result.Fail], count[result.Skip])
}

package suites

import (
	"fmt"
	"testing"

	"github.com/mpiport/mpiport/internal/result"
)

func TestSlowLinksAndHostsAreTold(t *testing.T) {
	for name, c := range map[string]struct {
		hosts int
		rate  func(a, b int) float64
		want  string
	}{
		"all alike":                {300, func(a, b int) float64 { return float64(1000 - a - b/2) }, "pass [] []"},
		"two hosts":                {2, func(int, int) float64 { return 1 }, "pass [] []"},
		"one link":                 {3, ratesWith(400, func(a, _ int) bool { return a == 1 }), "pass [h1 h2] [slow-link]"},
		"one host of three":        {3, ratesWith(400, func(_, b int) bool { return b == 2 }), "pass [h2] [slow-host]"},
		"a link beside a poor one": {3, func(a, b int) float64 { return []float64{0, 200, 1000, 1}[a+b] }, "fail [h1 h2] [slow-link]"},
		"a host, and a link":       {300, ratesWith(5, func(a, b int) bool { return a == 7 || b == 7 || (a == 1 && b == 2) }), "fail [h1 h2 h7] [slow-host slow-link]"},
	} {
		measured := Case{Case: result.Case{Outcome: result.Outcome{Verdict: result.Pass}}}
		for b := range c.hosts {
			for a := range b {
				measured.Links = append(measured.Links, result.Link{Hosts: [2]string{fmt.Sprint("h", a), fmt.Sprint("h", b)}, MegabytesPerSecond: c.rate(a, b)})
			}
		}
		var ids []string
		for _, f := range judgeLinks(&measured) {
			ids = append(ids, f.ID)
		}
		if got := fmt.Sprint(measured.Verdict, " ", Union(measured.Hosts), ids); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func ratesWith(slowRate float64, isSlow func(a, b int) bool) func(a, b int) float64 {
	return func(a, b int) float64 {
		if isSlow(a, b) {
			return slowRate
		}
		return 1000
	}
}

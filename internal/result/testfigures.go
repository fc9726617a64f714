package result

import (
	"fmt"
	"slices"
)

// Measurements are what only some tests have.
type Measurements struct {
	// Messages and Bytes are what ordering and soak sent and checked.
	Messages int64 `json:"messages,omitempty"`
	Bytes    int64 `json:"bytes,omitempty"`
	// Starts and FailedStarts count wireup's launches. SlowestStartSeconds is the longest that passed.
	Starts              int     `json:"starts,omitempty"`
	FailedStarts        int     `json:"failed_starts,omitempty"`
	SlowestStartSeconds float64 `json:"slowest_start_seconds,omitempty"`

	CorePairs []CorePair `json:"core_pairs"`
	Links     []Link     `json:"links"`
	Figures   []Figure   `json:"figures"`
}

// CorePair is two CPUs that ordering pinned the ranks to, with their types as /proc/cpuinfo has them.
type CorePair struct {
	CPUs  [2]int    `json:"cpus"`
	Types [2]string `json:"types"`
}

// Link is the way between two hosts.
type Link struct {
	Hosts [2]string `json:"hosts"`
	// MegabytesPerSecond is the lower of Forward, from the first host, and Backward.
	MegabytesPerSecond float64 `json:"bandwidth_mb_s"`
	Forward            float64 `json:"forward_mb_s"`
	Backward           float64 `json:"backward_mb_s"`
	// Alone says that it was measured again, while no other link was in use.
	Alone bool `json:"measured_alone"`
	Slow  bool `json:"slow"`
}

// Figure is what a sweep or a benchmark measured at one size.
type Figure struct {
	Bytes               int      `json:"bytes"`
	LatencyMicroseconds *float64 `json:"latency_us,omitempty"`
	MegabytesPerSecond  *float64 `json:"bandwidth_mb_s,omitempty"`
}

// Counter is a count that the kernel keeps, read by rank 0 before and after a case.
type Counter struct {
	Name   string `json:"name"`
	Before uint64 `json:"before"`
	After  uint64 `json:"after"`
}

// Rank is where one rank ran.
type Rank struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// CPUs lists those that it may run on, such as 0-3,8.
	CPUs string `json:"cpus"`
}

// TCPCounter is the bytes that rank 0 has sent on its TCP sockets. All other counters are a device's.
const TCPCounter = "tcp_bytes"

// Moved is by how much a counter rose.
func (c Counter) Moved() uint64 { return c.After - min(c.Before, c.After) }

func (l Link) String() string {
	return fmt.Sprintf("%s to %s carries %s, and %s back", l.Hosts[0], l.Hosts[1], RateText(l.Forward), RateText(l.Backward))
}

// LinkRates lists the links' bandwidths, lowest first.
func LinkRates(links []Link) []float64 {
	rates := make([]float64, len(links))
	for i, link := range links {
		rates[i] = link.MegabytesPerSecond
	}
	slices.Sort(rates)
	return rates
}

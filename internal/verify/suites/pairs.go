package suites

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// Shares of the usual bandwidth. Below the first a link is named, and below the second the test fails.
const slowShare, brokenShare = 0.5, 0.1

func skipOneHost(r *Runner) string {
	if len(r.bed.Hosts) == 1 {
		return "the job has one host, and so no link; name two or more with --on"
	}
	return ""
}

func runPairs(ctx context.Context, r *Runner, t test) ([]Case, error) {
	return r.overEachTransport(func(transport recipe.Transport) (Case, error) {
		c, err := r.runStep(ctx, transport, 1, step{test: t})
		if c.Verdict != result.Pass {
			return c, err
		}
		if want := len(r.bed.Hosts) * (len(r.bed.Hosts) - 1) / 2; len(c.Links) != want {
			c.fail(result.Launch, fmt.Sprintf("%d of the %d links between hosts were measured; see where the launcher puts the ranks", len(c.Links), want))
			return c, nil
		}
		r.Findings.Add(judgeLinks(&c)...)
		return c, nil
	})
}

func (t *transcript) parseLink(c *Case, text string) {
	var a, b, alone int
	var forward, backward string
	if _, err := fmt.Sscan(text, &a, &b, &forward, &backward, &alone); err != nil {
		return
	}
	ends := slices.Concat(t.hostsOf(a), t.hostsOf(b))
	if len(ends) != 2 || ends[0] == ends[1] {
		return
	}
	link := result.Link{Hosts: [2]string(ends), Forward: figure(forward), Backward: figure(backward), Alone: alone != 0}
	link.MegabytesPerSecond = min(link.Forward, link.Backward)
	c.Links = append(c.Links, link)
}

// judgeLinks puts the slowest link first, marks the slow ones, and returns their findings.
func judgeLinks(c *Case) []finding.Finding {
	slices.SortStableFunc(c.Links, func(a, b result.Link) int { return cmp.Compare(a.MegabytesPerSecond, b.MegabytesPerSecond) })
	if len(c.Links) == 1 {
		c.Note = "two hosts have one link, and no other to compare it with"
	}
	// The upper quartile, and not the median: one slow host of three spoils two links of three.
	usual := c.Links[len(c.Links)*3/4].MegabytesPerSecond
	for i := range c.Links {
		c.Links[i].Slow = c.Links[i].MegabytesPerSecond < slowShare*usual
	}

	hosts, rest := slowHosts(c.Links)
	against := fmt.Sprintf(", over %s, where %s is usual", c.Transport, result.RateText(usual))
	var findings []finding.Finding
	if len(hosts) > 0 {
		findings = append(findings, slowHostFinding(hosts, against))
	}
	if len(rest) > 0 {
		findings = append(findings, slowLinkFinding(rest, against))
	}

	limit := slowShare * usual
	if worst := c.Links[0]; worst.MegabytesPerSecond < brokenShare*usual {
		limit = brokenShare * usual
		c.fail(result.Slow, fmt.Sprintf("%s, where %s is usual", worst, result.RateText(usual)))
	}
	for _, link := range c.Links {
		if link.MegabytesPerSecond >= limit {
			break
		}
		ends := slices.DeleteFunc(slices.Clone(link.Hosts[:]), func(host string) bool { return !hosts.explains(host, link) })
		if len(ends) == 0 {
			ends = link.Hosts[:]
		}
		c.Hosts = append(c.Hosts, ends...)
	}
	return findings
}

// hostRates gives some hosts the middle rate of their slow links.
type hostRates map[string]float64

// explains says whether a link is about as slow as the host's others. One that is far from them has a fault of its own.
func (h hostRates) explains(host string, link result.Link) bool {
	const factor = 4
	rate, slow := h[host]
	return slow && link.Slow && link.MegabytesPerSecond >= rate/factor && link.MegabytesPerSecond <= rate*factor
}

// slowHosts returns the hosts most of whose links are slow alike, and the slow links that those do not explain.
func slowHosts(links []result.Link) (hosts hostRates, rest []result.Link) {
	linksOf := map[string][]result.Link{}
	for _, link := range links {
		for _, host := range link.Hosts {
			linksOf[host] = append(linksOf[host], link)
		}
	}
	hosts = hostRates{}
	for host, own := range linksOf {
		slow := slices.DeleteFunc(slices.Clone(own), func(l result.Link) bool { return !l.Slow })
		if len(slow) == 0 {
			continue
		}
		hosts[host] = result.LinkRates(slow)[len(slow)/2]
		if alike := slices.DeleteFunc(slow, func(l result.Link) bool { return !hosts.explains(host, l) }); 2*len(alike) <= len(own) {
			delete(hosts, host)
		}
	}
	return hosts, slices.DeleteFunc(slices.Clone(links), func(l result.Link) bool {
		return !l.Slow || hosts.explains(l.Hosts[0], l) || hosts.explains(l.Hosts[1], l)
	})
}

func slowHostFinding(hosts hostRates, against string) finding.Finding {
	names := slices.Sorted(maps.Keys(hosts))
	var figures []string
	for _, host := range names {
		figures = append(figures, fmt.Sprintf("most links of %s carry about %s", host, result.RateText(hosts[host])))
	}
	return finding.Finding{
		ID: "slow-host", Severity: finding.Slow, Evidence: result.ListText(figures) + against,
		Cause:   "The fault is in " + result.ListText(names) + ", whatever the other end: an adapter, its cable, or other work on the host.",
		Confirm: launch.ShellLine(nil, []string{"ssh", names[0], "uptime; ip -s link; ibstat"}),
		Remedy:  "Compare its link speed, error counters and load with another host's, and keep jobs off it until it is fixed.",
	}
}

func slowLinkFinding(links []result.Link, against string) finding.Finding {
	var names, figures []string
	for _, link := range links {
		names, figures = append(names, strings.Join(link.Hosts[:], " and ")), append(figures, link.String())
	}
	// The order follows noise, and a finding is known again by its cause.
	slices.Sort(names)
	return finding.Finding{
		ID: "slow-link", Severity: finding.Slow, Evidence: result.ListText(figures) + against,
		Cause:   "The way between " + result.ListText(names) + " is slow, and not a whole host: a cable, a switch port or a route.",
		Confirm: launch.ShellLine(nil, []string{"ssh", links[0].Hosts[0], "iperf3", "-c", links[0].Hosts[1]}) + "  # with iperf3 -s there",
		Remedy:  "Look at the speed and the error counters of each switch port between them.",
	}
}

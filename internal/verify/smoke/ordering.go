package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// orderingSizes surround the sizes at which stacks go over to a rendezvous, which passes addresses through shared memory.
func orderingSizes(eagerLimits []int) []int {
	return withNeighbours([]int{12 << 10, 24 << 10}, slices.Concat([]int{8 << 10, 16 << 10, 32 << 10}, eagerLimits))
}

// hasUnlikeCores reports whether a real host has several core types. Such boards are where barriers have been missed.
func (s *session) hasUnlikeCores() bool {
	return !s.Node.Emulated() && slices.ContainsFunc(s.conditions.Hosts, func(host facts.Node) bool {
		return host.Facts.CPU != nil && len(host.Facts.CPU.Models) > 1
	})
}

// unlikeHosts has the first host with each set of core types.
func (s *session) unlikeHosts() []string {
	kinds := map[string]string{}
	for _, host := range s.conditions.Hosts {
		if cpu := host.Facts.CPU; cpu != nil {
			kinds[host.Name] = fmt.Sprint(cpu.Models)
		}
	}
	var hosts []string
	for _, host := range s.hosts {
		if !slices.ContainsFunc(hosts, func(known string) bool { return kinds[known] == kinds[host] }) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func (s *session) runOrdering(ctx context.Context) ([]Case, error) {
	// The ranks pin themselves, to cores that the launcher must not have taken away.
	defer func(bind string) { s.Bind = bind }(s.Bind)
	s.Bind = ""
	var cases []Case
	for _, host := range s.unlikeHosts() {
		c, err := s.runOrderingOn(ctx, host)
		if err != nil {
			return nil, err
		}
		if len(s.hosts) > 1 {
			c.Name = "on " + host
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func (s *session) runOrderingOn(ctx context.Context, host string) (Case, error) {
	defer s.narrow([]string{host})()
	transports := s.transports()
	transport := defaultTransport
	if i := slices.IndexFunc(transports, func(t recipe.Transport) bool { return t.Carrier == recipe.Memory }); i >= 0 {
		transport = transports[i]
	}
	c, err := s.runAlone(ctx, transport, 2, extraStep(orderingTest))
	if c.Emulated {
		c.Note = ""
		if c.Verdict == result.Pass {
			c.skip(fmt.Sprintf("%d messages were right, but that proves nothing about ordering: an emulator keeps the order of the machine under it", c.Messages))
		}
	}
	return c, err
}

func (c *Case) hearCores(text string) {
	var pair result.CorePair
	fields := strings.SplitN(text, " ", 3)
	if _, err := fmt.Sscan(text, &pair.CPUs[0], &pair.CPUs[1]); err != nil || len(fields) < 3 {
		return
	}
	first, second, _ := strings.Cut(fields[2], "\t")
	pair.Types = [2]string{strings.TrimSpace(printable.Line(first)), strings.TrimSpace(printable.Line(second))}
	c.CorePairs = append(c.CorePairs, pair)
}

package suites

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// orderingSizes surround the sizes at which stacks go over to a rendezvous, which passes addresses through shared memory.
func orderingSizes(eagerLimits []int) []int {
	return withNeighbours([]int{12 << 10, 24 << 10}, slices.Concat([]int{8 << 10, 16 << 10, 32 << 10}, eagerLimits))
}

// hasSeveralCoreTypes reports whether a real host has several core types. Such boards are where barriers have been missed.
func hasSeveralCoreTypes(r *Runner) bool {
	return !r.bed.Node.Emulated() && slices.ContainsFunc(r.bed.Conditions.Hosts, func(host facts.Node) bool {
		return host.Facts.CPU != nil && len(host.Facts.CPU.Models) > 1
	})
}

// hostOfEachKind has the first host with each set of core types.
func hostOfEachKind(bed *launch.Testbed) []string {
	kinds := map[string]string{}
	for _, host := range bed.Conditions.Hosts {
		if cpu := host.Facts.CPU; cpu != nil {
			kinds[host.Name] = fmt.Sprint(cpu.Models)
		}
	}
	var hosts []string
	for _, host := range bed.Hosts {
		if !slices.ContainsFunc(hosts, func(known string) bool { return kinds[known] == kinds[host] }) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func runOrdering(ctx context.Context, r *Runner, t test) ([]Case, error) {
	var cases []Case
	for _, host := range hostOfEachKind(r.bed) {
		c, err := runOrderingOn(ctx, r, t, host)
		if err != nil {
			return nil, err
		}
		if len(r.bed.Hosts) > 1 {
			c.Name = "on " + host
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func runOrderingOn(ctx context.Context, r *Runner, t test, host string) (Case, error) {
	r = r.on([]string{host})
	// The ranks pin themselves, to cores that the launcher must not have taken away.
	r.bed.Bind = ""
	transports := r.bed.Transports()
	transport := launch.DefaultTransport
	if i := slices.IndexFunc(transports, func(t recipe.Transport) bool { return t.Carrier == recipe.Memory }); i >= 0 {
		transport = transports[i]
	}
	c, err := r.runStep(ctx, transport, t.ranks, step{test: t})
	if c.Emulated {
		c.Note = ""
		if c.Verdict == result.Pass {
			c.skip(fmt.Sprintf("%d messages were right, but that proves nothing about ordering: an emulator keeps the order of the machine under it", c.Messages))
		}
	}
	return c, err
}

func (c *Case) parseCores(text string) {
	var pair result.CorePair
	fields := strings.SplitN(text, " ", 3)
	if _, err := fmt.Sscan(text, &pair.CPUs[0], &pair.CPUs[1]); err != nil || len(fields) < 3 {
		return
	}
	first, second, _ := strings.Cut(fields[2], "\t")
	pair.Types = [2]string{strings.TrimSpace(printable.Line(first)), strings.TrimSpace(printable.Line(second))}
	c.CorePairs = append(c.CorePairs, pair)
}

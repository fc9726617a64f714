package suites

import (
	"cmp"

	"github.com/mpiport/mpiport/internal/verify/launch"
)

// suitePerNode gives one host three ranks: the fewest that make a ring, and
// that take collectives off their paths for powers of two.
func suitePerNode(bed *launch.Testbed) int { return perNodeOr(bed, 3) }

// programPerNode gives one host two ranks, which small test programs often insist on.
func programPerNode(bed *launch.Testbed) int { return perNodeOr(bed, 2) }

func perNodeOr(bed *launch.Testbed, onOneHost int) int {
	if len(bed.Hosts) == 1 {
		return cmp.Or(bed.PerNode, onOneHost)
	}
	return cmp.Or(bed.PerNode, 1)
}

// on returns a copy, with a testbed of its own, that keeps its jobs to some of the hosts.
func (r *Runner) on(hosts []string) *Runner {
	on := *r
	on.bed = r.bed.On(hosts)
	return &on
}

// sized returns where a job of so many ranks runs. Zero means as many as the basic tests have.
func (r *Runner) sized(ranks int) (on *Runner, perNode int) {
	if ranks == 0 {
		return r, suitePerNode(r.bed)
	}
	hosts, perNode := spread(r.bed.Hosts, ranks)
	return r.on(hosts), perNode
}

// spread picks as many hosts as can share the ranks evenly.
func spread(all []string, ranks int) (hosts []string, perNode int) {
	count := min(ranks, len(all))
	for ranks%count != 0 {
		count--
	}
	if count == 2 {
		// As in the sweeps, a pair is the first host and the last.
		return []string{all[0], all[len(all)-1]}, ranks / 2
	}
	return all[:count], ranks / count
}

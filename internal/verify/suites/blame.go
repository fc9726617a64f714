package suites

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// rankMap says where the ranks of a launch were sent: perNode to each host in turn.
type rankMap struct {
	hosts   []string
	perNode int
	// aliases gives the node's name for the short name that a host calls itself.
	aliases map[string]string
}

func newEvidence(bed *launch.Testbed, perNode int) evidence {
	p := rankMap{hosts: bed.Hosts, perNode: perNode, aliases: map[string]string{}}
	for _, host := range bed.Hosts {
		p.alias(host, host)
	}
	for _, host := range bed.Conditions.Hosts {
		if own := host.Facts.Hostname; own != nil && slices.Contains(bed.Hosts, host.Name) {
			p.alias(own.Name, host.Name)
		}
	}
	return evidence{rankMap: p, blamePatterns: bed.Recipe.Blame.Patterns}
}

// alias leaves a name that two hosts answer to without a meaning.
func (p rankMap) alias(name, host string) {
	name = shortName(name)
	if known, taken := p.aliases[name]; taken && known != host {
		host = ""
	}
	p.aliases[name] = host
}

func shortName(host string) string {
	short, _, _ := strings.Cut(host[strings.LastIndex(host, "@")+1:], ".")
	return short
}

// named is the node's name for a host that a launcher or a rank has named, or empty.
func (p rankMap) named(name string) string {
	if slices.Contains(p.hosts, name) {
		return name
	}
	return p.aliases[shortName(name)]
}

func (p rankMap) ranks() int { return len(p.hosts) * p.perNode }

// evidence is what a job's output shows about which hosts are at fault.
type evidence struct {
	rankMap rankMap
	// started holds the short names of the hosts on which our program has begun.
	started map[string]bool
	// peers gives, for each rank that has reported an error, the rank whose data it was checking.
	peers map[int]int
	// waits gives, for each rank that has long been waiting, the rank that it waits for.
	waits map[int]int
	// blamePatterns find the launcher's message that names the host of a rank that died. reportedHost is the first such host.
	blamePatterns []recipe.Pattern
	reportedHost  string
	// blamed is the conclusion, once the launch has ended.
	blamed []string
}

func (e *evidence) parseHost(name string) {
	if e.started == nil {
		e.started = map[string]bool{}
	}
	e.started[shortName(name)] = true
}

func (e *evidence) parseSuspects(text string) {
	var rank, peer int
	if _, err := fmt.Sscan(text, &rank, &peer); err != nil {
		return
	}
	if e.peers == nil {
		e.peers = map[int]int{}
	}
	e.peers[rank] = peer
}

func (e *evidence) parseWaiting(text string) {
	var rank, peer int
	if _, err := fmt.Sscan(text, &rank, &peer); err != nil {
		return
	}
	if e.waits == nil {
		e.waits = map[int]int{}
	}
	if e.waits[rank] = peer; peer == none {
		delete(e.waits, rank)
	}
}

func (e *evidence) parseBlame(line string) {
	for _, pattern := range e.blamePatterns {
		if groups, found := pattern.Find(line); found && e.reportedHost == "" {
			e.reportedHost = e.rankMap.named(groups[0])
		}
	}
}

// awaited follows each chain of waiting ranks to its end: a rank that is stuck elsewhere, or ranks that wait for each other.
func (e *evidence) awaited() []int {
	var ends []int
	seenFrom := map[int]int{}
	for start := range e.waits {
		rank := start
		for !has(seenFrom, rank) && has(e.waits, rank) {
			seenFrom[rank], rank = start, e.waits[rank]
		}
		if !has(e.waits, rank) {
			ends = append(ends, rank)
		} else if seenFrom[rank] == start && !slices.Contains(ends, rank) {
			ends = append(ends, rank)
			for next := e.waits[rank]; next != rank; next = e.waits[next] {
				ends = append(ends, next)
			}
		}
	}
	return ends
}

func has[V any](ranks map[int]V, rank int) bool {
	_, found := ranks[rank]
	return found
}

// absent lists the hosts on which our program never began, if it began on others that can be named.
func (e *evidence) absent() []string {
	if len(e.started) == 0 {
		return nil
	}
	left := slices.Clone(e.rankMap.hosts)
	for name := range e.started {
		present := e.rankMap.aliases[name]
		if present == "" {
			return nil
		}
		left = slices.DeleteFunc(left, func(host string) bool { return host == present })
	}
	return left
}

// hostsOf prefers the host that a rank reports to the one that it was sent to.
func (t *transcript) hostsOf(ranks ...int) []string {
	var hosts []string
	for _, rank := range ranks {
		if host := t.rankMap.aliases[shortName(t.ranks[rank].Host)]; host != "" {
			hosts = append(hosts, host)
		} else if rank >= 0 && rank < t.rankMap.ranks() {
			hosts = append(hosts, t.rankMap.hosts[rank/t.rankMap.perNode])
		}
	}
	return Union(hosts)
}

// suspectHosts names the hosts to blame for the launch's failure, by the best evidence that there is.
func (t *transcript) suspectHosts(failure result.Failure) []string {
	if len(t.rankMap.hosts) == 1 {
		return t.rankMap.hosts
	}
	if t.firstError != nil {
		// Where the launch is wrong, so may be the number that a rank gives itself.
		if failure == result.Launch {
			return nil
		}
		var rank int
		if _, err := fmt.Sscanf(t.firstError.reason, "rank %d:", &rank); err == nil && has(t.peers, rank) {
			return t.hostsOf(rank, t.peers[rank])
		}
	}
	if failure == result.Crash && t.reportedHost != "" {
		return []string{t.reportedHost}
	}
	if failure == result.Hang && len(t.waits) > 0 {
		return t.hostsOf(t.awaited()...)
	}
	if t.running() != nil && t.steps[len(t.cases)-1].pair {
		return t.hostsOf(0, t.rankMap.ranks()-1)
	}
	if len(t.ranks) >= t.rankMap.ranks() {
		return nil
	}
	if absent := t.absent(); len(absent) > 0 || len(t.ranks) == 0 {
		return absent
	}
	var silent []int
	for rank := range t.rankMap.ranks() {
		if !has(t.ranks, rank) {
			silent = append(silent, rank)
		}
	}
	return t.hostsOf(silent...)
}

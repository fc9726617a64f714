package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// places says where the ranks of a launch were sent: perNode to each host in turn.
type places struct {
	hosts   []string
	perNode int
	// aliases gives the node's name for the short name that a host calls itself.
	aliases map[string]string
}

func (s *session) places(perNode int) places {
	p := places{hosts: s.hosts, perNode: perNode, aliases: map[string]string{}}
	for _, host := range s.hosts {
		p.alias(host, host)
	}
	for _, host := range s.conditions.Hosts {
		if own := host.Facts.Hostname; own != nil && slices.Contains(s.hosts, host.Name) {
			p.alias(own.Name, host.Name)
		}
	}
	return p
}

// alias leaves a name that two hosts answer to without a meaning.
func (p places) alias(name, host string) {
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
func (p places) named(name string) string {
	if slices.Contains(p.hosts, name) {
		return name
	}
	return p.aliases[shortName(name)]
}

func (p places) ranks() int { return len(p.hosts) * p.perNode }

// witnesses is what a launch has said about which hosts are at fault.
type witnesses struct {
	places places
	// started holds the short names of the hosts on which our program has begun.
	started map[string]bool
	// peers gives, for each rank that has complained, the rank whose data it was checking.
	peers map[int]int
	// waits gives, for each rank that has long been waiting, the rank that it waits for.
	waits map[int]int
	// accusations find the launcher's words for the host of a rank that died. accused is the first such host.
	accusations []recipe.Pattern
	accused     string
	// blamed is the conclusion, once the launch has ended.
	blamed []string
}

func (w *witnesses) hearHost(name string) {
	if w.started == nil {
		w.started = map[string]bool{}
	}
	w.started[shortName(name)] = true
}

func (w *witnesses) hearSuspects(text string) {
	var rank, peer int
	if _, err := fmt.Sscan(text, &rank, &peer); err != nil {
		return
	}
	if w.peers == nil {
		w.peers = map[int]int{}
	}
	w.peers[rank] = peer
}

func (w *witnesses) hearWaiting(text string) {
	var rank, peer int
	if _, err := fmt.Sscan(text, &rank, &peer); err != nil {
		return
	}
	if w.waits == nil {
		w.waits = map[int]int{}
	}
	if w.waits[rank] = peer; peer == none {
		delete(w.waits, rank)
	}
}

func (w *witnesses) hearAccusation(line string) {
	for _, pattern := range w.accusations {
		if groups, found := pattern.Find(line); found && w.accused == "" {
			w.accused = w.places.named(groups[0])
		}
	}
}

// awaited follows each chain of waiting ranks to its end: a rank that is stuck elsewhere, or ranks that wait for each other.
func (w *witnesses) awaited() []int {
	var ends []int
	seenFrom := map[int]int{}
	for start := range w.waits {
		rank := start
		for !has(seenFrom, rank) && has(w.waits, rank) {
			seenFrom[rank], rank = start, w.waits[rank]
		}
		if !has(w.waits, rank) {
			ends = append(ends, rank)
		} else if seenFrom[rank] == start && !slices.Contains(ends, rank) {
			ends = append(ends, rank)
			for next := w.waits[rank]; next != rank; next = w.waits[next] {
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
func (w *witnesses) absent() []string {
	if len(w.started) == 0 {
		return nil
	}
	left := slices.Clone(w.places.hosts)
	for name := range w.started {
		present := w.places.aliases[name]
		if present == "" {
			return nil
		}
		left = slices.DeleteFunc(left, func(host string) bool { return host == present })
	}
	return left
}

// hostsOf believes a rank's own account of where it is before the plan.
func (t *transcript) hostsOf(ranks ...int) []string {
	var hosts []string
	for _, rank := range ranks {
		if host := t.places.aliases[shortName(t.ranks[rank].Host)]; host != "" {
			hosts = append(hosts, host)
		} else if rank >= 0 && rank < t.places.ranks() {
			hosts = append(hosts, t.places.hosts[rank/t.places.perNode])
		}
	}
	return union(hosts)
}

// culprits names the hosts to blame for the launch's failure, by the best evidence that there is.
func (t *transcript) culprits(failure result.Failure) []string {
	if len(t.places.hosts) == 1 {
		return t.places.hosts
	}
	if t.complaint != nil {
		// Where the launch is wrong, so may be the number that a rank gives itself.
		if failure == result.Launch {
			return nil
		}
		var rank int
		if _, err := fmt.Sscanf(t.complaint.reason, "rank %d:", &rank); err == nil && has(t.peers, rank) {
			return t.hostsOf(rank, t.peers[rank])
		}
	}
	if failure == result.Crash && t.accused != "" {
		return []string{t.accused}
	}
	if failure == result.Hang && len(t.waits) > 0 {
		return t.hostsOf(t.awaited()...)
	}
	if t.running() != nil && t.steps[len(t.cases)-1].pair {
		return t.hostsOf(0, t.places.ranks()-1)
	}
	if len(t.ranks) >= t.places.ranks() {
		return nil
	}
	if absent := t.absent(); len(absent) > 0 || len(t.ranks) == 0 {
		return absent
	}
	var silent []int
	for rank := range t.places.ranks() {
		if !has(t.ranks, rank) {
			silent = append(silent, rank)
		}
	}
	return t.hostsOf(silent...)
}

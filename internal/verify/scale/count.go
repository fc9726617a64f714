package scale

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// overflow is where sums and products stop, so that a count too large to hold still exceeds every limit.
const overflow = math.MaxInt64

func times(factors ...int64) int64 {
	if slices.Contains(factors, 0) {
		return 0
	}
	product := uint64(1)
	for _, factor := range factors {
		var high uint64
		if high, product = bits.Mul64(product, uint64(factor)); high > 0 || product > overflow {
			return overflow
		}
	}
	return int64(product)
}

func plus(a, b int64) int64 { return a + min(b, overflow-a) }

// count is a number, and the arithmetic that gives it.
type count struct {
	value      int64
	arithmetic string
}

func (l Layout) processes() int64 { return times(l.Nodes, l.PPN) }

func (l Layout) count(what recipe.Counted) count {
	switch what {
	case recipe.CountNodes:
		return count{l.Nodes, "as given"}
	case recipe.CountThreads:
		return count{times(l.processes(), l.Threads), fmt.Sprintf("%s nodes x %s x %s", commas(l.Nodes), commas(l.PPN), plural(l.Threads, "thread"))}
	default:
		return count{l.processes(), fmt.Sprintf("%s x %s", plural(l.Nodes, "node"), commas(l.PPN))}
	}
}

// perProcess is how many of something each process opens, with stripes for each connection.
func (j job) perProcess(cost recipe.Cost, stripes int64) count {
	var sum int64
	var terms []string
	add := func(each, others int64, what string) {
		if each == 0 {
			return
		}
		if j.model.OnDemand && j.Peers > 0 && j.Peers < others {
			others, what = j.Peers, "peer"
		}
		if cost.MostPeers > 0 && cost.MostPeers < others {
			others, what = cost.MostPeers, "connected peer"
		}
		term := plural(others, what)
		if stripes > 1 {
			term = plural(stripes, "stripe") + " x " + term
		}
		if each > 1 {
			term = commas(each) + " x " + term
		}
		sum, terms = plus(sum, times(each, stripes, others)), append(terms, term)
	}
	add(cost.PerPeer, j.processes()-j.PPN, "remote process")
	add(cost.PerNode, j.Nodes-1, "other node")
	if cost.Fixed > 0 {
		sum, terms = plus(sum, cost.Fixed), append(terms, commas(cost.Fixed))
	}
	if len(terms) > 1 {
		return count{sum, "(" + strings.Join(terms, " + ") + ")"}
	}
	return count{sum, strings.Join(terms, "")}
}

func (j job) qpsPerNode() count {
	each := j.perProcess(j.model.QPs, j.stripes())
	return count{times(j.PPN, each.value), plural(j.PPN, "process") + " x " + each.arithmetic}
}

func (j job) stripes() int64 {
	if j.model.StripeVariable == "" {
		return 1
	}
	return max(j.NumQPs, 1)
}

func commas(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n int64, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return commas(n) + " " + noun
}

package suites

import (
	"strings"
	"testing"
)

func TestRanksAreSpreadEvenly(t *testing.T) {
	for ranks, wanted := range map[int]string{1: "a", 2: "ad", 6: "abc", 7: "a", 8: "abcd", 10: "ad"} {
		if hosts, perNode := spread([]string{"a", "b", "c", "d"}, ranks); strings.Join(hosts, "") != wanted || perNode*len(hosts) != ranks {
			t.Errorf("%d ranks: %d on each of %q", ranks, perNode, hosts)
		}
	}
}

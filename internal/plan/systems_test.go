package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/plan"
)

func TestVerbsOptionsFollowTheTargetsNetwork(t *testing.T) {
	c, err := catalog.Load(nil)
	check(t, err)
	native, err := c.Platform("x86_64", "x86_64")
	check(t, err)
	for _, test := range []struct {
		stack, option, network, notice string
		asked, on                      bool
	}{
		{stack: "gasnet", option: "ibv", network: "roce", on: true},
		{stack: "gasnet", option: "ibv", on: true},
		{stack: "gasnet", option: "ibv", network: "iwarp", notice: "ibv is left out"},
		{stack: "upc", option: "ibv", network: "iwarp", notice: "ibv is left out"},
		{stack: "upc", option: "ibv", network: "iwarp", asked: true, on: true, notice: "warning: The ibv conduit will find no adapter"},
		{stack: "openmpi@4.1.4", option: "verbs", network: "iwarp", on: true},
		{stack: "openmpi@4.1.4", option: "verbs", network: "other", notice: "verbs is left out"},
	} {
		req := plan.Request{
			Selection: plan.Selection{Stacks: []string{test.stack}}, Facts: facts.Flat{"verbs.usable": {"true"}},
			Platform: native, Host: plan.Host{Arch: "x86_64", Has: func(string) bool { return true }},
		}
		if test.network != "" {
			req.Facts["verbs.network"] = []string{test.network}
		}
		if test.asked {
			req.With = []string{test.option}
		}
		plans, err := plan.Resolve(c, req)
		check(t, err)
		_, on := plans[0].Options[test.option]
		told := slices.ContainsFunc(plans[0].Notices, func(notice string) bool { return strings.Contains(notice, test.notice) })
		if on != test.on || told != (test.notice != "") {
			t.Errorf("%+v: on is %t, with the notices %q", test, on, plans[0].Notices)
		}
	}
}

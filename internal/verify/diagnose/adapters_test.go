package diagnose

import (
	"strings"
	"testing"
)

func TestAPastedAdapterIsJudgedAndRulesNothingOut(t *testing.T) {
	rules, err := withSite("")
	if err != nil {
		t.Fatal(err)
	}
	explain := func(text string) string {
		l, err := rules.Read(t.Context(), "mail", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return ids(ExplainWithAdapters([]*Log{l}, Known{}, nil))
	}
	adapter := func(name, state string) string {
		return "> hca_id: " + name + "\n>   phys_port_cnt: 1\n>     port: 1\n>       state: PORT_" + state + " (2)\n"
	}
	const failure = "Cannot find IB devices\n"
	for text, want := range map[string]string{
		adapter("a", "INIT"):                          "verbs-port-down",
		adapter("a", "DOWN") + adapter("b", "ACTIVE"): "",
		failure + adapter("a", "ACTIVE"):              explain(failure),
		failure + adapter("a", "INIT"):                explain(failure) + " verbs-port-down",
	} {
		if got := explain(text); got != want || explain(failure) == "" {
			t.Errorf("got %q, want %q for\n%s", got, want, text)
		}
	}
}

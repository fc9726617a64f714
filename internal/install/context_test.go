package install

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

func TestConditionsOnAnInstallKnowTheHost(t *testing.T) {
	here := "host = '" + architecture.OfThisMachine() + "'"
	holds := func(when string, i Install) bool {
		return ruleWhen(t, when).When.Holds(i.Context())
	}
	if !holds(here, Install{}) || holds("host = 'vax'", Install{}) {
		t.Errorf("an install's host is %q", Install{}.Context().Host)
	}
}

func ruleWhen(t *testing.T, when string) (rule recipe.Rule) {
	t.Helper()
	doc, err := tomlfile.Parse("a.toml", strings.NewReader("when = { "+when+" }"))
	if err == nil {
		err = doc.Decode(&rule)
	}
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

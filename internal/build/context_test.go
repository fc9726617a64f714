package build

import (
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/install"
)

func TestFeaturesAndOldestLibrariesKnowTheHost(t *testing.T) {
	t.Parallel()
	f := newFixture(t, project("", "all:"), 1)
	f.write("site/recipes/tiny.toml", f.read(f.path("site/recipes/tiny.toml"))+
		"\n[[feature]]\nname = 'a'\nfiles = ['a']\nwhy = 'A test.'\nwhen = { cross = false, host = '"+architecture.OfThisMachine()+"' }\n")
	f.build()
	m, err := install.ReadManifest(f.slot.Prefix)
	f.check(err)
	p := f.plan()
	when := p.Recipe.Features[len(p.Recipe.Features)-1].When
	if !when.Holds(p.Context()) || !when.Holds(m.Context()) {
		t.Errorf("the plan gives %+v, and the manifest %+v", p.Context(), m.Context())
	}
	if m.Host = "vax"; when.Holds(m.Context()) {
		t.Error("it holds for an install that another machine built")
	}
	if m.Host = ""; !when.Holds(m.Context()) {
		t.Error("it does not hold for an install of the first release")
	}
}

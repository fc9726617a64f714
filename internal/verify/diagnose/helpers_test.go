package diagnose

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/rule"
	"github.com/mpiport/mpiport/internal/config/version"
)

var testRules = sync.OnceValue(func() *Rules { return Compile(must(rule.Load(shippedDocuments(), nil))) })

func explainWith(t testing.TB, rules *Rules, known Known, text string) Report {
	t.Helper()
	log, err := rules.Read(context.Background(), "log", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return Explain([]*Log{log}, known)
}

func explain(t testing.TB, text string) Report {
	t.Helper()
	return explainWith(t, testRules(), Known{}, text)
}

func ids(r Report) string {
	var names []string
	for _, f := range r.Findings {
		names = append(names, f.ID)
	}
	return strings.Join(names, " ")
}

func stack(name, release string) Known {
	return Known{Stack: name, Version: must(version.Parse(release))}
}

func withSite(text string) (*Rules, error) {
	doc, err := tomlfile.Parse("site.toml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	set, err := rule.Load(append(shippedDocuments(), doc), nil)
	if err != nil {
		return nil, err
	}
	return Compile(set), nil
}

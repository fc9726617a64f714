package removal

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/verify/barriers"
)

//go:embed review.toml
var reviewFile string

type review struct {
	Transports []string `toml:"transports"`
	Reasons    []reason `toml:"reason"`
}

// reason says why the test passes without some barriers.
type reason struct {
	Barriers  []string `toml:"barriers"`
	Redundant string   `toml:"redundant"`
	Outside   string   `toml:"outside"`
}

func loadReview() (r review, err error) {
	doc, err := tomlfile.Parse("internal/dev/removal/review.toml", strings.NewReader(reviewFile))
	if err != nil {
		return r, err
	}
	return r, doc.Decode(&r)
}

func (r review) isTransport(p barriers.Place) bool {
	return slices.ContainsFunc(r.Transports, func(part string) bool { return strings.Contains(p.File, part) })
}

func (r review) reasonFor(name string) reason {
	for _, entry := range r.Reasons {
		if slices.Contains(entry.Barriers, name) {
			return entry
		}
	}
	return reason{}
}

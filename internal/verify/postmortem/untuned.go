package postmortem

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/result"
)

// ExplainUntuned blames a setting that --no-tune withheld for a failure that began at some size.
// The output cannot be relied on for that: the error may be a general one, or be lost with the launcher.
func (fs *Findings) ExplainUntuned(tests []result.Test, r *recipe.Recipe, conditions tune.Job) {
	failure, found := failureBySize(tests, conditions.Transports(r.Transports))
	if !found {
		return
	}
	for _, choice := range conditions.Choose(r.Run) {
		setting := settingText(choice)
		reported := slices.ContainsFunc(*fs, func(f finding.Finding) bool {
			return f.ID == choice.Averts && strings.Contains(f.Remedy, setting)
		})
		if choice.Averts == "" || reported {
			continue
		}
		evidence := failure + " without " + setting
		if len(choice.Because) > 0 {
			evidence += fmt.Sprintf(", which %s needs for %s", choice.Hosts[0], strings.Join(choice.Because, " and "))
		}
		fs.Add(finding.Finding{
			ID: choice.Averts, Severity: finding.Fatal, Evidence: evidence, Cause: choice.Why,
			Confirm: "mpiport smoke without --no-tune, with the same install and node",
			Remedy:  "Run jobs here with " + setting + ".",
		})
	}
}

// failureBySize words the first case in which small messages passed and larger ones did not, other than over a network.
func failureBySize(tests []result.Test, transports []recipe.Transport) (text string, found bool) {
	for _, test := range tests {
		for _, c := range test.Cases {
			overNetwork := slices.ContainsFunc(transports, func(t recipe.Transport) bool {
				return t.Name == c.Transport && (t.Carrier == recipe.TCP || t.Carrier == recipe.Verbs)
			})
			if c.Verdict == result.Fail && c.LastGoodBytes != nil && c.FirstBadBytes != nil && !overNetwork {
				return fmt.Sprintf("%s failed at %d bytes", test.Name, *c.FirstBadBytes), true
			}
		}
	}
	return "", false
}

func settingText(choice tune.Choice) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(choice.Env)) {
		words = append(words, name+"="+choice.Env[name])
	}
	return strings.Join(append(words, choice.Args...), " ")
}

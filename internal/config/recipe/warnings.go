package recipe

import "fmt"

// Warnings names the conditions that ask what cannot be known where their table is used.
// Such a file still opens, as it did in the first release.
func (r *Recipe) Warnings() []string {
	var warnings []string
	warn := func(rule Rule, asks bool, table, unknown string) {
		if asks {
			warnings = append(warnings, fmt.Sprintf("%s: warning: [[%s]] cannot know %s; remove that from its when", rule.Pos.Key("when"), table, unknown))
		}
	}
	const host, facts = "host or cross, as scale builds nothing", "a node's facts, so this table never applies"
	for _, model := range r.Scale.Models {
		warn(model.Rule, model.When.TestsHost(), "scale.model", host)
	}
	for _, limit := range r.Scale.Limits {
		warn(limit.Rule, limit.When.TestsHost(), "scale.limit", host)
	}
	for _, feature := range r.Features {
		warn(feature.Rule, feature.When.TestsFacts(), "feature", facts)
	}
	for _, oldest := range r.Oldest {
		warn(oldest.Rule, oldest.When.TestsFacts(), "oldest", facts)
	}
	return warnings
}

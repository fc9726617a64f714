package patchcheck

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/mpiport/mpiport/internal/config/patch"
)

// Status is what became of a patch on one version.
type Status string

// The statuses.
const (
	Applies    Status = "applies"
	Upstream   Status = "upstream"
	Conflicts  Status = "conflicts"
	NoSource   Status = "no-source"
	Unreadable Status = "unreadable"
)

// Result is one patch on one version.
type Result struct {
	Stack   string `json:"stack"`
	Version string `json:"version"`
	Patch   string `json:"patch"`
	Status  Status `json:"status"`
	// Wanted says that the patch's header and its rules are for this version, so that it must apply.
	Wanted bool   `json:"wanted"`
	Listed bool   `json:"listed"`
	Reason string `json:"reason,omitempty"`
}

// Files lists all that Check reads.
func (v Version) Files() (names []string) {
	for _, s := range v.subjects {
		names = append(names, s.Files()...)
	}
	return names
}

// LacksPrepared reports whether a patch for this version needs a file that a prepare rule may be the one to make.
func (v Version) LacksPrepared(source fs.FS) bool {
	return len(v.Plans) > 0 && len(v.Plans[0].Prepares) > 0 && slices.ContainsFunc(v.subjects, func(s subject) bool {
		return s.isFor(v.Release.Version) && errors.Is(v.try(source, s), patch.ErrNoFile)
	})
}

// WithoutSource is Check for a version whose source cannot be had.
func (v Version) WithoutSource(why error) []Result {
	return v.results(func(subject) (Status, string) { return NoSource, why.Error() })
}

// Check tries each patch on the release's files.
func (v Version) Check(source fs.FS) []Result {
	return v.results(func(s subject) (Status, string) {
		switch err := v.try(source, s); {
		case err == nil:
			return Applies, ""
		case s.IsIn(source):
			return Upstream, ""
		default:
			return Conflicts, err.Error()
		}
	})
}

func (v Version) results(judge func(subject) (Status, string)) (results []Result) {
	for _, s := range v.subjects {
		r := Result{Stack: v.Recipe.Name, Version: v.Release.Version.String(), Patch: s.Name, Wanted: s.isFor(v.Release.Version), Listed: len(s.rules) > 0}
		if s.unreadable != nil {
			r.Status, r.Reason = Unreadable, s.unreadable.Error()
		} else {
			r.Status, r.Reason = judge(s)
		}
		results = append(results, r)
	}
	return results
}

// try applies a patch as each plan does that has it: after the patches before it.
// One that no plan has by default may stand alone, or on the others.
func (v Version) try(source fs.FS, s subject) error {
	planned := false
	for _, p := range v.Plans {
		if at := slices.IndexFunc(p.Patches, func(other *patch.Patch) bool { return other.Name == s.Name }); at >= 0 {
			if err := applyOver(source, p.Patches[:at], s.Patch); err != nil {
				return err
			}
			planned = true
		}
	}
	var others []*patch.Patch
	for _, other := range v.subjects {
		if other.Name != s.Name {
			others = append(others, other.Patch)
		}
	}
	if err := applyOver(source, nil, s.Patch); !planned && err != nil && applyOver(source, others, s.Patch) != nil {
		return err
	}
	return nil
}

// applyOver leaves out the earlier patches that do not apply, as those get their own verdicts.
func applyOver(source fs.FS, earlier []*patch.Patch, p *patch.Patch) error {
	var under []*patch.Patch
	for _, next := range earlier {
		if _, err := patch.Apply(source, append(slices.Clone(under), next)); err == nil {
			under = append(under, next)
		}
	}
	_, err := patch.Apply(source, append(under, p))
	return err
}

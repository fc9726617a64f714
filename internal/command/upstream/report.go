package upstream

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/build/patchcheck"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Report is what upstream prints.
type Report struct {
	Schema int     `json:"schema"`
	Stacks []Stack `json:"stacks"`
}

// Has reports whether some stack has a status.
func (r Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Stacks, func(s Stack) bool { return s.Status == status })
}

// Failed reports whether a stack could not be checked or added, or a patch that an added version would get does not apply.
func (r Report) Failed() bool {
	return r.Has(Failed) || slices.ContainsFunc(r.Stacks, func(s Stack) bool { return s.Added != nil && patchcheck.Report{Results: s.Added.Patches}.Failed() })
}

// WriteText prints a row for each stack, and then what was added and what failed.
func (r Report) WriteText(w io.Writer) error {
	rows := [][]string{{"STACK", "RECIPE", "STATUS", "NEWER", "IN OLDER SERIES"}}
	for _, s := range r.Stacks {
		rows = append(rows, []string{s.Stack, cmp.Or(s.Newest.String(), "-"), strings.ReplaceAll(string(s.Status), "-", " "), joined(s.Newer), joined(s.Updates)})
	}
	if err := table.Write(w, rows); err != nil {
		return err
	}
	for _, s := range r.Stacks {
		if added := s.Added; added != nil {
			fmt.Fprintf(w, "\nadded %s@%s to %s\n  sha256 %s, as downloaded; compare it with the one that the project publishes\n\n", s.Stack, added.Version, added.File, added.SHA256)
			if err := (patchcheck.Report{Results: added.Patches}).WriteText(w); err != nil {
				return err
			}
		}
		if s.Error != "" {
			fmt.Fprintf(w, "\n%s: %s\n", s.Stack, s.Error)
		}
	}
	return nil
}

func joined(versions []version.Version) string {
	var names []string
	for _, v := range versions {
		names = append(names, v.String())
	}
	return cmp.Or(strings.Join(names, " "), "-")
}

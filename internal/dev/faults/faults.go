// Package faults measures the smoke tests: it plants one fault at a time under a real MPI, and counts those that they catch.
package faults

import (
	"bytes"
	_ "embed"
	"fmt"
	"path"
	"slices"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

//go:embed faults.toml
var catalog []byte

type chapter struct {
	Name   string  `toml:"name"`
	Faults []fault `toml:"fault"`
}

type fault struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Report      string `toml:"report"`
	Ranks       int    `toml:"ranks"`
}

// load returns the faults whose name, or whose chapter's, matches a glob. No globs means all.
func load(globs []string) ([]chapter, error) {
	doc, err := tomlfile.Parse("internal/dev/faults/faults.toml", bytes.NewReader(catalog))
	if err != nil {
		return nil, err
	}
	var file struct {
		Chapters []chapter `toml:"chapter"`
	}
	if err := doc.Decode(&file); err != nil || len(globs) == 0 {
		return file.Chapters, err
	}
	var chosen []chapter
	matched := map[string]bool{}
	for _, c := range file.Chapters {
		c.Faults = slices.DeleteFunc(c.Faults, func(f fault) bool {
			wanted := false
			for _, glob := range globs {
				if matches(glob, c.Name) || matches(glob, f.Name) {
					wanted, matched[glob] = true, true
				}
			}
			return !wanted
		})
		if len(c.Faults) > 0 {
			chosen = append(chosen, c)
		}
	}
	for _, glob := range globs {
		if !matched[glob] {
			return nil, fmt.Errorf("no fault or chapter matches %q", glob)
		}
	}
	return chosen, nil
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name)
	return matched
}

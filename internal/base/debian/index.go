package debian

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// entry is a package in the archive's index.
type entry struct {
	name string
	// depends has the alternatives of each dependency. Versions are dropped, as a release has one of each package.
	depends [][]string

	file, sha256 string
}

// index holds the packages of one release and architecture.
type index struct {
	packages map[string]entry
	// providers lists the packages that stand for each virtual one.
	providers map[string][]string
}

// paragraphs reads Debian's control format. A field's later lines keep their line breaks.
func paragraphs(text string) iter.Seq[map[string]string] {
	return func(yield func(map[string]string) bool) {
		fields, last := map[string]string{}, ""
		for line := range strings.Lines(text + "\n\n") {
			value := strings.TrimSpace(line)
			switch {
			case value == "":
				if len(fields) > 0 && !yield(fields) {
					return
				}
				fields = map[string]string{}
			case line[0] == ' ' || line[0] == '\t':
				fields[last] += "\n" + value
			default:
				last, value, _ = strings.Cut(value, ":")
				fields[last] = strings.TrimSpace(value)
			}
		}
	}
}

// relations reads a list such as "libc6 (>= 2.34), awk | mawk:any".
func relations(list string) (all [][]string) {
	for relation := range strings.SplitSeq(list, ",") {
		var names []string
		for alternative := range strings.SplitSeq(relation, "|") {
			if words := strings.FieldsFunc(alternative, func(r rune) bool { return strings.ContainsRune(" \t\n(:", r) }); len(words) > 0 {
				names = append(names, words[0])
			}
		}
		if names != nil {
			all = append(all, names)
		}
	}
	return all
}

func parseIndex(text string) index {
	x := index{map[string]entry{}, map[string][]string{}}
	for fields := range paragraphs(text) {
		name := fields["Package"]
		x.packages[name] = entry{name, relations(fields["Pre-Depends"] + "," + fields["Depends"]), fields["Filename"], fields["SHA256"]}
		for _, virtual := range slices.Concat(relations(fields["Provides"])...) {
			x.providers[virtual] = append(x.providers[virtual], name)
		}
	}
	return x
}

// candidates lists the real packages that would meet a dependency, best first.
func (x index) candidates(alternatives []string) (names []string) {
	for _, name := range alternatives {
		if _, isReal := x.packages[name]; isReal {
			names = append(names, name)
		}
		names = append(names, x.providers[name]...)
	}
	return names
}

// closure gives the named packages, and then those of their dependencies that follow accepts, at any depth.
func (x index) closure(names []string, follow func(name string) bool) ([]entry, error) {
	var picked []entry
	have := map[string]bool{}
	pick := func(alternatives []string) error {
		candidates := x.candidates(alternatives)
		if len(candidates) == 0 {
			return fmt.Errorf("there is no package %s", strings.Join(alternatives, " or "))
		}
		if !slices.ContainsFunc(candidates, func(name string) bool { return have[name] }) {
			have[candidates[0]], picked = true, append(picked, x.packages[candidates[0]])
		}
		return nil
	}
	for _, name := range names {
		if err := pick([]string{name}); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(picked); i++ {
		for _, alternatives := range picked[i].depends {
			if !follow(alternatives[0]) {
				continue
			}
			if err := pick(alternatives); err != nil {
				return nil, fmt.Errorf("%w, which %s needs", err, picked[i].name)
			}
		}
	}
	return picked, nil
}

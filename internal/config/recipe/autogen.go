package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/patch"
)

// IsAutotoolsInput reports whether autoconf or automake reads a file of that name, in any project.
func IsAutotoolsInput(name string) bool {
	return slices.Contains([]string{".am", ".ac", ".m4"}, path.Ext(name)) ||
		slices.Contains([]string{"Makefile.mk", "Makefile.include"}, path.Base(name))
}

// IsInput reports whether a change to the file calls for the stack's autogen.
func (g Git) IsInput(name string) bool {
	return IsAutotoolsInput(name) || slices.ContainsFunc(g.Inputs, func(glob string) bool {
		parts := strings.Split(name, "/")
		matches, _ := path.Match(glob, path.Join(parts[max(len(parts)-strings.Count(glob, "/")-1, 0):]...)) // finishGit has tried it
		return matches
	})
}

// BlocksIn returns the parts of a source file that the stack's autogen reads.
func (g Git) BlocksIn(text []byte) (blocks []string) {
	for _, pattern := range g.Blocks {
		blocks = append(blocks, regexp.MustCompile(pattern).FindAllString(string(text), -1)...) // finishGit has compiled it
	}
	return blocks
}

// OutputsOf lists where the file that autotools make of an input may be, the nearest first.
func OutputsOf(input string) (names []string) {
	output := "Makefile.in"
	if base := path.Base(input); !strings.HasPrefix(base, "Makefile.") && path.Ext(base) != ".am" {
		output = "configure"
	}
	for dir := input; dir != "."; {
		dir = path.Dir(dir)
		names = append(names, path.Join(dir, output))
	}
	return names
}

// Ungenerated names an input that the patch changes without what is made from it. It is empty if the patch needs no autogen.
func (g Git) Ungenerated(p *patch.Patch) string {
	var names []string
	for _, target := range p.Targets() {
		names = append(names, target.Name)
	}
	for _, name := range names {
		if g.IsInput(name) && !slices.ContainsFunc(OutputsOf(name), func(output string) bool { return slices.Contains(names, output) }) {
			return name
		}
	}
	return ""
}

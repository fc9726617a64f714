package suites

import (
	"io/fs"
	"regexp"
	"slices"
	"sync"
)

var partDefinition = regexp.MustCompile(`(?m)^PART\((\w+), (\w+)\)`)

// definedParts maps each conformance test to its parts, in the order of the files' names and then of their lines.
var definedParts = sync.OnceValue(func() map[string][]string {
	parts := map[string][]string{}
	files, _ := fs.Glob(embedded, "programs/conformance/*.c") // Embedded files can always be read.
	for _, file := range files {
		text, _ := embedded.ReadFile(file)
		for _, match := range partDefinition.FindAllSubmatch(text, -1) {
			if test, part := string(match[1]), string(match[2]); !slices.Contains(parts[test], part) {
				parts[test] = append(parts[test], part)
			}
		}
	}
	return parts
})

func partsIn(test string) []string { return definedParts()[test] }

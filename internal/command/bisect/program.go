package bisect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mpiport/mpiport/internal/base/inputs"
)

var localInclude = regexp.MustCompile(`(?m)^\s*#\s*include\s*"([^"\n]+)"`)

// programInputs sums the user's files, and those beside them that they include.
func programInputs(files ...string) (sums []string) {
	for i := 0; i < len(files); i++ {
		if info, err := os.Stat(files[i]); err != nil || !info.Mode().IsRegular() {
			continue // the compiler may find it elsewhere
		}
		text, _ := os.ReadFile(files[i]) // the compiler will say
		sums = append(sums, inputs.Digest(text))
		for _, match := range localInclude.FindAllSubmatch(text, -1) {
			if file := filepath.Join(filepath.Dir(files[i]), string(match[1])); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return sums
}

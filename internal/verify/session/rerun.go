package session

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// rerunLine is a smoke command that runs a failed test again.
func (s *Session) rerunLine(test string) string {
	words := slices.Clone(s.call.Words)
	if words == nil {
		words = []string{"mpiport", "smoke", "--on=" + s.bed.Node.Name()}
	}
	if !s.call.PicksInstall {
		words = append(words, "--prefix="+s.bed.Prefix, "--stack="+s.bed.Recipe.Name)
	}
	if slices.Contains(s.tests.Tests, test) {
		words = append(words, "--test="+test)
	} else if test != result.ProgramTest && len(s.tests.Tests) > 0 && len(s.bed.Recipe.OwnTests) == 0 {
		words = append(words, "--test="+strings.Join(s.tests.Tests, ","))
	}
	line := launch.ShellLine(nil, words)
	if s.call.Dir != "" {
		line = "(cd " + shellescape.Quote(s.call.Dir) + " && " + line + ")"
	}
	return line
}

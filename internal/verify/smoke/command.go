package smoke

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// suiteCommand is the command line of programs/main.c.
func (s *session) suiteCommand(transport recipe.Transport, perNode int, steps []step) []string {
	tried := sweepSizes
	if steps[0].name == orderingTest {
		tried = orderingSizes
	}
	var sizes []string
	for _, size := range tried(transport.EagerLimits) {
		sizes = append(sizes, strconv.Itoa(size))
	}
	command := []string{
		filepath.Join(s.nodePrograms, suiteProgram),
		"ranks=" + strconv.Itoa(perNode*len(s.hosts)), "ppn=" + strconv.Itoa(perNode),
		"sizes=" + strings.Join(sizes, ","), "prefix=" + s.nodePrefix,
	}
	// A distribution's libraries are wherever its loader finds them, such as /lib beside /usr.
	if !s.parts.System {
		for _, glob := range s.Recipe.Identify.Libraries {
			command = append(command, "library="+glob)
		}
	}
	if transport.Carrier == recipe.Verbs || (transport.Carrier == "" && len(s.hosts) > 1 && s.device() != "") {
		command = append(command, "device="+s.device())
	}
	if seconds := steps[0].seconds; seconds > 0 {
		command = append(command, "seconds="+strconv.FormatFloat(seconds, 'g', -1, 64))
	}
	for _, step := range steps {
		command = append(command, step.argument())
	}
	return command
}

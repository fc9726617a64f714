package bench

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/result"
)

// row is one measurement. Without a goal it is a baseline.
type row struct {
	stack, work   string
	took, against time.Duration
	goal          float64
	note          string
}

type ratios struct {
	progress io.Writer
	rows     [][]string
	// differs holds the failed comparisons, which do not stop the timing.
	differs []string
}

func (t *ratios) add(r row) {
	cells := []string{r.stack, r.work, fmt.Sprintf("%.2f", r.took.Seconds()), "", "", "", r.note}
	if r.goal > 0 {
		ratio := r.took.Seconds() / r.against.Seconds()
		cells[3], cells[4], cells[5] = fmt.Sprintf("%.3g", ratio), fmt.Sprint(r.goal), "met"
		if ratio > r.goal {
			cells[5] = "MISSED"
		}
	}
	t.addCells(cells)
}

// check records a comparison of two installs.
func (t *ratios) check(stack, claim string, differences []string) {
	verdict := "yes"
	if len(differences) > 0 {
		verdict = "NO"
		t.differs = append(t.differs, fmt.Sprintf("%s: %s: not so for %s", stack, claim, strings.Join(differences, " ")))
	}
	t.addCells([]string{stack, claim, "", "", "", verdict, strings.Join(differences[:min(len(differences), 3)], " ")})
}

func (t *ratios) addCells(cells []string) {
	t.rows = append(t.rows, cells)
	fmt.Fprintln(t.progress, strings.Join(cells, "  "))
}

// write prints the table, and returns an error if a comparison failed.
func (t *ratios) write(w io.Writer) error {
	err := table.Write(w, append([][]string{{"STACK", "WORK", "SECONDS", "RATIO", "GOAL", "RESULT", "WHERE THE TIME WENT"}}, t.rows...))
	if len(t.differs) > 0 {
		return errors.New(strings.Join(t.differs, "\n"))
	}
	return err
}

func total(steps []result.Step) (sum time.Duration) {
	for _, step := range steps {
		sum += time.Duration(step.Seconds * float64(time.Second))
	}
	return sum
}

// profile lists the steps that took a twentieth of the time or more, with their shares.
func profile(steps []result.Step) string {
	var parts []string
	for _, step := range steps {
		if share := step.Seconds / total(steps).Seconds(); share >= 0.05 {
			parts = append(parts, fmt.Sprintf("%s %.1f s (%.0f%%)", step.Name, step.Seconds, 100*share))
		}
	}
	return strings.Join(parts, ", ")
}

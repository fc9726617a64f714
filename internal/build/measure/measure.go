// Package measure runs small Fortran programs on a target, for the values that a cross build's configure cannot find out.
package measure

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/node"
)

const runTimeout = 5 * time.Minute

// Program is a source that prints NAME=value lines.
type Program struct {
	Name   string
	Source []byte
	// Each is as in recipe.Measure.
	Each [][]string
}

// Compiler is the target's Fortran compiler.
type Compiler struct {
	Command string
	Env     process.Env
}

// Compile builds the programs in dir.
func Compile(ctx context.Context, fc Compiler, programs []Program, dir string) error {
	for i, program := range programs {
		source := filepath.Join(dir, filepath.Base(program.Name))
		if err := os.WriteFile(source, program.Source, 0o644); err != nil {
			return err
		}
		entries := program.Each
		if entries == nil {
			entries = [][]string{nil}
		}
		var failure error
		built := false
		for j, words := range entries {
			args := []string{source, "-o", fmt.Sprintf("measure-%02d-%03d", i, j)}
			for k, word := range words {
				args = append(args, fmt.Sprintf("-DARG%d=%s", k+1, word))
			}
			// A static program needs no Fortran run time on the node.
			if failure = fc.run(ctx, dir, append(args, "-static")); failure != nil {
				failure = fc.run(ctx, dir, args)
			}
			built = built || failure == nil
		}
		if !built || ctx.Err() != nil {
			return fmt.Errorf("%s does not compile: %w", program.Name, failure)
		}
	}
	return nil
}

func (fc Compiler) run(ctx context.Context, dir string, args []string) error {
	words := slices.Concat(strings.Fields(fc.Command), args)
	out, err := process.Command{Args: words, Dir: dir, Env: fc.Env}.CombinedOutput(ctx)
	if err != nil {
		return fmt.Errorf("%w: %s", err, printable.Line(strings.Join(strings.Fields(out), " ")))
	}
	return nil
}

// A value reaches configure as an argument, so it keeps to what numbers and lists of them need.
var valueLine = regexp.MustCompile(`^[A-Za-z_]\w*=[\w.,{}+-]+$`)

// Run runs what Compile left in dir, and returns the values.
func Run(ctx context.Context, n node.Node, dir string) ([]string, error) {
	there, err := n.Provide(ctx, dir)
	if err != nil {
		return nil, err
	}
	var output, stderr bytes.Buffer
	exit, err := n.Run(ctx, node.Job{
		Args:   []string{"/bin/sh", "-ec", `for program in "$0"/measure-*; do "$program"; done`, there},
		Output: &output, Errors: &stderr, Timeout: runTimeout,
	})
	if err != nil {
		return nil, err
	}
	if exit != (node.Exit{}) {
		return nil, fmt.Errorf("a program ended with status %d on %s: %s", exit.Code, n.Name(), printable.Line(strings.TrimSpace(stderr.String())))
	}
	values := strings.Fields(output.String())
	if i := slices.IndexFunc(values, func(line string) bool { return !valueLine.MatchString(line) }); i >= 0 {
		return nil, fmt.Errorf("a program printed %q, which is not NAME=value", printable.Line(values[i]))
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("the programs printed nothing on %s", n.Name())
	}
	return values, nil
}

package smoke

import (
	"context"
	_ "embed" // for the program
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mpiport/mpiport/internal/result"
)

//go:embed fortran/exchange.F90
var fortranSource []byte

// fortranOption is the option of a build that promises Fortran.
const fortranOption = "fortran"

// binding is a way for Fortran to call MPI, and the macro that picks it in our program.
type binding struct {
	name, macro string
	// refusal is set if it does not compile.
	refusal *compileError
}

// prepareFortran adds the test to the default ones if Fortran works, or was promised.
func (s *session) prepareFortran(ctx context.Context) error {
	_, promised := s.Install.Options[fortranOption]
	dir := filepath.Join(s.WorkDir, fortranTest)
	bindings, err := s.compileFortran(ctx, dir)
	if err != nil {
		return err
	}
	works := slices.ContainsFunc(bindings, func(b binding) bool { return b.refusal == nil })
	if s.byDefault && (works || promised) {
		s.Tests = append(s.Tests, fortranTest)
	}
	if len(bindings) == 0 {
		c := skipped("", "the install has no Fortran wrapper")
		if promised {
			c.fail(result.Launch, "the install was built with the option fortran, and has no Fortran wrapper")
		}
		s.extras[fortranTest] = func(context.Context) ([]Case, error) { return []Case{c}, nil }
		return nil
	}
	if works {
		dir, err = s.Node.Provide(ctx, dir)
	}
	s.extras[fortranTest] = func(ctx context.Context) ([]Case, error) { return s.runFortran(ctx, dir, bindings, promised) }
	return err
}

// compileFortran returns no bindings for an install without a wrapper.
func (s *session) compileFortran(ctx context.Context, dir string) ([]binding, error) {
	compilers := s.fortranCompilers(s.FC)
	if len(compilers) == 0 {
		return nil, nil
	}
	source := filepath.Join(dir, "exchange.F90")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if err := os.WriteFile(source, fortranSource, 0o644); err != nil {
		return nil, err
	}
	bindings := []binding{{name: "mpif.h", macro: "USE_MPIF_H"}, {name: "mpi", macro: "USE_MPI"}, {name: "mpi_f08", macro: "USE_MPI_F08"}}
	for i := range bindings {
		b := &bindings[i]
		for _, fc := range compilers {
			var err error
			if b.refusal, err = s.compile(ctx, fc, filepath.Join(dir, b.program()), "-g", "-D"+b.macro, source); err != nil {
				return nil, err
			}
			if b.refusal == nil {
				break
			}
		}
	}
	return bindings, nil
}

func (b binding) program() string { return "exchange-" + b.name + ".run" }

func (s *session) runFortran(ctx context.Context, nodeDir string, bindings []binding, promised bool) ([]Case, error) {
	var cases []Case
	for _, b := range bindings {
		switch {
		case b.refusal == nil:
			transport, perNode := s.soleTransport(), s.programPerNode()
			job := s.job(transport, perNode, []string{filepath.Join(nodeDir, b.program()), strconv.Itoa(perNode * len(s.hosts))})
			settled, err := s.follow(ctx, transport.Name, job, perNode, []step{extraStep(fortranTest)})
			if err != nil {
				return nil, err
			}
			settled[0].Name = b.name
			cases = append(cases, settled...)
		case promised:
			cases = append(cases, uncompiled(b.name, b.refusal))
		default:
			c := skipped(b.name, "the install's Fortran wrapper does not compile it; see "+b.refusal.log)
			c.Log = b.refusal.log
			cases = append(cases, c)
		}
	}
	return cases, nil
}

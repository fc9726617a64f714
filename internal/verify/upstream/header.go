package upstream

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

var (
	mpiName = regexp.MustCompile(`\bP?MPIX?_\w+`)
	// standardLine is what headerProbe becomes. Some headers put their numbers in parentheses.
	standardLine = regexp.MustCompile(`(?m)^mpiport_standard\W+(\d+)\W+(\d+)`)
)

const headerProbe = "#include <mpi.h>\nmpiport_standard MPI_VERSION MPI_SUBVERSION\n"

// header is what an install's mpi.h offers.
type header struct {
	standard float64
	names    map[string]bool
	digest   string
}

func (b *suiteBuild) readHeader(ctx context.Context) error {
	probe := filepath.Join(b.Testbed.WorkDir, "upstream-header.c")
	if err := os.WriteFile(probe, []byte(headerProbe), 0o644); err != nil {
		return err
	}
	cc, output := b.Compiler, strings.TrimSuffix(probe, "c")+"i"
	cc.Libraries = nil
	if failed, err := b.Testbed.Toolchain().Compile(ctx, cc, output, "-E", "-P", "-dD", probe); err != nil {
		return err
	} else if failed != nil {
		return unavailable("the compiler cannot list what mpi.h declares; see " + failed.Log)
	}
	text, err := os.ReadFile(output)
	b.header = parseHeader(string(text))
	return err
}

func parseHeader(text string) header {
	h := header{names: map[string]bool{}, digest: inputs.Digest([]byte(text))}
	if match := standardLine.FindStringSubmatch(text); match != nil {
		h.standard, _ = strconv.ParseFloat(match[1]+"."+match[2], 64)
	}
	for _, name := range mpiName.FindAllString(text, -1) {
		h.names[name] = true
	}
	return h
}

// lacks returns a name that the compiler complains of, and that the header does not have.
func (h header) lacks(failed *launch.CompileError) string {
	for _, line := range failed.Lines {
		if !strings.Contains(line, "error") && !strings.Contains(line, "undefined") {
			continue
		}
		for _, name := range mpiName.FindAllString(line, -1) {
			if !h.names[name] {
				return name
			}
		}
	}
	return ""
}

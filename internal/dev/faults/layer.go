package faults

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
)

//go:embed layer
var layerSource embed.FS

// layer is the built PMPI library.
type layer struct{ dir, library string }

// buildLayer compiles the library in dir, for Debian's build of a stack.
func buildLayer(ctx context.Context, stack, dir string) (layer, error) {
	l := layer{dir: dir, library: filepath.Join(dir, "libfaults.so")}
	if err := os.CopyFS(dir, layerSource); err != nil {
		return l, err
	}
	sources, err := fs.Glob(layerSource, "layer/*.c")
	if err != nil {
		return l, err
	}
	var objects []string
	for _, source := range sources {
		objects = append(objects, strings.TrimSuffix(filepath.Base(source), ".c")+".o")
	}
	// Every process inherits the preload, so it must bring no MPI with it: it is linked to none, and its references are weak.
	for _, args := range [][]string{
		slices.Concat([]string{"mpicc." + stack, "-O1", "-g", "-fPIC", "-c"}, sources),
		slices.Concat([]string{"ld", "-r", "-o", "all.o"}, objects),
		{"objcopy", "--wildcard", "--weaken-symbol=PMPI_*", "--weaken-symbol=ompi_*", "all.o"},
		{"cc", "-shared", "-Wl,--no-undefined", "-o", l.library, "all.o"},
	} {
		if err := (process.Command{Args: args, Dir: dir}).Run(ctx); err != nil {
			return l, err
		}
	}
	return l, nil
}

// planting is the layer with one fault, or none, for one run.
type planting struct {
	env   process.Env
	marks string
}

func (l layer) plant(name string) (planting, error) {
	marks, err := os.MkdirTemp(l.dir, "marks")
	preload := strings.TrimSpace(l.library + " " + os.Getenv("LD_PRELOAD"))
	env := process.Env(nil).With(map[string]string{"LD_PRELOAD": preload, "PLANTED_FAULT": name, "PLANTED_FAULT_MARKS": marks})
	return planting{env: env, marks: marks}, err
}

// loaded reports whether a rank started MPI through the layer.
func (p planting) loaded() bool { return p.marked("loaded") }

// reached reports whether a rank made a call that the fault applies to.
func (p planting) reached() bool { return p.marked("reached") }

func (p planting) marked(name string) bool {
	_, err := os.Stat(filepath.Join(p.marks, name))
	return err == nil
}

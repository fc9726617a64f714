package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/plan"
)

// Locate gives the file that a compiler's command runs, past ccache's links, or "" if there is none.
func Locate(command string, env process.Env) string {
	program := strings.Fields(command)[0]
	places := []string{program}
	if !strings.Contains(program, "/") {
		places = nil
		for _, dir := range filepath.SplitList(env.Get("PATH")) {
			places = append(places, filepath.Join(dir, program))
		}
	}
	for _, place := range places {
		if !env.Has(place) {
			continue
		}
		if file, err := filepath.EvalSymlinks(place); err == nil && (filepath.Base(file) != "ccache" || program == "ccache") {
			return file
		}
	}
	return ""
}

// Version is the first line of a compiler's --version, or "" if it gives none.
func Version(ctx context.Context, command string, env process.Env) string {
	banner, _ := compiler{command, env}.ask(ctx, "--version")
	version, _, _ := strings.Cut(strings.TrimSpace(banner), "\n")
	return version
}

// RuntimeDir is where a compiler keeps libgcc, or "" if it does not say.
func RuntimeDir(ctx context.Context, command string, env process.Env) string {
	if file, _ := (compiler{command, env}).ask(ctx, "-print-libgcc-file-name"); filepath.IsAbs(file) {
		return filepath.Dir(strings.TrimSpace(file))
	}
	return ""
}

// FortranAccepts reports whether the Fortran compiler knows a flag. One that is not installed is taken to.
func FortranAccepts(t plan.Toolchain, flag string) bool {
	env := t.Loaded.Over(nil)
	dir, err := os.MkdirTemp("", "mpiport-fortran-")
	if err != nil || Locate(t.FC, env) == "" {
		return true
	}
	defer os.RemoveAll(dir)
	source := filepath.Join(dir, "empty.f90")
	if err := os.WriteFile(source, []byte("end\n"), 0o600); err != nil {
		return true
	}
	// Some only warn of a flag that they do not know.
	said, err := compiler{t.FC, env}.ask(context.Background(), flag, "-c", "-o", filepath.Join(dir, "empty.o"), source)
	return err == nil && !strings.Contains(said, strings.TrimLeft(flag, "-"))
}

const fortranHeader = "ISO_Fortran_binding.h"

func ownFortranHeader(ctx context.Context, fc compiler) string {
	if header, _ := fc.ask(ctx, "-print-file-name=include/"+fortranHeader); filepath.IsAbs(strings.TrimSpace(header)) {
		return strings.TrimSpace(header)
	}
	return ""
}

// HasFortranHeader reports whether C code can be given Fortran's array descriptors. A compiler that is not installed is taken to.
func HasFortranHeader(t plan.Toolchain) bool {
	ctx, env := context.Background(), t.Loaded.Over(nil)
	return Locate(t.FC, env) == "" || ownFortranHeader(ctx, compiler{t.FC, env}) != "" || (compiler{t.CC, env}).hasHeader(ctx, fortranHeader)
}

// FortranHeaderDir makes a directory under cache with the Fortran compiler's C header alone, for a C compiler
// of another make. mpi_f08 needs that header, and the others beside it would clash. It returns "" where there is no need.
func FortranHeaderDir(ctx context.Context, t plan.Toolchain, env process.Env, cache string) (string, error) {
	header := ownFortranHeader(ctx, compiler{t.FC, env})
	if header == "" || (compiler{t.CC, env}).hasHeader(ctx, fortranHeader) {
		return "", nil
	}
	dir := filepath.Join(cache, "fortran", inputs.Set{"header": {header}}.Hash())
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := os.Symlink(header, filepath.Join(dir, fortranHeader)); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
}

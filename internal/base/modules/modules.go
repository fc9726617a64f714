// Package modules loads environment modules, of Environment Modules or of Lmod.
package modules

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Settings are the variables that modules set. A search path holds only what they add to it.
type Settings map[string]string

const barePath = "/usr/bin:/bin"

var (
	validName = regexp.MustCompile(`^[\w/.][\w/.+@=:,~-]*$`)
	// configuration is what the module system needs of the caller's environment.
	configuration = regexp.MustCompile(`^(HOME|USER|LOGNAME|MODULEPATH\w*|MODULESHOME|MODULERCFILE|MODULES_\w+|LMOD_\w+|LUA_C?PATH|TCL\w*)$`)
	// internalVariable is what it, and the shell, write for themselves.
	internalVariable = regexp.MustCompile(`^(_|__\w+|_LMFILES_|_ModuleTable\w+|LOADEDMODULES|MODULES?\w+|LMOD_\w+|\w+_modshare|PWD|OLDPWD|SHLVL)$`)
)

// CheckName refuses what cannot name a module, such as an option of the module command.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return usage.Errorf("%q cannot name a module; write one such as gcc/13.2, and one in each string", name)
	}
	return nil
}

// Load finds what loading the modules in order would set. It starts from an environment
// with none loaded, so that the answer is the same in every shell.
func Load(ctx context.Context, names []string) (Settings, error) {
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	program := findProgram()
	if program == "" {
		return nil, usage.Errorf("module %s cannot be loaded, as no module system was found; run mpiport from a shell that has the module command, or set MODULES_CMD or LMOD_CMD", names[0])
	}
	before := append(process.Env(nil).Without(func(name string) bool { return !configuration.MatchString(name) }), "PATH="+barePath)
	env := before
	for _, name := range names {
		var err error
		if env, err = loadOne(ctx, program, name, env); err != nil {
			return nil, err
		}
	}
	settings := Settings{}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); !slices.Contains(before, variable) && !internalVariable.MatchString(name) {
			settings[name] = value
		}
	}
	if path, set := settings["PATH"]; set {
		settings["PATH"] = without(path, barePath)
	}
	return settings, nil
}

func findProgram() string {
	for _, candidate := range []string{
		os.Getenv("LMOD_CMD"), os.Getenv("MODULES_CMD"), "modulecmd", filepath.Join(os.Getenv("MODULESHOME"), "libexec/modulecmd.tcl"), "/usr/share/lmod/lmod/libexec/lmod",
	} {
		if path, err := process.Env(nil).LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// loadOne trusts LOADEDMODULES as well as the status, as some releases exit with 0 whatever happens.
func loadOne(ctx context.Context, program, name string, env process.Env) (process.Env, error) {
	var stderr strings.Builder
	const script = `code=$("$0" sh load "$1") && eval "$code" >&2 && /usr/bin/env -0`
	out, err := process.Command{Args: []string{"/bin/sh", "-c", script, program, name}, Env: env, Stderr: &stderr}.Output(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	after := process.Env(strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"))
	was, is := env.Get("LOADEDMODULES"), after.Get("LOADEDMODULES")
	if err != nil || is == "" || is == was && !strings.Contains(":"+was, ":"+name) {
		return nil, usage.Errorf("module %s does not load: %s; see module avail, and check MODULEPATH", name, printable.Line(strings.Join(strings.Fields(stderr.String()), " ")))
	}
	return after, nil
}

func without(path, others string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return slices.Contains(filepath.SplitList(others), dir) }), ":")
}

// Names lists the variables in order.
func (s Settings) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Over is env as module load would leave it: search paths are put in front, and other variables replaced.
func (s Settings) Over(env process.Env) process.Env {
	if len(s) == 0 {
		return env
	}
	set := maps.Clone(s)
	for name, value := range s {
		if strings.HasSuffix(name, "PATH") {
			set[name] = strings.Trim(value+":"+without(env.Get(name), value), ":")
		}
	}
	return env.With(set)
}

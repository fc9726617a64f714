package process

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a whole environment, as NAME=VALUE. Nil stands for mpiport's own. No method changes its receiver.
type Env []string

// Pairs lists the variables.
func (e Env) Pairs() []string {
	if e == nil {
		return os.Environ()
	}
	return slices.Clone(e)
}

// Lookup gives a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e.Pairs()) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// Get gives a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With is e with these variables set.
func (e Env) With(variables map[string]string) Env {
	names := slices.Sorted(maps.Keys(variables))
	with := e.Without(func(name string) bool { return slices.Contains(names, name) })
	for _, name := range names {
		with = append(with, name+"="+variables[name])
	}
	return with
}

// Without is e less the variables whose names drop reports.
func (e Env) Without(drop func(name string) bool) Env {
	kept := Env{}
	for _, pair := range e.Pairs() {
		if name, _, _ := strings.Cut(pair, "="); !drop(name) {
			kept = append(kept, pair)
		}
	}
	return kept
}

// LookPath finds a program by e's PATH. Like exec.LookPath, it finds none through a relative directory.
func (e Env) LookPath(program string) (string, error) {
	if e == nil || strings.Contains(program, "/") {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

// Has reports whether LookPath finds a program.
func (e Env) Has(program string) bool {
	_, err := e.LookPath(program)
	return err == nil
}

// Installed reports whether a program is on mpiport's own PATH.
func Installed(program string) bool { return Env(nil).Has(program) }

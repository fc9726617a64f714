package driver

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/install/userenv"
	"github.com/mpiport/mpiport/internal/result"
)

// Environment is the report of env.
type Environment struct {
	Schema int `json:"schema"`
	userenv.Settings
}

// Env works out what users need to use an install, on the nodes of cells.FactsFile or of on.
func (d *Driver) Env(ctx context.Context, cells Cells, on On) (Environment, error) {
	if err := on.check(); err != nil {
		return Environment{}, err
	}
	if cells.Prefix == "" {
		var err error
		if cells.Prefix, err = d.publishedPrefix(ctx, cells, on); err != nil {
			return Environment{}, err
		}
	}
	s, err := d.identify(ctx, cells)
	if err != nil {
		return Environment{}, err
	}
	measured, err := d.factsOfUsers(ctx, s.platform, cells.FactsFile, on)
	if err != nil {
		return Environment{}, err
	}
	m, _ := install.ReadManifest(s.install.Prefix) // a vendor's has none, and is where it was put
	settings, err := settingsOf(s.install, m, measured.Nodes, m.Prefix != "" && m.Prefix != s.install.Prefix)
	return Environment{result.Schema, settings}, err
}

// publishedPrefix finds the install of one cell. One that has failed its tests is not for users.
func (d *Driver) publishedPrefix(ctx context.Context, cells Cells, on On) (string, error) {
	jobs, err := d.resolve(ctx, cells, on)
	if err != nil {
		return "", err
	}
	if len(jobs) != 1 {
		return "", usage.Errorf("settings are for one install, and %d stacks were chosen; name one with --stack", len(jobs))
	}
	slot, err := d.installedSlot(jobs[0], cells.Selection)
	if err != nil {
		return "", err
	}
	m, err := install.ReadManifest(slot.Prefix)
	if err != nil || !leavesOutTheSame(m, jobs[0].plan) {
		return "", usage.Errorf("%s has not passed its tests, or lacks a patch; build it again, or name it with --prefix %s", jobs[0].plan.Title(), slot.Latest())
	}
	return slot.Prefix, nil
}

// factsOfUsers takes this machine for the users' unless told otherwise, if it can run their programs.
func (d *Driver) factsOfUsers(ctx context.Context, p *platform.Platform, file string, on On) (facts.Report, error) {
	switch {
	case file != "":
		return readFacts(file)
	case on.Spec == "" && !d.runsHere(ctx, p):
		d.say("no node was probed, so the settings that its facts call for are left out; give --facts or --on")
		return facts.Report{}, nil
	}
	return d.probe(ctx, p, on, 0)
}

func settingsOf(i install.Install, m install.Manifest, hosts []facts.Node, moved bool) (userenv.Settings, error) {
	use, err := i.UsageOn(slices.DeleteFunc(slices.Clone(hosts), func(host facts.Node) bool { return host.Error != "" }))
	if err != nil {
		return userenv.Settings{}, err
	}
	s := userenv.Settings{
		Title: strings.TrimSuffix(fmt.Sprintf("%s %s for %s", i.Recipe.Title, i.Version, m.Platform), " for "), Prefix: i.Prefix,
		Modules: append([]string{}, m.Compiler.Modules...), Variables: []userenv.Variable{{Name: "MPI_HOME", Value: i.Prefix}},
	}
	for _, path := range [][2]string{{"PATH", "bin"}, {"LD_LIBRARY_PATH", use.Library}, {"PKG_CONFIG_PATH", use.Library + "/pkgconfig"}, {"MANPATH", "share/man"}} {
		dir := filepath.Join(i.Prefix, path[1])
		if _, err := os.Stat(dir); err == nil && use.Library != "" {
			s.Variables = append(s.Variables, userenv.Variable{Name: path[0], Value: dir, Prepend: true})
		}
	}
	var choices []tune.Choice
	if moved {
		choices = use.Relocate
	}
	for _, choice := range slices.Concat(choices, use.Tuning) {
		why := choice.Why
		if choice.When.TestsFacts() {
			why += " (" + strings.Join(choice.Because, "; ") + ")"
		}
		for _, name := range slices.Sorted(maps.Keys(choice.Env)) {
			s.Variables = append(s.Variables, userenv.Variable{Name: name, Value: strings.ReplaceAll(choice.Env[name], "{prefix}", i.Prefix), Why: why})
		}
	}
	return s, nil
}

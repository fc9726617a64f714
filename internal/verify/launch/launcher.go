package launch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Launcher is the one that a testbed uses.
type Launcher struct {
	recipe.Launcher
	usual, present bool
	// file is its path below the prefix, unless it is a Command.
	file   string
	Plugin Plugin
}

func (l Launcher) path(prefix string) string {
	if l.Command != "" {
		return l.Command
	}
	return filepath.Join(prefix, l.file)
}

// Name is what --launcher calls it. It is empty for a usual launcher that the recipe gives no name.
func (l Launcher) Name() string {
	if len(l.Names) == 0 {
		return ""
	}
	return l.Names[0]
}

func (b *Testbed) findLauncher(name string) (l Launcher, known bool) {
	l.Launcher, l.usual, known = b.Recipe.FindLauncher(name)
	if l.file = b.FindFile(l.Program...); l.usual && len(l.Program) == 0 {
		l.file = b.Parts.Launcher
	}
	l.present = (l.Command != "" || l.file != "") && (l.HasFile == "" || b.FindFile(l.HasFile) != "")
	return l, known
}

func (b *Testbed) chooseLauncher() error {
	name, plugin, forced := strings.Cut(b.LauncherName, ":")
	var known bool
	b.Launcher, known = b.findLauncher(name)
	valid := slices.DeleteFunc(b.Recipe.LauncherNames(), func(name string) bool {
		l, _ := b.findLauncher(name)
		return !l.present
	})
	if b.LauncherName == "" && !b.Launcher.present && len(valid) > 0 {
		b.Launcher, _ = b.findLauncher(valid[0])
	}
	switch {
	case !known && len(valid) == 0:
		return usage.Errorf("--launcher %s: recipe %s names no launcher that this install has; leave out --launcher", b.LauncherName, b.Recipe.Name)
	case !known:
		return usage.Errorf("--launcher: %s has no launcher %q; choose from %s", b.Recipe.Name, name, strings.Join(valid, ", "))
	case !b.Launcher.present:
		fix := "leave out --launcher, or test a whole install"
		if len(valid) > 0 {
			fix = "give --launcher one of " + strings.Join(valid, ", ")
		}
		return usage.Errorf("%s lacks the launcher %s; %s", b.Prefix, cmp.Or(b.LauncherName, "of "+b.Recipe.Name), fix)
	}
	if _, known := b.Launcher.Bind[b.Bind]; !known && b.Bind != "" {
		table := "launcher"
		if !b.Launcher.usual {
			table = "launchers." + b.Launcher.Name()
		}
		return usage.Errorf("--bind %s: recipe %s has no arguments for it; add them under [%s.bind]", b.Bind, b.Recipe.Name, table)
	}
	if kind, _, _ := strings.Cut(b.Node.Name(), ":"); b.Launcher.Node != "" && kind != b.Launcher.Node {
		if name == "" {
			name = b.Prefix + " has only the launcher " + cmp.Or(b.Launcher.Name(), filepath.Base(b.Launcher.path(b.Prefix))) + ", which"
		}
		return usage.Errorf("%s cannot start ranks on %s; give --on %s", name, b.Node.Name(), b.Launcher.Node)
	}
	b.Conditions = b.describe()
	return b.choosePlugin(plugin, forced)
}

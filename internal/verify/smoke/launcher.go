package smoke

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// launchState is what a session keeps from one launch to the next.
type launchState struct {
	launcher launcher
	examiner *postmortem.Examiner
	// otherMPI says why the user's executable is not run, if it is not.
	otherMPI string
}

// launcher is the one that a session uses.
type launcher struct {
	recipe.Launcher
	usual, present bool
	// file is its path below the prefix, unless it is a Command.
	file   string
	plugin pluginChoice
}

func (l launcher) path(prefix string) string {
	if l.Command != "" {
		return l.Command
	}
	return filepath.Join(prefix, l.file)
}

func (s *session) findLauncher(name string) (l launcher, known bool) {
	l.Launcher, l.usual, known = s.Recipe.FindLauncher(name)
	if l.file = s.FindFile(l.Program...); l.usual && len(l.Program) == 0 {
		l.file = s.parts.Launcher
	}
	l.present = (l.Command != "" || l.file != "") && (l.HasFile == "" || s.FindFile(l.HasFile) != "")
	return l, known
}

func (s *session) chooseLauncher() error {
	name, plugin, forced := strings.Cut(s.Launcher, ":")
	var known bool
	s.launcher, known = s.findLauncher(name)
	valid := slices.DeleteFunc(s.Recipe.LauncherNames(), func(name string) bool {
		l, _ := s.findLauncher(name)
		return !l.present
	})
	if s.Launcher == "" && !s.launcher.present && len(valid) > 0 {
		s.launcher, _ = s.findLauncher(valid[0])
	}
	switch {
	case !known && len(valid) == 0:
		return usage.Errorf("--launcher %s: recipe %s names no launcher that this install has; leave out --launcher", s.Launcher, s.Recipe.Name)
	case !known:
		return usage.Errorf("--launcher: %s has no launcher %q; choose from %s", s.Recipe.Name, name, strings.Join(valid, ", "))
	case !s.launcher.present:
		fix := "leave out --launcher, or test a whole install"
		if len(valid) > 0 {
			fix = "give --launcher one of " + strings.Join(valid, ", ")
		}
		return usage.Errorf("%s lacks the launcher %s; %s", s.Prefix, cmp.Or(s.Launcher, "of "+s.Recipe.Name), fix)
	}
	if _, known := s.launcher.Bind[s.Bind]; !known && s.Bind != "" {
		table := "launcher"
		if !s.launcher.usual {
			table = "launchers." + s.launcher.Names[0]
		}
		return usage.Errorf("--bind %s: recipe %s has no arguments for it; add them under [%s.bind]", s.Bind, s.Recipe.Name, table)
	}
	if kind, _, _ := strings.Cut(s.Node.Name(), ":"); s.launcher.Node != "" && kind != s.launcher.Node {
		return usage.Errorf("%s cannot start ranks on %s; give --on %s", cmp.Or(name, s.Prefix+" has only the launcher "+valid[0]+", which"), s.Node.Name(), s.launcher.Node)
	}
	if err := s.checkExecutable(); err != nil {
		return err
	}
	return s.choosePlugin(plugin, forced)
}

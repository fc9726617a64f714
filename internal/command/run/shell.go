package run

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/userenv"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// shell gives a shell on the first host the variables of mpiport env, and those with which jobs start there.
func shell(ctx context.Context, w *workspace.Workspace, req request) error {
	c, err := findInstall(ctx, w, req.Query)
	if err != nil {
		return err
	}
	t, err := open(ctx, w, c, req)
	if err != nil {
		return err
	}
	defer t.close()
	script, err := t.userSettings()
	if err != nil {
		return err
	}
	// The words go through a file, as the node would replace its marks in an argument.
	command := `"${SHELL:-/bin/sh}"`
	if len(req.Command) > 0 {
		command = launch.ShellLine(nil, req.Command)
	}
	const name = ".mpiport-shell"
	job := t.Direct(launch.Job{Command: []string{"/bin/sh", name}, PerNode: 1, NoLauncher: true}, len(t.Hosts))
	job.Files = map[string]string{name: script + t.enterHere() + "exec " + command + "\n"}

	ctx, output, release := watchOutput(ctx)
	defer release()
	job.Input, job.Output, job.Errors = os.Stdin, output, os.Stderr
	if atTerminal() {
		if len(req.Command) == 0 {
			t.Say("a shell on %s, with %s; exit ends it and all that it has started", t.Node.Name(), t.NodePrefix)
		}
		var restore func()
		if job.Terminal, restore, err = lendTerminal(false); err != nil {
			return err
		}
		defer restore()
		job.Env = append(job.Env, "TERM="+os.Getenv("TERM"))
	}
	exit, err := t.Node.Run(ctx, job)
	return statusOf(ctx, exit.Code, err)
}

// userSettings is a script that sets the search paths, for the place where the hosts see the install.
func (t *target) userSettings() (string, error) {
	settings, err := userenv.Of(t.Install, install.Manifest{}, nil, false)
	if err != nil {
		return "", err
	}
	// The job has the others, as the hosts' facts call for them.
	settings.Variables = slices.DeleteFunc(settings.Variables, func(v userenv.Variable) bool { return v.Why != "" })
	for i, v := range settings.Variables {
		settings.Variables[i].Value = strings.Replace(v.Value, t.Prefix, t.NodePrefix, 1)
	}
	var script strings.Builder
	err = settings.Write(&script, "sh")
	return script.String(), err
}

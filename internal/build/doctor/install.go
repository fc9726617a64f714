package doctor

import (
	"cmp"
	"context"
	_ "embed" // for nodaemons.sh
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
)

//go:embed nodaemons.sh
var noDaemons string

// packageName keeps a site's data from becoming an option, a local file or a removal.
var packageName = regexp.MustCompile(`^[A-Za-z0-9]([\w+.:=~()-]*[\w+)])?$`)

type installer struct {
	root     bool
	progress io.Writer
	// programs and presets are the first arguments of nodaemons.sh.
	programs, presets string
}

// Install installs the packages of the report's missing needs, through sudo
// unless run as root, and then looks for those needs again. It fails only if
// one that is not optional is still missing.
func Install(ctx context.Context, report Report, progress io.Writer) error {
	if progress == nil {
		progress = io.Discard
	}
	return installer{os.Geteuid() == 0, progress, "/var/lib", "/run/systemd/system-preset"}.install(ctx, report)
}

func (in installer) install(ctx context.Context, report Report) error {
	missing := report.missing()
	if len(missing) == 0 {
		return nil
	}
	m, known := managerNamed(report.Manager)
	failure := errors.New("this machine has none of apt, dnf and zypper; install the same things with its own package manager")
	if known {
		failure = in.installNeeds(ctx, m, missing)
	}
	if usage.Is(failure) {
		return failure
	}
	var lacking []string
	for _, before := range missing {
		n := check(ctx, before.need, before.cc, before.env)
		if n.OK {
			continue
		}
		problem := n.label() + " is still missing."
		if known && len(m.packages(n.Packages)) == 0 {
			problem = m.noPackage(n)
		} else if failure == nil {
			problem = fmt.Sprintf("%s is still missing, though %s installed %s.", n.label(), m.name, shellWords(m.packages(n.Packages)))
		}
		if !before.Optional {
			lacking = append(lacking, problem)
		} else {
			fmt.Fprintf(in.progress, "Optional: %s\n", problem)
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(lacking) > 0:
		return errors.Join(failure, errors.New(strings.Join(lacking, "\n")))
	case failure != nil:
		fmt.Fprintf(in.progress, "Going on, as nothing that is required is missing: %v\n", failure)
	}
	return nil
}

func (in installer) installNeeds(ctx context.Context, m manager, missing []Result) error {
	all := m.packagesFor(missing)
	if len(all) == 0 {
		return nil
	}
	for _, name := range all {
		if !packageName.MatchString(name) {
			return usage.Errorf("%q is not a package name; fix the %s list that holds it, with one name to a string", name, m.name)
		}
	}
	fmt.Fprintf(in.progress, "Installing with %s: %s\n", m.name, shellWords(all))
	if !in.root {
		fmt.Fprintln(in.progress, "That needs root, so it goes through sudo.")
		if err := in.asRoot(ctx, "true"); err != nil {
			return fmt.Errorf("cannot become root through sudo (%w); ask an administrator to run: %s %s", err, m.byHand, shellWords(all))
		}
	}
	if len(m.refresh) > 0 {
		// One dead third-party repository fails the refresh, yet not the install.
		if err := in.asRoot(ctx, m.refresh...); err != nil && ctx.Err() == nil {
			fmt.Fprintf(in.progress, "%s failed (%v); trying with the package lists as they are.\n", shellWords(m.refresh), err)
		}
	}
	err := in.installPackages(ctx, m, all)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// An optional package that cannot be had must not hold back the others.
	groups := groupPackages(m, missing)
	if len(groups) == 1 {
		return err
	}
	fmt.Fprintln(in.progress, "That failed; trying the required packages apart from each optional one.")
	var failures []error
	for _, group := range groups {
		failures = append(failures, in.installPackages(ctx, m, group))
	}
	return errors.Join(failures...)
}

// groupPackages returns the required packages together, then each optional need's.
func groupPackages(m manager, missing []Result) [][]string {
	groups := [][]string{nil}
	for _, n := range missing {
		if n.Optional {
			groups = append(groups, m.packages(n.Packages))
		} else {
			groups[0] = append(groups[0], m.packages(n.Packages)...)
		}
	}
	return slices.DeleteFunc(groups, func(group []string) bool { return len(group) == 0 })
}

func (in installer) installPackages(ctx context.Context, m manager, packages []string) error {
	guard := []string{"/bin/sh", "-c", noDaemons, "mpiport", in.programs, in.presets}
	if err := in.asRoot(ctx, slices.Concat(guard, m.install, packages)...); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s could not install %s (%w); its output says why", m.name, shellWords(packages), err))
	}
	return nil
}

func (in installer) asRoot(ctx context.Context, argv ...string) error {
	if !in.root {
		argv = append([]string{"sudo", "--"}, argv...)
	}
	cmd := process.Command{Args: argv, Stdout: in.progress, Stderr: in.progress}.Cmd(ctx)
	// A package manager that is killed leaves its database half written.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd.Run()
}

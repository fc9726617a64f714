// Package feature checks an install for what was asked of it, as configure drops some things silently.
package feature

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

const (
	reportTimeout = 5 * time.Minute
	// loaderFailed is the exit status of a program whose libraries the node lacks.
	loaderFailed = 127
)

// Install is what is checked.
type Install struct {
	Prefix string
	// Env lets its programs run away from the prefix that they were built for. {prefix} is filled in.
	Env []string
	// CallerEnv has the modules that it was built with.
	CallerEnv process.Env
	// Held are the files of the libraries that were built for it, which are not bundled ones.
	Held []string
}

// report is the output of one of the install's programs, or why that could not be run.
type report struct{ output, notRun string }

// Check runs the install's reports on n. Where there is no node, or a report cannot be started, its features are skipped.
// There is a finding for each feature that is missing.
func Check(ctx context.Context, features []recipe.Feature, install Install, n node.Node) (results []result.Feature, findings []finding.Finding, err error) {
	results, reports := []result.Feature{}, map[string]report{}
	for _, f := range features {
		r, confirm := result.Feature{Name: f.Name, Verdict: result.Pass}, "ls -R "+shellescape.Quote(install.Prefix)
		evidence, lacks := install.look(f)
		if command := strings.Join(f.Report, " "); lacks == "" && command != "" {
			if _, tried := reports[command]; !tried {
				if reports[command], err = install.report(ctx, n, f.Report); err != nil {
					return nil, nil, err
				}
			}
			if why := reports[command].notRun; why != "" {
				results = append(results, result.Feature{Name: f.Name, Verdict: result.Skip, Detail: command + " " + printable.Line(why)})
				continue
			}
			confirm = shellescape.QuoteCommand(append([]string{filepath.Join(install.Prefix, f.Report[0])}, f.Report[1:]...))
			evidence, lacks = read(reports[command].output, f)
		}
		if r.Detail = strings.Join(evidence, ", "); lacks != "" {
			r.Verdict, r.Detail = result.Fail, lacks
			findings = append(findings, finding.Finding{
				ID: "feature-missing", Severity: finding.Fatal, Evidence: lacks, Confirm: confirm,
				Cause:  fmt.Sprintf("The build asked for %s, and the install does not have it.", f.Name),
				Remedy: "Search configure.log for the test that turned it off, fix that, and build again; or leave the option out.",
			})
		}
		results = append(results, r)
	}
	return results, findings, nil
}

func (i Install) look(f recipe.Feature) (evidence []string, lacks string) {
	if len(f.Report) > 0 && !fsutil.Exists(filepath.Join(i.Prefix, f.Report[0])) {
		return nil, "the install has no " + f.Report[0]
	}
	for _, glob := range f.Files {
		matches, _ := fs.Glob(os.DirFS(i.Prefix), glob) // recipes are checked for bad globs
		if len(matches) == 0 {
			return nil, "the install has no " + glob
		}
		evidence = append(evidence, matches[0])
	}
	for _, glob := range f.Links {
		library := i.linked(glob)
		if library == "" {
			return nil, "no library of the install depends on " + glob
		}
		evidence = append(evidence, "links "+library)
	}
	return evidence, ""
}

// linked finds a library that one of the stack's own depends on, and that the stack does not bundle.
func (i Install) linked(glob string) (found string) {
	_ = fsutil.Walk(i.Prefix, func(rel string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || !strings.Contains(entry.Name(), ".so") || slices.Contains(i.Held, rel) {
			return nil
		}
		file, err := elf.Open(filepath.Join(i.Prefix, rel))
		if err != nil {
			return nil
		}
		defer file.Close()
		needed, _ := file.ImportedLibraries()
		for _, name := range needed {
			matches, _ := path.Match(glob, name)
			if _, err := os.Stat(filepath.Join(i.Prefix, "lib", name)); matches && (err != nil || slices.Contains(i.Held, "lib/"+name)) {
				found = name
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

func (i Install) report(ctx context.Context, n node.Node, command []string) (report, error) {
	if n == nil {
		return report{notRun: "cannot run on this machine"}, nil
	}
	prefix, err := n.Provide(ctx, i.Prefix)
	if err != nil {
		return report{}, err
	}
	var output bytes.Buffer
	job := node.Job{Args: append([]string{filepath.Join(prefix, command[0])}, command[1:]...), CallerEnv: i.CallerEnv, Output: &output, Timeout: reportTimeout}
	for _, variable := range i.Env {
		job.Env = append(job.Env, strings.ReplaceAll(variable, "{prefix}", prefix))
	}
	exit, err := n.Run(ctx, job)
	if start, is := errors.AsType[*node.StartError](err); is {
		return report{notRun: "could not be started on " + n.Name() + ": " + start.Reason}, nil
	}
	if exit.Code == loaderFailed {
		return report{notRun: "could not be started on " + n.Name() + ": " + strings.TrimSpace(output.String())}, err
	}
	// Whatever other status it has, what it printed decides.
	return report{output: output.String()}, err
}

func read(output string, f recipe.Feature) (evidence []string, lacks string) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, pattern := range f.Patterns {
		i := slices.IndexFunc(lines, func(line string) bool { _, found := pattern.Find(line); return found })
		if i < 0 {
			return nil, fmt.Sprintf("%s does not report it: no line matches %s (its first is %q)", path.Base(f.Report[0]), pattern, printable.Line(lines[0]))
		}
		evidence = append(evidence, printable.Line(strings.Join(strings.Fields(lines[i]), " ")))
	}
	return evidence, ""
}

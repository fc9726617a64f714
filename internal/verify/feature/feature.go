// Package feature checks an install for what was asked of it, as configure drops some things without a word.
package feature

import (
	"bytes"
	"context"
	"debug/elf"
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
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

const reportTimeout = 5 * time.Minute

// Install is what is checked.
type Install struct {
	Prefix string
	// Env lets its programs run away from the prefix that they were built for. {prefix} is filled in.
	Env []string
}

// Check runs the install's reports on n. Without a node, those that need one are skipped.
// There is a finding for each feature that is missing.
func Check(ctx context.Context, features []recipe.Feature, install Install, n node.Node) ([]result.Feature, []finding.Finding, error) {
	var findings []finding.Finding
	results, reports := []result.Feature{}, map[string]string{}
	for _, f := range features {
		r, confirm := result.Feature{Name: f.Name, Verdict: result.Pass}, "ls -R "+shellescape.Quote(install.Prefix)
		evidence, lacks := install.look(f)
		if command := strings.Join(f.Report, " "); lacks == "" && command != "" {
			if n == nil {
				results = append(results, result.Feature{Name: f.Name, Verdict: result.Skip, Detail: command + " cannot run on this machine"})
				continue
			}
			if _, ran := reports[command]; !ran {
				var err error
				if reports[command], err = install.report(ctx, n, f.Report); err != nil {
					return nil, nil, err
				}
			}
			confirm = shellescape.QuoteCommand(append([]string{filepath.Join(install.Prefix, f.Report[0])}, f.Report[1:]...))
			evidence, lacks = read(reports[command], f)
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

// linked finds a library outside the install that one of its own depends on.
func (i Install) linked(glob string) (found string) {
	_ = fsutil.Walk(i.Prefix, func(rel string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || !strings.Contains(entry.Name(), ".so") {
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
			if _, err := os.Stat(filepath.Join(i.Prefix, "lib", name)); matches && err != nil {
				found = name
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

func (i Install) report(ctx context.Context, n node.Node, command []string) (string, error) {
	prefix, err := n.Provide(ctx, i.Prefix)
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	job := node.Job{Args: append([]string{filepath.Join(prefix, command[0])}, command[1:]...), Output: &output, Timeout: reportTimeout}
	for _, variable := range i.Env {
		job.Env = append(job.Env, strings.ReplaceAll(variable, "{prefix}", prefix))
	}
	// Whatever its status, what it printed decides.
	_, err = n.Run(ctx, job)
	return output.String(), err
}

func read(report string, f recipe.Feature) (evidence []string, lacks string) {
	lines := strings.Split(strings.TrimSpace(report), "\n")
	for _, pattern := range f.Patterns {
		i := slices.IndexFunc(lines, func(line string) bool { _, found := pattern.Find(line); return found })
		if i < 0 {
			return nil, fmt.Sprintf("%s does not report it: no line matches %s (its first is %q)", path.Base(f.Report[0]), pattern, printable.Line(lines[0]))
		}
		evidence = append(evidence, printable.Line(strings.Join(strings.Fields(lines[i]), " ")))
	}
	return evidence, ""
}

// Package report is mpiport report, which merges stored runs into pages, statuses and bug reports.
package report

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report/bundle"
	"github.com/mpiport/mpiport/internal/report/redact"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// reporting is the command line of report.
type reporting struct {
	format                      *cli.Choice
	out                         string
	list, check, post, doBundle bool
	redact                      []string
	statuses                    statusRequest
}

// Command is mpiport report.
func Command(a *cli.App) *cobra.Command {
	r := &reporting{format: cli.OneOf("text")}
	for _, form := range summary.Forms() {
		r.format.Valid = append(r.format.Valid, form.Name)
	}
	cmd := &cobra.Command{
		Use:   "report [RUN...]",
		Short: "Merge runs into a page, a job summary, JUnit XML, commit statuses or a bug report",
		Long: "Merge runs, and show the latest result of each cell.\n\n" +
			"A RUN is last, an id from --list, a directory with runs under it, or a file that --json wrote.\nThe default is every stored run.",
		Example: "  mpiport report --format html > report.html\n  mpiport report shards/ --out report --check\n  mpiport report last --bundle",
		Args:    cobra.ArbitraryArgs,
		RunE:    a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error { return r.run(ctx, a, w, args) }),
	}
	flags := cmd.Flags()
	flags.Var(r.format, "format", "print as `FORMAT`: text, html, markdown or junit")
	flags.VarP((*cli.Word)(&r.out), "out", "o", "also write report.html, summary.md and junit.xml into `DIR`; with --bundle, write that there")
	flags.BoolVar(&r.check, "check", false, "exit with 1 if a cell failed, passed unexpectedly or was not run")
	flags.BoolVar(&r.list, "list", false, "list the runs")
	flags.BoolVar(&r.doBundle, "bundle", false, "pack a bug report, with user names, host names and home paths replaced")
	flags.StringSliceVar(&r.redact, "redact", nil, "replace `WORD` in the bundle too; may repeat")
	flags.BoolVar(&r.post, "github-status", false, "post a commit status for each cell, with the token in GITHUB_TOKEN")
	flags.StringVar(&r.statuses.Repository, "repo", "", "post to `OWNER/NAME` (default $GITHUB_REPOSITORY)")
	flags.StringVar(&r.statuses.SHA, "commit", "", "post on the commit `HASH` (default $GITHUB_SHA, else HEAD)")
	flags.StringVar(&r.statuses.Link, "link", "", "have the statuses lead to `URL` (default: the workflow's run)")
	cli.GitHubFlags(flags, &r.statuses.GitHub)
	for _, alone := range []string{"list", "bundle"} {
		for _, other := range []string{"format", "check", "github-status"} {
			cmd.MarkFlagsMutuallyExclusive(alone, other)
		}
	}
	cmd.MarkFlagsMutuallyExclusive("list", "bundle")
	cmd.MarkFlagsMutuallyExclusive("list", "out")
	return cmd
}

func (r *reporting) run(ctx context.Context, a *cli.App, w *workspace.Workspace, names []string) error {
	switch extension := filepath.Ext(r.out); {
	case a.JSON && r.format.Value != "text":
		return usage.Errorf("--json and --format %s both want standard output; give one, or write the files with --out DIR", r.format.Value)
	case len(r.redact) > 0 && !r.doBundle:
		return usage.Errorf("--redact counts only in a bundle; add --bundle")
	case extension == ".html" || extension == ".xml" || extension == ".md" || extension == ".gz":
		return usage.Errorf("--out takes a directory, and %s looks like a file; for one file, use --format and redirect the output", r.out)
	}
	all, err := readRuns(w, names)
	if err == nil && r.post && len(names) == 0 {
		all, err = ofCommit(ctx, w, all, r.statuses.Commit)
	}
	switch {
	case err != nil:
		return err
	case r.list:
		listing := summary.List(all)
		return cli.Show(a, listing, listing.WriteText, false)
	case len(all) == 0:
		return runs.ErrNone
	}
	s := summary.Merge(all)
	redact.EachString(s, a.Token.Hide)
	if r.doBundle {
		file := filepath.Join(cmp.Or(r.out, "."), time.Now().UTC().Format("mpiport-bundle-20060102-150405.tar.gz"))
		b, err := bundle.Write(file, s, bundle.Options{Names: r.redact, Hide: a.Token.Hide})
		if err != nil {
			return err
		}
		return cli.Show(a, b, b.WriteText, false)
	}
	if err := r.write(a, s); err != nil {
		return err
	}
	if r.statuses.GitHub.Token = a.Token; r.post {
		if err := postStatuses(ctx, w, s, r.statuses); err != nil {
			return err
		}
	}
	if r.check && s.Failed() {
		return cli.ErrReported
	}
	return nil
}

func (r *reporting) write(a *cli.App, s *summary.Summary) error {
	if r.out != "" {
		files, err := s.WriteForms(r.out)
		if err != nil {
			return err
		}
		for _, file := range files {
			fmt.Fprintln(os.Stderr, "wrote", file)
		}
	}
	for _, form := range summary.Forms() {
		if form.Name == r.format.Value {
			return form.Write(s, os.Stdout)
		}
	}
	return cli.Show(a, s, s.WriteText, false)
}

// readRuns reads the named runs, or else all that are stored.
func readRuns(w *workspace.Workspace, names []string) ([]*runs.Run, error) {
	store := runs.StoreOf(w.Home)
	if len(names) > 0 {
		return store.Find(names)
	}
	return store.All(func(err error) { w.Say("left out: %v", err) }), nil
}

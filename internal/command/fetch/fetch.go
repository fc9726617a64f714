package fetch

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Report is the report of fetch.
type Report struct {
	Schema  int    `json:"schema"`
	Sources []File `json:"sources"`
}

// File is one release's tarball, or why there is none.
type File struct {
	Stack   string `json:"stack"`
	Version string `json:"version"`
	// Library is set where Stack names a library.
	Library bool   `json:"library,omitempty"`
	Path    string `json:"path,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	Origin  string `json:"origin,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Run downloads the platforms' sources, with those of each library that they could have to build, and copies them into the mirror directory to, if there is one.
func Run(ctx context.Context, w *workspace.Workspace, platforms []string, selection plan.Selection, to string) (Report, error) {
	plans, err := w.PlansOf(platforms, selection)
	if err != nil {
		return Report{}, err
	}
	fetcher, err := w.Fetcher()
	if err != nil {
		return Report{}, err
	}
	lock, err := w.UseHome(ctx)
	if err != nil {
		return Report{}, err
	}
	defer lock.Release()

	fetched := Report{Schema: result.Schema, Sources: []File{}}
	get := fetcher.Fetch
	if to != "" {
		get = func(ctx context.Context, s recipe.Source) (source.File, error) { return fetcher.Export(ctx, s, to) }
	}
	for _, stack := range plans {
		for _, p := range stack.WithLibraries() {
			fetched.add(ctx, p, get)
		}
	}
	return fetched, ctx.Err()
}

// add gets a plan's tarball, unless the report has it, and with Debian's the packaging that completes it.
func (f *Report) add(ctx context.Context, p *plan.Plan, get func(context.Context, recipe.Source) (source.File, error)) {
	row := File{Stack: p.Recipe.Name, Version: p.Release.Version.String(), Library: p.Recipe.IsLibrary}
	note := func(file source.File, err error) {
		row.Path, row.SHA256, row.Origin = file.Path, file.SHA256, file.Origin
		if err != nil {
			row.Error = err.Error()
		}
		f.Sources = append(f.Sources, row)
	}
	switch {
	case p.Unsupported != nil:
		note(source.File{}, fmt.Errorf("unsupported on %s: %s %s", p.Platform.Name, p.Unsupported.Why, p.Cell("").Findings[0].Remedy))
	case !slices.ContainsFunc(f.Sources, func(f File) bool { return f.Stack == row.Stack && f.Version == row.Version && f.Path != "" }):
		note(get(ctx, p.Source()))
		if packaging, needed := p.PackagingFor(row.SHA256); needed {
			note(get(ctx, packaging))
		}
	}
}

// Failed reports whether a tarball could not be had.
func (f Report) Failed() bool {
	return slices.ContainsFunc(f.Sources, func(file File) bool { return file.Error != "" })
}

// WriteText prints each failure, and then a row for each tarball.
func (f Report) WriteText(w io.Writer) error {
	rows := [][]string{{"STACK", "VERSION", "TARBALL", "FILE"}}
	for _, file := range f.Sources {
		if file.Error != "" {
			fmt.Fprintf(w, "%s %s: %s\n\n", file.Stack, file.Version, file.Error)
			file.Origin, file.Path = "none", "-"
		}
		rows = append(rows, []string{file.Stack, file.Version, file.Origin, file.Path})
	}
	return table.Write(w, rows)
}

package driver

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Fetched is the report of fetch.
type Fetched struct {
	Schema  int           `json:"schema"`
	Sources []FetchedFile `json:"sources"`
}

// FetchedFile is one release's tarball, or why there is none.
type FetchedFile struct {
	Stack   string `json:"stack"`
	Version string `json:"version"`
	Path    string `json:"path,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	Origin  string `json:"origin,omitempty"`
	Error   string `json:"error,omitempty"`
}

func (d *Driver) fetcher() (*source.Fetcher, error) {
	return source.NewFetcher(d.Home.Downloads(), d.Progress)
}

func (d *Driver) tarballOf(ctx context.Context, p *plan.Plan) (source.File, error) {
	fetcher, err := d.fetcher()
	if err != nil {
		return source.File{}, err
	}
	return fetcher.Fetch(ctx, p.Source())
}

// Fetch downloads the platforms' sources, and copies them into the mirror directory to, if there is one.
func (d *Driver) Fetch(ctx context.Context, platforms, stacks []string, to string) (Fetched, error) {
	plans, err := d.plansOf(platforms, plan.Selection{Stacks: stacks})
	if err != nil {
		return Fetched{}, err
	}
	fetcher, err := d.fetcher()
	if err != nil {
		return Fetched{}, err
	}
	lock, err := d.useHome(ctx)
	if err != nil {
		return Fetched{}, err
	}
	defer lock.Release()

	fetched := Fetched{Schema: result.Schema, Sources: []FetchedFile{}}
	for _, p := range plans {
		row := FetchedFile{Stack: p.Recipe.Name, Version: p.Release.Version.String()}
		var file source.File
		switch {
		case p.Unsupported != nil:
			err = fmt.Errorf("unsupported on %s: %s %s", p.Platform.Name, p.Unsupported.Why, p.Cell("").Findings[0].Remedy)
		case slices.ContainsFunc(fetched.Sources, func(f FetchedFile) bool { return f.Stack == row.Stack && f.Version == row.Version && f.Path != "" }):
			continue
		case to != "":
			file, err = fetcher.Export(ctx, p.Source(), to)
		default:
			file, err = fetcher.Fetch(ctx, p.Source())
		}
		row.Path, row.SHA256, row.Origin = file.Path, file.SHA256, file.Origin
		if err != nil {
			row.Error = err.Error()
		}
		fetched.Sources = append(fetched.Sources, row)
	}
	return fetched, ctx.Err()
}

// Failed reports whether a tarball could not be had.
func (f Fetched) Failed() bool {
	return slices.ContainsFunc(f.Sources, func(file FetchedFile) bool { return file.Error != "" })
}

// WriteText prints each failure, and then a row for each tarball.
func (f Fetched) WriteText(w io.Writer) error {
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

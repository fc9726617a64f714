package clean

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

type cleaned struct {
	Schema int    `json:"schema"`
	Items  []Item `json:"items"`
}

// Command is mpiport clean.
func Command(a *cli.App) *cobra.Command {
	var options Options
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Show disk use, and remove build trees, caches and replaced installs",
		Long:  "Show disk use, and remove build trees, caches and replaced installs.\nWhat is in use stays, and so does all that mpiport did not make.",
		Args:  cobra.NoArgs,
		RunE: a.Run(func(_ context.Context, w *workspace.Workspace, _ []string) error {
			items, err := run(w.Home, options)
			if err != nil {
				fmt.Fprintln(w.Progress, "mpiport:", err)
			}
			r := cleaned{result.Schema, items}
			return cli.Show(a, r, r.writeText, err != nil)
		}),
	}
	cmd.Flags().BoolVarP(&options.DryRun, "dry-run", "n", false, "only show")
	cmd.Flags().BoolVar(&options.KeepCache, "keep-cache", false, "keep the caches, which make the next build short")
	cmd.Flags().BoolVar(&options.All, "all", false, "remove the installs, downloads, results, stored runs and unedited work trees under MPIPORT_HOME too")
	return cmd
}

func (c cleaned) writeText(w io.Writer) error {
	megabytes := func(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
	rows := [][]string{{"KIND", "SIZE", "ACTION", "DIRECTORY"}}
	var total, freed int64
	for _, item := range c.Items {
		if total += item.Bytes; item.Action == Removed {
			freed += item.Bytes
		}
		if item.Reason != "" {
			item.Path += " (" + item.Reason + ")"
		}
		rows = append(rows, []string{string(item.Kind), megabytes(item.Bytes), string(item.Action), item.Path})
	}
	return table.Write(w, append(rows, []string{"total", megabytes(total), megabytes(freed) + " freed"}))
}

// Package version is mpiport version.
package version

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Command is mpiport version.
func Command(a *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print mpiport's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r := struct {
				Schema  int    `json:"schema"`
				Version string `json:"version"`
			}{result.Schema, runs.Version()}
			return cli.Show(a, r, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, "mpiport", r.Version)
				return err
			}, false)
		},
	}
}

package cmd

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/runs"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report DIR",
		Short: "Write a run's report.html and figures again, from its tables",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			result, err := runs.Report(c.Context(), args[0], runs.Options{Watcher: newWatcher(c)})
			if result == nil {
				return err
			}
			if err != nil {
				return failed(err)
			}
			fmt.Fprintln(c.OutOrStdout(), filepath.Join(result.Folder, rundir.ReportFile))
			return nil
		},
	}
}

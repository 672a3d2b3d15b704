package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "report DIR", Short: "Write a run's report.html and figures again, from its tables", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			folder := &rundir.Folder{Path: args[0]}
			if _, err := folder.ReadSummary(); err != nil {
				return fmt.Errorf("%s is not a run that can be reported: %w", args[0], err)
			}
			if err := report.Write(folder); err != nil {
				return failed(err)
			}
			fmt.Fprintln(c.OutOrStdout(), folder.File(rundir.ReportFile))
			return nil
		},
	}
}

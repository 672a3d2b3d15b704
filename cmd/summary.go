package cmd

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
)

func printSummary(c *cobra.Command, folder *rundir.Folder, s *rundir.Summary) error {
	for _, warning := range s.Warnings {
		fmt.Fprintln(c.ErrOrStderr(), "warning:", warning)
	}
	table := newTable(c)
	switch {
	case s.Results != nil:
		arms, notes := report.Arms(s.Results)
		printTable(table, arms)
		fmt.Fprintf(table, "\n%s\n\n", strings.Join(notes, "\n"))
	case s.Timed != nil:
		fmt.Fprintf(table, "simulated\t%g s in %.3g s, after %.2g s to build\n", s.SimulatedSeconds, s.RunSeconds, s.BuildSeconds)
	default:
		fmt.Fprintf(table, "test accuracy\t%.2f%% of %d\n", 100**s.TestAccuracy, s.TestRows)
		fmt.Fprintf(table, "training\t%d trials in %.1f s\n", s.Trials, s.TrainSeconds)
		if s.SpikesPerTrial != nil {
			fmt.Fprintf(table, "per trial\t%.0f spikes, %.0f synaptic events\n", *s.SpikesPerTrial, *s.EventsPerTrial)
		}
	}
	for _, name := range networks.Names(s.Populations) {
		fmt.Fprintf(table, "%s\t%.2f Hz\n", name, s.Populations[name].RateHz)
	}
	fmt.Fprintf(table, "run folder\t%s\n", folder.Path)
	fmt.Fprintf(table, "report\t%s\n", folder.File(rundir.ReportFile))
	return table.Flush()
}

func printTable(w io.Writer, t report.Table) {
	for _, row := range slices.Insert(t.Rows, 0, t.Header) {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
}

package cmd

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/networks"
)

// printResult prints whatever sections a summary has.
func printResult(c *cobra.Command, r *runs.Result) error {
	printWarnings(c, r.Warnings)
	table := newTable(c)
	if len(r.Contrasts) > 0 {
		contrasts, notes := report.Contrasts(r.Contrasts)
		printTable(table, contrasts)
		fmt.Fprintf(table, "\n%s\n\n", strings.Join(notes, "\n"))
	}
	if r.Results != nil {
		arms, notes := report.Arms(r.Results)
		printTable(table, arms)
		fmt.Fprintf(table, "\n%s\n\n", strings.Join(notes, "\n"))
	}
	if r.Timed != nil {
		fmt.Fprintf(table, "simulated\t%g s in %.3g s, after %.2g s to build\n", r.SimulatedSeconds, r.RunSeconds, r.BuildSeconds)
	}
	if r.Training != nil && r.TestAccuracy != nil {
		printTraining(table, r.Training)
	}
	for _, name := range networks.Names(r.Populations) {
		fmt.Fprintf(table, "%s\t%.2f Hz\n", name, r.Populations[name].RateHz)
	}
	if folder := (&rundir.Folder{Path: r.Folder}); folder.HasTable("analysis_power") {
		fmt.Fprintln(table, "animals needed\tfor each verdict: in the report, and in analysis_power.parquet")
	}
	fmt.Fprintf(table, "run folder\t%s\n", r.Folder)
	fmt.Fprintf(table, "report\t%s\n", filepath.Join(r.Folder, rundir.ReportFile))
	return flush(table)
}

func printTraining(w io.Writer, t *rundir.Training) {
	accuracy := *t.TestAccuracy
	fmt.Fprintf(w, "test accuracy\t%.2f%% of %d\n", 100*accuracy, t.TestRows)
	fmt.Fprintf(w, "training\t%d trials in %.1f s\n", t.Trials, t.TrainSeconds)
	if t.Dynamics != nil {
		printDynamics(w, t.Dynamics)
	}
	if t.SpikesPerTrial != nil {
		fmt.Fprintf(w, "per trial\t%.0f spikes, %.0f synaptic events\n", *t.SpikesPerTrial, *t.EventsPerTrial)
	}
}

func printDynamics(w io.Writer, d *analysis.Digest) {
	var layers, orders []string
	for _, name := range networks.Names(d.Layers) {
		layers = append(layers, fmt.Sprintf("%.2f", d.Layers[name]))
	}
	fmt.Fprintf(w, "suppression\t%.2f; by layer %s\n", d.Suppression, strings.Join(layers, " "))
	for _, cascade := range networks.Names(d.Tau) {
		orders = append(orders, fmt.Sprintf("%s %.1f", cascade, d.Tau[cascade]))
	}
	if len(orders) > 0 {
		fmt.Fprintf(w, "order, τ\t%s (1 is bottom-up, -1 top-down)\n", strings.Join(orders, ", "))
	}
}

func printWarnings(c *cobra.Command, warnings []string) {
	caller := clientOf(c)
	if caller != nil {
		caller.outcome.Warnings = append(caller.outcome.Warnings, warnings...)
		return
	}
	for _, warning := range warnings {
		fmt.Fprintln(c.ErrOrStderr(), "warning:", warning)
	}
}

// newTable returns a writer to stdout that aligns cells which end in a tab.
func newTable(c *cobra.Command) *tabwriter.Writer {
	return tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
}

func printTable(w io.Writer, t report.Table) {
	fmt.Fprintln(w, strings.Join(t.Header, "\t"))
	for _, row := range t.Rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
}

// flush prints a table. That its reader has gone is no failure of the run.
func flush(table *tabwriter.Writer) error {
	err := table.Flush()
	if !isBrokenPipe(err) {
		return err
	}
	return nil
}

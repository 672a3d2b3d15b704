package cmd

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/cortex"
	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
)

type compareFlags struct {
	cortex.Tables
	latencies, out string
	limit          float64
	areas          []string
}

func compareCommand() *cobra.Command {
	var f compareFlags
	c := &cobra.Command{
		Use: "compare [DIR]", Short: "Set the order in which brain areas respond beside that of a run's layers",
		Example: "  etasim compare runs/deep-1 --units units.csv --spikes spikes.parquet --stimuli stimuli.csv --out flash\n" +
			"  etasim compare runs/deep-1 --latencies latencies.csv",
		Args: cobra.MaximumNArgs(1), RunE: f.compare,
	}
	flags := c.Flags()
	flags.StringVar(&f.Units, "units", "", "a CSV or Parquet `TABLE` with unit_id and area")
	flags.StringVar(&f.Spikes, "spikes", "", "a `TABLE` with unit_id and spike_time, in seconds")
	flags.StringVar(&f.Stimuli, "stimuli", "", "a `TABLE` with start_time and stop_time, in seconds")
	flags.StringVar(&f.Stimulus, "stimulus", "flashes", "the stimulus_name to take, if that table has the column")
	flags.StringVar(&f.latencies, "latencies", "", "instead of those three, a `TABLE` with area and latency_ms for each unit")
	flags.Float64Var(&f.limit, "max-latency", 100, "leave out latencies of so many `MS` or more")
	flags.StringSliceVar(&f.areas, "areas", nil, "the areas, from the bottom (default: the mouse's visual hierarchy)")
	flags.StringVar(&f.out, "out", "", "also write a report and the mean responses to `DIR`")
	c.MarkFlagsRequiredTogether("units", "spikes", "stimuli")
	c.MarkFlagsOneRequired("units", "latencies")
	c.MarkFlagsMutuallyExclusive("units", "latencies")
	return c
}

func (f *compareFlags) measure() (*cortex.Results, error) {
	areas := cortex.MouseVisual
	if f.areas != nil {
		areas = cortex.Ranked(f.areas)
	}
	if f.latencies != "" {
		return cortex.Latencies(f.latencies, areas, f.limit)
	}
	return cortex.Spikes(f.Tables, areas)
}

func (f *compareFlags) compare(c *cobra.Command, args []string) error {
	if err := rundir.Vacant(f.out); err != nil {
		return err
	}
	found, err := f.measure()
	if err != nil {
		return err
	}
	var model *rundir.Folder
	if len(args) > 0 {
		model = &rundir.Folder{Path: args[0]}
	}
	page, err := report.Comparison(found, model)
	if err != nil {
		return err
	}
	table := newTable(c)
	for _, t := range page.Sections[0].Tables {
		printTable(table, t)
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, strings.Join(page.Sections[0].Text, "\n"))
	err = table.Flush()
	if err != nil || f.out == "" {
		return failed(err)
	}
	out := &rundir.Folder{Path: f.out}
	noteFolder(c, f.out)
	timings, orders := found.Rows()
	return failed(cmp.Or(
		os.MkdirAll(f.out, 0o777),
		rundir.WriteTable(out, "timings", timings),
		rundir.WriteTable(out, "orders", orders),
		rundir.WriteTable(out, "responses", found.Responses),
		page.Write(c.Context(), out),
	))
}

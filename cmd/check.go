package cmd

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/internal/sweep"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

func checkCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "check PRESET|FILE",
		Short: "Check an experiment, and print its network, schedule and memory",
		Long: "Check an experiment without running it. The output is the same experiment as TOML, with every\n" +
			"default and every population and projection written out, then its schedule and memory as comments.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSource,
	}
	var settings []string
	var workers int
	addSettingsFlag(c, &settings)
	addWorkersFlag(c, &workers)
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := checkWorkers(workers); err != nil {
			return err
		}
		x, err := checked(c, args[0], settings)
		if err != nil {
			return err
		}
		fmt.Fprintln(c.OutOrStdout(), x.Expanded().TOML())
		table := newTable(c)
		printSchedule(table, x.Network.Engine)
		printSize(table, x, workers)
		return failed(table.Flush())
	}
	return c
}

func checked(c *cobra.Command, source string, settings []string) (*experiment.Experiment, error) {
	d, err := loadExperiment(c, source, settings)
	if err != nil {
		return nil, err
	}
	x, err := experiment.New(d)
	if err != nil || d.Sweep == nil {
		return x, err
	}
	return x, d.CheckSweep()
}

func printSchedule(w io.Writer, e *sim.Engine) {
	fmt.Fprintf(w, "# Schedule: %d ticks of %v. Within a tick, events run in this order.\n", e.Length, e.Dt)
	handlers := slices.Clone(e.Handlers())
	slices.SortStableFunc(handlers, func(a, b *sim.Handler) int { return cmp.Compare(a.Slot, b.Slot) })
	for _, h := range handlers {
		fmt.Fprintf(w, "#   %v\t%s\t%s\n", h.Slot, strings.ReplaceAll(h.Component, "\n", " "), ticks(h.Schedule))
	}
}

func ticks(s sim.Schedule) string {
	switch s.Len() {
	case 0:
		return "when posted"
	case 1:
		return fmt.Sprint(s.First)
	case 2:
		return fmt.Sprintf("%d, %d", s.First, s.Last())
	case 3:
		return fmt.Sprintf("%d, %d, %d", s.First, s.First+s.Every, s.Last())
	}
	return fmt.Sprintf("%d, %d, ... %d", s.First, s.First+s.Every, s.Last())
}

func printSize(w io.Writer, x *experiment.Experiment, workers int) {
	fmt.Fprintln(w, "#")
	for _, line := range x.Report().Lines {
		fmt.Fprintln(w, "#", line)
	}
	d := x.Description
	peak := runner.PeakBytes(x, workers)
	if d.Sweep != nil {
		fmt.Fprintf(w, "# Sweep: %g points. The memory is that of the whole sweep on one machine.\n", d.Sweep.Size())
		peak = sweep.PeakBytes(d, workers)
	}
	megabytes := math.Ceil((runner.ProgramBytes + float64(peak)) / 1e6)
	fmt.Fprintf(w, "# Memory: about %s MB at the most, with --workers %d.\n", humanize.Commaf(megabytes), workers)
}

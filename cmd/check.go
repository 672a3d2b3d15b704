package cmd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

func checkCommand() *cobra.Command {
	var settings []string
	c := &cobra.Command{
		Use: "check PRESET|FILE", Short: "Check an experiment, and print its network, schedule and memory",
		Long: "Check an experiment without running it. The output is the same experiment as TOML, with every\n" +
			"default and every population and projection written out, then its schedule and memory as comments.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeSource,
		RunE: func(c *cobra.Command, args []string) error {
			d, err := experiment.Load(args[0], settings...)
			if err != nil {
				return err
			}
			x, err := experiment.New(d)
			if err != nil {
				return err
			}
			if d.Sweep != nil {
				if err := d.CheckSweep(); err != nil {
					return err
				}
			}
			fmt.Fprintln(c.OutOrStdout(), x.Expanded().TOML())
			table := newTable(c)
			printSchedule(table, x.Network.Engine)
			printSize(table, x)
			return failed(table.Flush())
		},
	}
	addSettingsFlag(c, &settings)
	return c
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

func printSize(w io.Writer, x *experiment.Experiment) {
	fmt.Fprintln(w, "#")
	for _, line := range x.Report().Lines {
		fmt.Fprintln(w, "#", line)
	}
	if sweep := x.Description.Sweep; sweep != nil {
		fmt.Fprintf(w, "# Sweep: %g points. The figures here are for the experiment without it.\n", sweep.Size())
	}
	fmt.Fprintf(w, "# Memory: about %s.\n", humanize.Bytes(uint64(x.Bytes())))
}

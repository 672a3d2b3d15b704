package cmd

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/internal/sweep"
)

// openCommand checks for a client that a folder holds a run which this etasim can read.
func openCommand() *cobra.Command {
	return &cobra.Command{Use: "open DIR", Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error {
		_, err := readSummary(&rundir.Folder{Path: args[0]})
		return err
	}}
}

func readSummary(folder *rundir.Folder) (*rundir.Summary, error) {
	if folder.Has(sweep.ResultsFile) {
		return nil, fmt.Errorf("%s holds a sweep, which etasim.Sweep opens", folder.Path)
	}
	summary, err := folder.ReadSummary()
	if err != nil {
		return nil, fmt.Errorf("%s is not a run that has begun: %w", folder.Path, err)
	}
	return summary, nil
}

// recordingsCommand tells a client what each recording of a run covers.
func recordingsCommand() *cobra.Command {
	return &cobra.Command{Use: "recordings DIR", Args: cobra.ExactArgs(1), RunE: func(c *cobra.Command, args []string) error {
		folder := &rundir.Folder{Path: args[0]}
		summary, err := readSummary(folder)
		if err != nil {
			return err
		}
		if summary.Status == rundir.Running || summary.Status == rundir.Stopped {
			return fmt.Errorf("the run in %s is unfinished (%s), and its recordings are in pieces until it ends", folder.Path, summary.Status)
		}
		d, err := runner.AsRun(folder, summary, warner{c: c})
		if err != nil {
			return err
		}
		seconds := 0.0
		if summary.Timed != nil {
			seconds = summary.SimulatedSeconds
		}
		covered, err := d.Coverage(seconds, folder.File(rundir.WeightsFile))
		if err != nil {
			return err
		}
		return failed(json.NewEncoder(c.OutOrStdout()).Encode(covered))
	}}
}

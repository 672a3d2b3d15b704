package cmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/internal/sweep"
	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/data"
)

// The commands here exist only for the Python package. They answer in JSON.

// dataCommand tells a client how to put its own arrays or table into an
// experiment: by a [data] table without the keys of the files that they replace.
func dataCommand() *cobra.Command {
	c := &cobra.Command{Use: "data SOURCE", Args: cobra.ExactArgs(1)}
	kind := c.Flags().String("kind", "", "the kind of the data (default: a table, of spike events if the experiment's is)")
	onlyTested := c.Flags().Bool("test", false, "all rows are for a test")
	c.RunE = func(c *cobra.Command, args []string) error {
		answer := struct {
			Kind  string `json:"kind"`
			Label string `json:"label"`
			// Keys are the other keys to keep, as TOML. Without any, the table stays as it is.
			Keys []string `json:"keys"`
		}{Kind: cmp.Or(*kind, "csv"), Label: "label"}
		// An experiment may be whole only once it has the data. Its mistakes show when it is run.
		d, err := loadExperiment(c, args[0], nil)
		if err != nil || d.Data == nil {
			return json.NewEncoder(c.OutOrStdout()).Encode(answer)
		}
		table := *d.Data
		oldKind := kinds.NameOf(reflect.ValueOf(&table.Source).Elem())
		if *kind == "" && oldKind == "spikes" {
			answer.Kind = oldKind
		}
		if answer.Kind != oldKind {
			table.Source = new(data.MNIST) // which has no keys
		}
		dropped := []string{"kind", "path", "test_path"}
		if *onlyTested {
			dropped = append(dropped, "validation", "test_share", "train_limit", "test_limit")
		}
		for key, value := range schema.Flatten(&table) {
			if key == "label" {
				answer.Label = schema.Literal(value).Plain()
			}
			if !slices.Contains(dropped, key) {
				answer.Keys = append(answer.Keys, key+" = "+value)
			}
		}
		return json.NewEncoder(c.OutOrStdout()).Encode(answer)
	}
	return c
}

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

package cmd

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

func predictCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "predict DIR DATA",
		Short: "Label new stimuli with the network of a run, and print CSV",
		Long: "Label new stimuli with the network of a run. DATA is a CSV or Parquet table, a NumPy or IDX file, an image\n" +
			"or a folder of images. The CSV has a row for each stimulus, with its label and its surprise under each class.",
		Example: "  etasim predict runs/mnist-1 digits.npy > labels.csv",
		Args:    cobra.ExactArgs(2),
	}
	var settings []string
	var workers int
	addSettingsFlag(c, &settings)
	addWorkersFlag(c, &workers)
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := checkWorkers(workers); err != nil {
			return err
		}
		predictor, err := runs.Predictor(args[0], runs.Options{Watcher: warner{c: c}}, settings...)
		if err != nil {
			return err
		}
		stimuli, err := predictor.Read(args[1])
		if err != nil {
			return err
		}
		pool := tensor.NewPool(workers)
		defer pool.Close()
		prediction, err := predictor.Predict(c.Context(), stimuli.Array, pool)
		if err != nil {
			return err
		}
		printWarnings(c, prediction.Warnings)
		return failed(printPrediction(c.OutOrStdout(), stimuli, prediction))
	}
	return c
}

// warner is a watcher that prints notes as warnings, and no progress.
type warner struct {
	runner.Unwatched
	c *cobra.Command
}

func (w warner) Note(text string) { printWarnings(w.c, []string{text}) }

func printPrediction(w io.Writer, stimuli *data.Unlabelled, p *experiment.Prediction) error {
	table := csv.NewWriter(w)
	cells := []string{"row", "label", "class"}
	if stimuli.Names != nil {
		cells = append(cells, stimuli.NameColumn)
	}
	for _, class := range p.Classes {
		cells = append(cells, "surprise."+class)
	}
	_ = table.Write(cells) // the writer keeps its first error
	for row, class := range p.Chosen {
		cells = append(cells[:0], strconv.Itoa(row), rundir.CSVText(p.Classes[class]), strconv.Itoa(class))
		if stimuli.Names != nil {
			cells = append(cells, rundir.CSVText(stimuli.Names[row]))
		}
		for _, surprise := range p.Surprise.Row(row) {
			cells = append(cells, strconv.FormatFloat(float64(surprise), 'g', -1, 32))
		}
		_ = table.Write(cells)
	}
	table.Flush()
	return table.Error()
}

package cmd

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

func runCommand() *cobra.Command {
	return newRunCommand(&cobra.Command{
		Use: "run [PRESET|FILE]", Short: "Run an experiment; by default, the preset mnist",
		Example: "  etasim run deep --set seed=2 --set 'network.layers=[200, 200, 200]'",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeSource,
	}, func(args, settings []string) (*experiment.Description, error) {
		return experiment.Load(append(args, "mnist")[0], settings...)
	})
}

func testCommand() *cobra.Command {
	return newRunCommand(&cobra.Command{
		Use: "test DIR", Short: "Test the weights of an earlier run, without training, into a new run folder",
		Args: cobra.ExactArgs(1),
	}, func(args, settings []string) (*experiment.Description, error) {
		d, err := experiment.Load(filepath.Join(args[0], rundir.ExperimentFile))
		if err != nil {
			return nil, err
		}
		return experiment.Retest(d, filepath.Join(args[0], rundir.WeightsFile), settings...)
	})
}

// newRunCommand completes a command that starts a new run.
func newRunCommand(c *cobra.Command, load func(args, settings []string) (*experiment.Description, error)) *cobra.Command {
	f := addRunFlags(c).withMetrics(c)
	out := c.Flags().String("out", "", "write the run to `DIR` (default: a new folder under runs)")
	c.RunE = func(c *cobra.Command, args []string) error {
		return f.carry(c, func(options runner.Options) (*runner.Run, error) {
			d, err := load(args, f.settings)
			if err != nil {
				return nil, err
			}
			if d.Sweep != nil {
				return nil, errors.New("the experiment has a [sweep], which `etasim sweep` runs")
			}
			x, err := experiment.New(d)
			if err != nil {
				return nil, err
			}
			return runner.New(x, *out, options)
		})
	}
	return c
}

func resumeCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "resume DIR", Short: "Continue a run from its last checkpoint, or extend a finished one",
		Example: "  etasim resume runs/mnist-1 --set train.epochs=20", Args: cobra.ExactArgs(1),
	}
	f := addRunFlags(c).withMetrics(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		return f.carry(c, func(options runner.Options) (*runner.Run, error) { return runner.Resume(args[0], f.settings, options) })
	}
	return c
}

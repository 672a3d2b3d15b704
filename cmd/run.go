package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/runs"
)

func runCommand() *cobra.Command {
	c := &cobra.Command{
		Use:               "run [PRESET|FILE]",
		Short:             "Run an experiment; by default, the preset mnist",
		Example:           "  etasim run deep --set seed=2 --set 'network.layers=[200, 200, 200]'",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSource,
	}
	out := addOutFlag(c)
	return withRun(c, func(ctx context.Context, args []string, f *runFlags) (*runs.Result, error) {
		source := "mnist"
		if len(args) > 0 {
			source = args[0]
		}
		d, err := loadExperiment(c, source, f.settings)
		if err != nil {
			return nil, err
		}
		return runs.Start(ctx, d, *out, f.Options)
	})
}

func resumeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "resume DIR",
		Short:   "Continue a run from its last checkpoint, or extend or repair a finished one",
		Example: "  etasim resume runs/mnist-1 --set train.epochs=20",
		Args:    cobra.ExactArgs(1),
	}
	return withRun(c, func(ctx context.Context, args []string, f *runFlags) (*runs.Result, error) {
		return runs.Resume(ctx, args[0], f.Options, f.settings...)
	})
}

func testCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "test DIR",
		Short: "Test the weights of an earlier run, without training, into a new run folder",
		Args:  cobra.ExactArgs(1),
	}
	out := addOutFlag(c)
	return withRun(c, func(ctx context.Context, args []string, f *runFlags) (*runs.Result, error) {
		return runs.Test(ctx, args[0], *out, f.Options, f.settings...)
	})
}

func addOutFlag(c *cobra.Command) *string {
	return c.Flags().String("out", "", "write the run to `DIR` (default: a new folder under runs)")
}

// withRun completes a command that carries out one run.
func withRun(c *cobra.Command, run func(ctx context.Context, args []string, f *runFlags) (*runs.Result, error)) *cobra.Command {
	f := addRunFlags(c)
	f.addMetricsFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		ctx, release := f.untilStopped(c)
		defer release()
		watcher := newWatcher(c)
		f.Watcher = watcher
		result, err := run(ctx, args, f)
		watcher.clear()
		return conclude(c, result, err)
	}
	return c
}

// conclude prints a run's results, if it has any, and gives its error an exit status.
func conclude(c *cobra.Command, result *runs.Result, err error) error {
	if result == nil {
		return err
	}
	noteFolder(c, result.Folder)
	switch {
	case errors.Is(err, runs.ErrStopped):
		return exit{fmt.Errorf("%w; `etasim resume` continues %s", err, result.Folder), exitStopped}
	case err == nil || result.Results != nil:
		return failed(errors.Join(err, printResult(c, result)))
	}
	return failed(err)
}

package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/stepper"
	"github.com/etasim/etasim/cmd/runs"
)

func stepCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "step PRESET|FILE",
		Short: "Let another program step a network, over standard input and output",
		Long: "Put a network with a duration into a closed loop. Each line of standard input is a request in JSON, to set\n" +
			"inputs and advance, to save, to restore or to finish. Each gets a line on standard output.",
		Example: `  echo '{"set": {"cue": 40}, "advance": "100ms"}' | etasim step task.toml` + "\n" +
			"  etasim step --resume runs/task-1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSource,
	}
	out := addOutFlag(c)
	f := addRunFlags(c)
	resume := c.Flags().Bool("resume", false, "go on with the run in the given folder, stopped or finished")
	binary := c.Flags().Bool("binary", false, "send the outputs as float32 after the line, and not in it")
	c.MarkFlagsMutuallyExclusive("resume", "out")
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		ctx, release := f.untilStopped(c)
		defer release()
		server := stepper.New(c.InOrStdin(), c.OutOrStdout(), c.ErrOrStderr())
		server.Binary = *binary
		server.Lockstep = clientOf(c) != nil
		f.Watcher = server

		var result *runs.Result
		var err error
		if *resume {
			result, err = runs.ResumeStepping(ctx, args[0], f.Options, server.Drive, f.settings...)
		} else {
			d, refusal := loadExperiment(c, args[0], f.settings)
			if refusal != nil {
				return refusal
			}
			result, err = runs.Step(ctx, d, *out, f.Options, server.Drive)
		}
		if result == nil {
			return err
		}
		noteFolder(c, result.Folder)
		printWarnings(c, result.Warnings)
		if errors.Is(err, runs.ErrStopped) {
			return exit{fmt.Errorf("%w; `etasim step --resume` continues %s", err, result.Folder), exitStopped}
		}
		return failed(err)
	}
	return c
}

package cmd

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/internal/sweep"
)

type sweepFlags struct {
	*runFlags
	out   string
	slurm bool
	// Slurm's jobs use these two, on a sweep's folder.
	task   int
	gather bool
}

func sweepCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "sweep FILE",
		Short: "Run every point of an experiment's [sweep], here or on Slurm",
		Long:  "Run every point of an experiment's [sweep], and gather the results. Run it again to resume what has not finished.",
		Args:  cobra.ExactArgs(1),
	}
	f := sweepFlags{runFlags: addRunFlags(c)}
	c.Flags().StringVar(&f.out, "out", "", "keep the sweep in `DIR` (default: runs/NAME-sweep)")
	c.Flags().BoolVar(&f.slurm, "slurm", false, "submit the points as a job array")
	c.Flags().IntVar(&f.task, "task", -1, "run the points of one task of the job array")
	c.Flags().BoolVar(&f.gather, "gather", false, "only gather the results")
	c.MarkFlagsMutuallyExclusive("slurm", "workers")
	c.MarkFlagsMutuallyExclusive("slurm", "max-time")
	c.Flag("task").Hidden = true
	c.Flag("gather").Hidden = true
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		switch {
		case f.gather:
			return gatherFolder(c, args[0])
		case f.task >= 0:
			return f.runTask(c, args[0])
		}
		return f.sweep(c, args[0])
	}
	return c
}

func (f *sweepFlags) options(watcher runner.Watcher) runner.Options {
	return runner.Options{Workers: f.Workers, CheckpointEvery: f.CheckpointEvery, Watcher: watcher}
}

func (f *sweepFlags) sweep(c *cobra.Command, source string) error {
	d, err := loadExperiment(c, source, f.settings)
	if err != nil {
		return err
	}
	s, err := sweep.Plan(d, f.out)
	if err != nil {
		return err
	}
	noteFolder(c, s.Dir)
	left := len(s.Unfinished())
	fmt.Fprintf(c.ErrOrStderr(), "writing to %s: %d of %d points to run\n", s.Dir, left, s.Len())
	if s.Repeats > 0 {
		fmt.Fprintf(c.ErrOrStderr(), "%d more points repeat one of these, and are left out\n", s.Repeats)
	}
	if f.slurm && left > 0 {
		return failed(s.Submit(c.Context(), c.OutOrStdout(), c.ErrOrStderr(), "--checkpoint-every", f.CheckpointEvery.String()))
	}
	ctx, release := f.untilStopped(c)
	defer release()
	s.Run(ctx, f.options(runner.Unwatched{}), func(number int, err error) {
		left--
		outcome := "done"
		if err != nil {
			outcome = err.Error()
		}
		fmt.Fprintf(c.ErrOrStderr(), "point %d: %s (%d left)\n", number, outcome, left)
	})
	return printSweep(c, s)
}

func (f *sweepFlags) runTask(c *cobra.Command, dir string) error {
	ctx, release := f.untilStopped(c)
	defer release()
	err := sweep.RunTask(ctx, dir, f.task, f.options(newWatcher(c)))
	if errors.Is(err, runner.ErrStopped) {
		return exit{err, exitStopped}
	}
	return failed(err)
}

func gatherFolder(c *cobra.Command, dir string) error {
	s, err := sweep.Open(dir)
	if err != nil {
		return err
	}
	return printSweep(c, s)
}

func printSweep(c *cobra.Command, s *sweep.Sweep) error {
	results, err := s.Gather()
	if err != nil {
		return failed(err)
	}
	if results.Warned > 0 {
		printWarnings(c, []string{fmt.Sprintf("%d of %d points have warnings, which %s lists", results.Warned, s.Len(), sweep.ResultsFile)})
	}
	table := newTable(c)
	printTable(table, results.Means)
	fmt.Fprintf(table, "\nresults\t%s\n", filepath.Join(s.Dir, sweep.ResultsFile))
	fmt.Fprintf(table, "report\t%s\n", filepath.Join(s.Dir, rundir.ReportFile))
	if err := flush(table); err != nil {
		return failed(err)
	}
	switch {
	case results.Unfinished > 0:
		return exit{fmt.Errorf("%d points are not finished; the same command continues them", results.Unfinished), exitStopped}
	case results.Failed > 0:
		return failed(fmt.Errorf("%d of %d points failed; %s says why", results.Failed, s.Len(), sweep.ResultsFile))
	}
	return nil
}

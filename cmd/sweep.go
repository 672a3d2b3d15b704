package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/internal/sweep"
	"github.com/etasim/etasim/networks/experiment"
)

type sweepFlags struct {
	*runFlags
	out   string
	slurm bool
	point int
}

func sweepCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "sweep FILE", Short: "Run every point of an experiment's [sweep], here or on Slurm",
		Long: "Run every point of an experiment's [sweep], and gather the results. Run it again to resume what has not finished.",
		Args: cobra.ExactArgs(1),
	}
	f := sweepFlags{runFlags: addRunFlags(c)}
	c.Flags().StringVar(&f.out, "out", "", "keep the sweep in `DIR` (default: runs/NAME-sweep)")
	c.Flags().BoolVar(&f.slurm, "slurm", false, "submit the points as a job array")
	c.Flags().IntVar(&f.point, "point", -1, "run one point of the sweep in the given folder, as a Slurm task does")
	c.MarkFlagsMutuallyExclusive("slurm", "workers")
	c.MarkFlagsMutuallyExclusive("slurm", "max-time")
	c.Flag("point").Hidden = true
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		if f.point >= 0 {
			return f.task(c, args[0])
		}
		return f.sweep(c, args[0])
	}
	return c
}

func (f *sweepFlags) sweep(c *cobra.Command, source string) error {
	d, err := experiment.Load(source, f.settings...)
	if err != nil {
		return err
	}
	s, err := sweep.Plan(d, f.out)
	if err != nil {
		return err
	}
	left := len(s.Unfinished())
	fmt.Fprintf(c.ErrOrStderr(), "writing to %s: %d of %d points to run\n", s.Dir, left, s.Len())
	if f.slurm && left > 0 {
		return failed(s.Submit(c.Context(), c.OutOrStdout(), "--checkpoint-every", f.checkpointEvery.String()))
	}
	ctx, stop := f.stopContext(c.Context())
	defer stop()
	s.Run(ctx, runner.Options{Workers: f.workers, CheckpointEvery: f.checkpointEvery}, func(number int, err error) {
		left--
		fmt.Fprintf(c.ErrOrStderr(), "point %d: %v (%d left)\n", number, cmp.Or(err, errors.New("done")), left)
	})
	return printSweep(c, s)
}

func printSweep(c *cobra.Command, s *sweep.Sweep) error {
	page, counts, err := s.Gather()
	if err != nil {
		return failed(err)
	}
	table := newTable(c)
	printTable(table, page.Sections[0].Tables[0])
	fmt.Fprintf(table, "\nresults\t%s\nreport\t%s\n", filepath.Join(s.Dir, sweep.ResultsFile), filepath.Join(s.Dir, rundir.ReportFile))
	switch open := s.Len() - counts[rundir.Done] - counts[rundir.Failed]; {
	case table.Flush() != nil:
		return failed(errors.New("cannot print the results"))
	case open > 0:
		return exit{fmt.Errorf("%d points are not finished; the same command continues them", open), exitStopped}
	case counts[rundir.Failed] > 0:
		return failed(fmt.Errorf("%d of %d points failed; %s says why", counts[rundir.Failed], s.Len(), sweep.ResultsFile))
	}
	return nil
}

// task runs one point. Whichever task ends last gathers the results.
func (f *sweepFlags) task(c *cobra.Command, dir string) error {
	ctx, stop := f.stopContext(c.Context())
	defer stop()
	s, err := sweep.Open(dir)
	if err != nil {
		return err
	}
	err = s.RunPoint(ctx, f.point, runner.Options{Workers: f.workers, CheckpointEvery: f.checkpointEvery, Watcher: newWatcher(c.ErrOrStderr())})
	if errors.Is(err, runner.ErrStopped) {
		return exit{err, exitStopped}
	}
	if s.Settled() {
		_, _, failure := s.Gather()
		err = errors.Join(err, failure)
	}
	return failed(err)
}

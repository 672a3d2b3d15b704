// Package runs does for a Go program what the command line does for a person:
// it carries out an experiment, and leaves a run folder with checkpoints,
// tables, verdicts and a report. It prints nothing, and catches no signal.
//
// Each function returns a nil result if it refuses its input, and then it has
// changed no run. Otherwise the result says how the run has ended, and the error
// is nil, [ErrStopped], or the reason for a failure. To stop a run, end its
// context.
package runs

import (
	"context"
	"errors"
	"fmt"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

// ErrStopped ends a run that [Resume] can continue.
var ErrStopped = runner.ErrStopped

// Summary is the content of summary.json, which docs/run-folder.md describes.
// An embedded section that does not apply to a run is nil.
type Summary = rundir.Summary

// Result is a run that has ended.
type Result struct {
	// Folder is the path of the run folder.
	Folder string
	*Summary
}

// Start runs an experiment into a folder. Without one, it takes a new folder
// under runs.
func Start(ctx context.Context, d *experiment.Description, folder string, o Options) (*Result, error) {
	if d.Sweep != nil {
		return nil, errors.New("the experiment has a [sweep], which `etasim sweep` runs")
	}
	x, err := experiment.New(d)
	if err != nil {
		return nil, err
	}
	return o.execute(ctx, func(options runner.Options) (*runner.Run, error) {
		return runner.New(x, folder, options)
	})
}

// Resume continues a run from its last checkpoint. Settings of the form
// KEY=VALUE may lengthen it. Of a run that is done, it rebuilds the files that
// are missing or damaged.
func Resume(ctx context.Context, folder string, o Options, settings ...string) (*Result, error) {
	return o.execute(ctx, func(options runner.Options) (*runner.Run, error) {
		return runner.Resume(folder, settings, options)
	})
}

// Test scores the latest weights of the run in one folder, without training,
// into another. Settings of the form KEY=VALUE may change the data.
func Test(ctx context.Context, trained, folder string, o Options, settings ...string) (*Result, error) {
	source := &rundir.Folder{Path: trained}
	summary, d, err := readRun(source, o)
	if err != nil {
		return nil, err
	}
	if !source.Has(rundir.WeightsFile) {
		return nil, fmt.Errorf("%s has no weights yet; `etasim resume` continues or repairs the run", trained)
	}
	// As for resuming, an edit of experiment.toml can say where the data has moved.
	edited, err := source.LoadExperiment()
	if err == nil && edited.Continues(d) == nil {
		d = edited
	}
	d, err = experiment.Retest(d, source.File(rundir.WeightsFile), settings...)
	if err != nil {
		return nil, err
	}
	x, err := experiment.New(d)
	if err != nil {
		return nil, err
	}
	return o.execute(ctx, func(options runner.Options) (*runner.Run, error) {
		run, err := runner.New(x, folder, options)
		if err == nil && summary.Status != rundir.Done {
			run.Warn(fmt.Sprintf("the run in %s is unfinished (%s), so these are the weights of its last checkpoint", trained, summary.Status))
		}
		return run, err
	})
}

// Report writes a run's report.html and figures again, from its tables.
func Report(ctx context.Context, folder string, o Options) (*Result, error) {
	source := &rundir.Folder{Path: folder}
	summary, d, err := readRun(source, o)
	if err != nil {
		return nil, err
	}
	return &Result{Folder: folder, Summary: summary}, report.Write(ctx, source, summary, d)
}

// readRun returns a run's summary, and the experiment that it was made with.
func readRun(folder *rundir.Folder, o Options) (*Summary, *experiment.Description, error) {
	summary, err := folder.ReadSummary()
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a run that has begun: %w", folder.Path, err)
	}
	d, err := runner.AsRun(folder, summary, o.withDefaults().Watcher)
	return summary, d, err
}

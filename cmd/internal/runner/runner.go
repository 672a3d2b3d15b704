// Package runner carries out an experiment, and fills its run folder.
//
// A run is a list of tasks. Without arms there is one. With arms there is a
// trunk for each seed, and then a task for each seed and condition.
package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// ErrStopped ends a run that can be resumed.
var ErrStopped = errors.New("stopped early")

// Watcher is told how a run is going, by one goroutine at a time.
type Watcher interface {
	// Progress is called after every step.
	Progress(phase experiment.Phase, done, total int64)
	// Note is called with anything else worth a line.
	Note(text string)
}

// Options are the choices that do not affect a run's results.
type Options struct {
	Workers         int
	CheckpointEvery time.Duration
	Watcher         Watcher
}

// Version returns the version of the running binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/etasim/etasim" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// Run is an experiment that is ready to be carried out.
type Run struct {
	Options
	Folder *rundir.Folder
	// Metrics may be set before Carry.
	Metrics *metrics.Run

	plan  *experiment.Experiment
	pool  *tensor.Pool
	saved checkpoint
	tasks []*task
	// principal is the task whose weights the folder holds: the whole, or the
	// first seed in the reference arm, or else in the first arm.
	principal *task
	log       *progressLog
	analysing time.Duration

	// Tasks hold pause for reading while they change anything that a checkpoint saves.
	pause  sync.RWMutex
	meter  progressMeter
	broken bool // set, under meter's lock, once a task is in no state to be saved
}

// New starts an experiment, and only then claims a folder for it: the given
// one, or else a fresh one. Close the run after use.
func New(x *experiment.Experiment, out string, o Options) (*Run, error) {
	if err := rundir.Vacant(out); err != nil {
		return nil, err
	}
	r, err := start(x, o, checkpoint{Experiment: x.Description.TOML(), Kernel: tensor.Kernel()})
	if err != nil {
		return nil, err
	}
	if r.Folder, err = rundir.Create(out, x.Description.Name, r.saved.Experiment); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func start(x *experiment.Experiment, o Options, saved checkpoint) (*Run, error) {
	r, began := &Run{Options: o, plan: x, saved: saved}, time.Now()
	if x.Conditions != nil {
		o.Workers = 1 // each task has a pool of its own
	}
	r.pool = tensor.NewPool(o.Workers)
	err := x.Start(r.pool)
	if err == nil {
		err = r.checkData()
	}
	if err == nil {
		err = r.planTasks()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.saved.BuildSeconds = time.Since(began).Seconds()
	return r, nil
}

// Name returns the experiment's name.
func (r *Run) Name() string { return r.plan.Description.Name }

// Close releases the workers and the folder.
func (r *Run) Close() {
	r.pool.Close()
	if r.Folder != nil {
		r.Folder.Close()
	}
}

// Carry runs to the end, or until the context is done. It then returns
// [ErrStopped], with the run saved.
func (r *Run) Carry(ctx context.Context) (*rundir.Summary, error) {
	err := r.carry(ctx)
	var summary *rundir.Summary
	switch {
	case err == nil:
		summary = r.summary(rundir.Done)
	case errors.Is(err, ErrStopped):
		summary = r.summary(rundir.Stopped)
	default:
		summary = r.summary(rundir.Failed)
		summary.Error = err.Error()
	}
	failure := r.Folder.WriteSummary(summary)
	if failure == nil && summary.Status != rundir.Stopped { // a scheduler that stops a run does not wait
		failure = report.Write(r.Folder)
	}
	if failure != nil && summary.Status != rundir.Failed {
		err = failure
	}
	return summary, err
}

func (r *Run) carry(ctx context.Context) (err error) {
	if r.log, err = openProgressLog(r.Folder, r.plan, r.saved.ProgressBytes); err != nil {
		return err
	}
	defer r.log.file.Close()
	if err := r.checkpoint(); err != nil {
		return err
	}
	if err := r.runTasks(ctx); err != nil {
		return errors.Join(err, r.eachTable((*rundir.Recording).Finish))
	}
	if err := r.checkpoint(); err != nil {
		return err
	}
	for _, t := range r.tasks {
		if !t.Finished {
			return errors.Join(r.principal.writeWeights(), ErrStopped)
		}
	}
	return r.conclude()
}

// runTasks returns nil both when all are finished and when they were stopped.
func (r *Run) runTasks(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	ctx, allDone := context.WithCancel(ctx)
	defer allDone()
	group.Go(func() error { return r.checkpointUntil(ctx) })
	queue := make(chan *task, len(r.tasks))
	for _, t := range r.tasks {
		if !t.Finished {
			queue <- t
		}
	}
	close(queue)
	var working sync.WaitGroup
	threads := min(r.Workers, len(queue))
	for thread := range threads {
		working.Add(1)
		group.Go(func() error {
			defer working.Done()
			return r.work(ctx, queue, (r.Workers+thread)/threads)
		})
	}
	working.Wait()
	allDone()
	return group.Wait()
}

func (r *Run) work(ctx context.Context, queue <-chan *task, workers int) error {
	pool := r.pool
	if r.plan.Conditions != nil {
		pool = tensor.NewPool(workers)
		defer pool.Close()
	}
	for t := range queue {
		if err := t.run(ctx, pool); err != nil && t.id != "" {
			return fmt.Errorf("%s: %w", t.id, err)
		} else if err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

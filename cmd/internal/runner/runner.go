// Package runner carries out an experiment, and fills its run folder.
//
// A run is a list of parts. Without arms there is one: the whole. With arms
// there is a trunk for each seed, and then a part for each seed and condition.
//
// The checkpoint is the record of a run. Resuming makes the folder's other files
// agree with it.
package runner

import (
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// Watcher is told how a run is going, by one goroutine at a time.
type Watcher interface {
	// Progress is called after every step. Validation and probes repeat the
	// counts of training. The analysis and the report are not counted, and call
	// it once, with a total of zero.
	Progress(phase experiment.Phase, done, total int64)
	// Note is called with anything else worth a line.
	Note(text string)
}

// Unwatched is a [Watcher] that shows nothing.
type Unwatched struct{}

// Progress does nothing.
func (Unwatched) Progress(experiment.Phase, int64, int64) {}

// Note does nothing.
func (Unwatched) Note(string) {}

// Options are the choices that do not affect a run's results.
type Options struct {
	Workers         int
	CheckpointEvery time.Duration
	Watcher         Watcher
	// Driver is set for a run that another program steps.
	Driver Driver
}

// Version returns the version of the running binary.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/etasim/etasim" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// Run is an experiment that is ready to be executed.
type Run struct {
	Options
	Folder *rundir.Folder
	// Metrics may be set before Execute.
	Metrics *metrics.Run

	experiment *experiment.Experiment
	peakBytes  int64
	// pools has one for each part that can run beside the others.
	pools  []*tensor.Pool
	layout layout
	parts  []*part
	// principal is the part whose weights the folder holds at the end.
	principal *part
	// saved is the run's own share of a checkpoint, without that of the parts.
	saved checkpoint
	// checkpointed is the experiment that the folder's checkpoint has, or "" if there is none.
	checkpointed string
	// done is the summary of a run that was done already, and has not been extended.
	done *rundir.Summary

	log      *progressLog
	meter    progressMeter
	findings findings

	// A part holds pause for reading while it changes anything that a checkpoint saves.
	pause sync.RWMutex
	// checkpointing is held from the capture of a checkpoint until it is written.
	checkpointing sync.Mutex
	// unsavable is set once an error has left a part in the middle of a step.
	unsavable atomic.Bool
}

// New starts an experiment, and only then claims a folder for it: the given
// one, or else a fresh one. Close the run after use.
func New(x *experiment.Experiment, out string, o Options) (*Run, error) {
	if err := rundir.Vacant(out); err != nil {
		return nil, err
	}
	r, err := start(x, o, checkpoint{Experiment: x.Description.TOML()})
	if err != nil {
		return nil, err
	}
	r.Folder, err = rundir.Create(out, x.Description.Name, r.saved.Experiment)
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// start builds a run that continues from a checkpoint. It touches no file of the run.
func start(x *experiment.Experiment, o Options, saved checkpoint) (*Run, error) {
	if err := takeLoop(x, o.Driver); err != nil {
		return nil, err
	}
	r := &Run{Options: o, experiment: x, saved: saved, peakBytes: PeakBytes(x, o.Workers)}
	r.saved.Tasks = nil
	r.addParts(saved.Tasks)
	r.layout = layoutOf(r)
	for _, workers := range Share(o.Workers, max(1, r.unfinished())) {
		r.pools = append(r.pools, tensor.NewPool(workers))
	}
	if err := r.build(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) build() error {
	began := time.Now()
	if err := r.experiment.Start(r.pools[0]); err != nil {
		return err
	}
	r.checkMemory()
	if err := r.checkData(); err != nil {
		return err
	}
	if err := r.layout.prepare(); err != nil {
		return err
	}
	r.log = newProgressLog(r, r.saved.Progress)
	r.checkKernel()
	for _, warning := range r.experiment.Report().Warnings {
		r.Warn("the run " + warning)
	}
	r.saved.BuildSeconds = time.Since(began).Seconds()
	return nil
}

// unfinished counts the parts that have a step left.
func (r *Run) unfinished() (count int) {
	for _, p := range r.parts {
		if !p.Finished {
			count++
		}
	}
	return count
}

func (r *Run) finished() bool { return r.unfinished() == 0 }

// Name returns the experiment's name.
func (r *Run) Name() string { return r.experiment.Description.Name }

// Warn adds a warning to the summary. Call it before Execute.
func (r *Run) Warn(warning string) { r.saved.Warnings = addOnce(r.saved.Warnings, warning) }

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Close releases the workers and the folder.
func (r *Run) Close() {
	for _, pool := range r.pools {
		pool.Close()
	}
	if r.Folder != nil {
		r.Folder.Close()
	}
}

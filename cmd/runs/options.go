package runs

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/etasim/etasim/cmd/internal/runner"
)

// DefaultCheckpointEvery is the wall time between checkpoints.
const DefaultCheckpointEvery = 5 * time.Minute

// Watcher is told how a run is going, by one goroutine at a time. Its method
// Progress(phase, done, total) is called after every step, and Note(text) with
// anything else that is worth a line.
type Watcher = runner.Watcher

// Options are the choices that do not affect a run's results. The zero value
// has the defaults.
type Options struct {
	// Workers is the number of threads. Default: one for each CPU.
	Workers int
	// CheckpointEvery is the wall time between checkpoints.
	CheckpointEvery time.Duration
	// Watcher may be nil.
	Watcher Watcher
	// MetricsAddress is a HOST:PORT at which to serve Prometheus metrics. A bare
	// port means loopback.
	MetricsAddress string
	// MetricsFile is a FILE.prom to write them to, for node_exporter.
	MetricsFile string
}

func (o Options) withDefaults() runner.Options {
	options := runner.Options{
		Workers:         cmp.Or(o.Workers, runtime.GOMAXPROCS(0)),
		CheckpointEvery: cmp.Or(o.CheckpointEvery, DefaultCheckpointEvery),
		Watcher:         o.Watcher,
	}
	if options.Watcher == nil {
		options.Watcher = runner.Unwatched{}
	}
	return options
}

// execute carries out the run that prepare returns. Whatever is wrong with the
// options is found before that touches a folder.
func (o Options) execute(ctx context.Context, prepare func(runner.Options) (*runner.Run, error)) (*Result, error) {
	if o.Workers < 0 || o.CheckpointEvery < 0 {
		return nil, errors.New("the workers and the time between checkpoints cannot be negative")
	}
	exporter, err := newExporter(o.MetricsAddress, o.MetricsFile)
	if err != nil {
		return nil, err
	}
	defer exporter.close()

	run, err := prepare(o.withDefaults())
	if err != nil {
		return nil, err
	}
	defer run.Close()
	run.Note("writing to " + run.Folder.Path)
	exporter.publish(run)
	summary, err := run.Execute(ctx)
	return &Result{Folder: run.Folder.Path, Summary: summary}, err
}

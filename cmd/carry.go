package cmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	maxWorkers       = 1024
	metricsFileEvery = 15 * time.Second
)

// runFlags are those of every command that carries out a run.
type runFlags struct {
	settings                 []string
	workers                  int
	checkpointEvery, maxTime time.Duration
	metrics, metricsFile     string
}

func addRunFlags(c *cobra.Command) *runFlags {
	f, flags := new(runFlags), c.Flags()
	settingsFlag(c, &f.settings)
	flags.IntVar(&f.workers, "workers", runtime.GOMAXPROCS(0), "use `N` threads; results do not depend on it")
	flags.DurationVar(&f.checkpointEvery, "checkpoint-every", 5*time.Minute, "wall `TIME` between checkpoints")
	flags.DurationVar(&f.maxTime, "max-time", 0, "checkpoint and exit with 75 after this wall `TIME`, such as 11h30m")
	return f
}

// withMetrics adds the flags of a command that carries out just one run.
func (f *runFlags) withMetrics(c *cobra.Command) *runFlags {
	c.Flags().StringVar(&f.metrics, "metrics", "", "serve Prometheus metrics at `HOST:PORT`; a bare port means loopback")
	c.Flags().StringVar(&f.metricsFile, "metrics-file", "", "write Prometheus metrics to `FILE`.prom every 15 s, for node_exporter")
	return f
}

func settingsFlag(c *cobra.Command, settings *[]string) {
	c.Flags().StringArrayVar(settings, "set", nil, "override `KEY=VALUE`, where the value is TOML or a bare word")
}

func (f *runFlags) check() error {
	switch {
	case f.workers < 1 || f.workers > maxWorkers:
		return fmt.Errorf("--workers is %d (want 1 to %d)", f.workers, maxWorkers)
	case f.checkpointEvery <= 0 || f.maxTime < 0:
		return errors.New("--checkpoint-every and --max-time must be positive")
	case f.metricsFile != "" && filepath.Ext(f.metricsFile) != ".prom":
		return fmt.Errorf("--metrics-file is %q, but node_exporter reads only names that end in .prom", f.metricsFile)
	case f.metricsFile != "":
		return metrics.New("", nil).WriteFile(f.metricsFile)
	}
	return nil
}

// stopContext ends at the time limit or the first signal. A second signal kills.
func (f *runFlags) stopContext(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, stopSignals...)
	context.AfterFunc(ctx, stop)
	if f.maxTime > 0 {
		limited, cancel := context.WithTimeout(ctx, f.maxTime)
		return limited, func() { cancel(); stop() }
	}
	return ctx, stop
}

func (f *runFlags) carry(c *cobra.Command, prepare func(runner.Options) (*runner.Run, error)) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	var listener net.Listener
	if f.metrics != "" {
		if listener, err = metrics.Listen(f.metrics); err != nil {
			return err
		}
		defer listener.Close()
	}
	ctx, stop := f.stopContext(c.Context())
	defer stop()
	watcher := newWatcher(c.ErrOrStderr())
	run, err := prepare(runner.Options{Workers: f.workers, CheckpointEvery: f.checkpointEvery, Watcher: watcher})
	if err != nil {
		return err
	}
	defer run.Close()
	watcher.Note("writing to " + run.Folder.Path)
	defer f.export(run, listener, watcher)()
	summary, err := run.Carry(ctx)
	if watcher.close(); errors.Is(err, runner.ErrStopped) {
		return exit{fmt.Errorf("%w; `etasim resume` continues %s", err, run.Folder.Path), exitStopped}
	} else if err != nil {
		return failed(err)
	}
	return failed(printSummary(c, run.Folder, summary))
}

// export publishes the run's metrics, if asked to, until stop is called.
func (f *runFlags) export(run *runner.Run, listener net.Listener, watcher *watcher) (stop func()) {
	if listener == nil && f.metricsFile == "" {
		return func() {}
	}
	folder, _ := filepath.Abs(run.Folder.Path) // for its last name, which "." lacks
	run.Metrics = metrics.New(filepath.Base(folder), map[string]string{"name": run.Name(), "version": runner.Version(), "kernel": tensor.Kernel()})
	stopServer, done, written := func() {}, make(chan struct{}), make(chan struct{})
	if listener != nil {
		watcher.Note(fmt.Sprintf("metrics at http://%s/metrics", listener.Addr()))
		stopServer = run.Metrics.Serve(listener)
	}
	go func() {
		defer close(written)
		for wait, last := time.Second, false; f.metricsFile != "" && !last; wait = metricsFileEvery {
			select {
			case <-done:
				last = true
			case <-time.After(wait):
			}
			if err := run.Metrics.WriteFile(f.metricsFile); err != nil {
				run.Note(err.Error()) // a run is worth more than its display
			}
		}
	}()
	return func() {
		close(done)
		<-written
		stopServer()
	}
}

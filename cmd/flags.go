package cmd

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/runs"
)

const maxWorkers = 1024

// runFlags are those of every command that carries out runs.
type runFlags struct {
	runs.Options
	settings []string
	maxTime  time.Duration
}

func addRunFlags(c *cobra.Command) *runFlags {
	f := new(runFlags)
	addSettingsFlag(c, &f.settings)
	addWorkersFlag(c, &f.Workers)
	c.Flags().DurationVar(&f.CheckpointEvery, "checkpoint-every", runs.DefaultCheckpointEvery, "wall `TIME` between checkpoints")
	c.Flags().DurationVar(&f.maxTime, "max-time", 0, "checkpoint and exit with 75 after this wall `TIME`, such as 11h30m")
	return f
}

// addMetricsFlags adds the flags of a command that carries out just one run.
func (f *runFlags) addMetricsFlags(c *cobra.Command) {
	c.Flags().StringVar(&f.MetricsAddress, "metrics", "", "serve Prometheus metrics at `HOST:PORT`; a bare port means loopback")
	c.Flags().StringVar(&f.MetricsFile, "metrics-file", "", "write Prometheus metrics to `FILE`.prom every 15 s, for node_exporter")
}

func addSettingsFlag(c *cobra.Command, settings *[]string) {
	c.Flags().StringArrayVar(settings, "set", nil, "override `KEY=VALUE`, where the value is TOML or a bare word")
}

func addWorkersFlag(c *cobra.Command, workers *int) {
	c.Flags().IntVar(workers, "workers", runtime.GOMAXPROCS(0), "use `N` threads; results do not depend on it")
}

func (f *runFlags) check() error {
	if f.CheckpointEvery <= 0 || f.maxTime < 0 {
		return errors.New("--checkpoint-every and --max-time must be positive")
	}
	return checkWorkers(f.Workers)
}

func checkWorkers(workers int) error {
	if workers < 1 || workers > maxWorkers {
		return fmt.Errorf("--workers is %d (want 1 to %d)", workers, maxWorkers)
	}
	return nil
}

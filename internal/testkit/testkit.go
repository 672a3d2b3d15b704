// Package testkit holds what the tests of several packages need.
package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npz"

	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Must stops a test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// File writes a temporary file and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// NPZ writes a temporary NumPy archive of slices and returns its path.
func NPZ(t testing.TB, arrays map[string]any) string {
	t.Helper()
	path, named := filepath.Join(t.TempDir(), "arrays.npz"), map[string]any{}
	for name, array := range arrays {
		named[name+".npy"] = array
	}
	Must(t, npz.Write(path, named))
	return path
}

// Blobs writes a data set in which each class is a noisy pattern of its own,
// and returns the settings that select it.
func Blobs(t testing.TB, rows, features, classes int) []string {
	t.Helper()
	arrays := map[string]any{}
	for _, split := range []string{"train", "test"} {
		x, y, noise := make([][]float32, rows), make([]int64, rows), sim.Seed(1).With(split).Rand()
		for row := range x {
			y[row] = int64(row % classes)
			pattern := sim.Seed(y[row]).Rand()
			for range features {
				x[row] = append(x[row], float32(pattern.NormFloat64()+noise.NormFloat64()/2))
			}
		}
		arrays["x_"+split], arrays["y_"+split] = x, y
	}
	return []string{"data.kind=npz", "data.validation=0", "data.path=" + NPZ(t, arrays)}
}

// Start loads and starts an experiment.
func Start(t testing.TB, workers int, source string, settings ...string) *experiment.Experiment {
	t.Helper()
	d, err := experiment.Load(source, settings...)
	Must(t, err)
	x, err := experiment.New(d)
	Must(t, err)
	pool := tensor.NewPool(workers)
	t.Cleanup(pool.Close)
	Must(t, x.Start(pool))
	return x
}

// Train runs one batch of training, after any evaluation that is due before it.
func Train(t testing.TB, x *experiment.Experiment) {
	t.Helper()
	for before := x.Status().Trials; x.Status().Trials == before; {
		if x.Phase() == experiment.Finished {
			t.Fatal("training is over")
		}
		_, err := x.Step()
		Must(t, err)
	}
}

// Tables holds recordings by name, each a list of rows by column name.
type Tables map[string][]map[string]float64

// Record keeps all of an experiment's recordings in memory.
func Record(x *experiment.Experiment) Tables {
	tables := Tables{}
	for _, r := range x.Recordings {
		r.Sink = func(values []float64) error {
			row := map[string]float64{}
			for i, column := range r.Columns {
				row[column.Name] = values[i]
			}
			tables[r.Name] = append(tables[r.Name], row)
			return nil
		}
	}
	return tables
}

// Column returns one column of a recording.
func (t Tables) Column(table, name string) (values []float64) {
	for _, row := range t[table] {
		values = append(values, row[name])
	}
	return values
}

// Simulate runs an experiment that is given as text, and returns its recordings.
func Simulate(t testing.TB, text string, settings ...string) (*experiment.Experiment, Tables) {
	t.Helper()
	x := Start(t, 2, File(t, "run.toml", text), settings...)
	tables := Record(x)
	_, err := x.Run(t.Context())
	Must(t, err)
	return x, tables
}

// Refused checks that an experiment is refused, with all of the given words.
func Refused(t testing.TB, source string, settings []string, words ...string) {
	t.Helper()
	d, err := experiment.Load(source, settings...)
	if err == nil {
		_, err = experiment.New(d)
	}
	Mentions(t, err, words...)
}

// Mentions checks that there is an error, with all of the given words.
func Mentions(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v\nwant one with %q", err, word)
		}
	}
}

package runner_test

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// BenchmarkOpening compares opening a run of 20 million weights with reading and
// hashing its checkpoint. Each starts, as a new process does, without spare memory.
func BenchmarkOpening(b *testing.B) {
	d, err := experiment.Load("mnist", append(testkit.Blobs(b, 10, 784, 10), "network.layers=[2140, 2140]", "train.epochs=1",
		"projection={'layer1.lateral'.distribution='normal', 'layer2.lateral'.distribution='normal'}", "analysis.enabled=false")...)
	testkit.Must(b, err)
	dir := b.TempDir()
	_, err = runs.Start(b.Context(), d, dir, runs.Options{})
	testkit.Must(b, err)
	measure := func(name string, open func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				debug.FreeOSMemory()
				b.StartTimer()
				open()
			}
		})
	}
	measure("read and hash", func() {
		file, err := os.ReadFile(filepath.Join(dir, rundir.CheckpointFile))
		testkit.Must(b, err)
		sha256.Sum256(file)
	})
	measure("resume", func() {
		run, err := runner.Resume(dir, nil, runner.Options{Workers: 2, Watcher: runner.Unwatched{}})
		testkit.Must(b, err)
		run.Close()
	})
}

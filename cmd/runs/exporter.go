package runs

import (
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/sim/tensor"
)

const metricsFileEvery = 15 * time.Second

// exporter shows a run's metrics at an address, in a file, in both or in neither.
type exporter struct {
	listener net.Listener // or nil
	file     string       // or ""
	closed   chan struct{}
	working  sync.WaitGroup
}

func newExporter(address, file string) (*exporter, error) {
	e := &exporter{file: file, closed: make(chan struct{})}
	if file != "" {
		if err := metrics.CheckFile(file); err != nil {
			return nil, err
		}
	}
	if address == "" {
		return e, nil
	}
	var err error
	e.listener, err = metrics.Listen(address)
	return e, err
}

// publish exports a run's metrics until the exporter is closed.
func (e *exporter) publish(run *runner.Run) {
	if e.listener == nil && e.file == "" {
		return
	}
	folder, _ := filepath.Abs(run.Folder.Path) // the folder exists, so it has a path
	run.Metrics = metrics.New(folder, map[string]string{"name": run.Name(), "version": runner.Version(), "kernel": tensor.Kernel()})
	if e.listener != nil {
		run.Note(fmt.Sprintf("metrics at http://%s/metrics", e.listener.Addr()))
		e.working.Go(func() { run.Metrics.Serve(e.listener, e.closed) })
	}
	if e.file != "" {
		e.working.Go(func() { e.keepFile(run) })
	}
}

// keepFile writes the file soon, then at intervals, and once more at the end.
func (e *exporter) keepFile(run *runner.Run) {
	wait := time.Second
	for ended := false; !ended; {
		select {
		case <-e.closed:
			ended = true
		case <-time.After(wait):
			wait = metricsFileEvery
		}
		// A run is worth more than its display, and goes on.
		if err := run.Metrics.WriteFile(e.file); err != nil {
			run.Note(err.Error())
		}
	}
}

func (e *exporter) close() {
	close(e.closed)
	e.working.Wait()
	if e.listener != nil {
		e.listener.Close()
	}
}

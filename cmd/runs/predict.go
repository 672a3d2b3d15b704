package runs

import (
	"fmt"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

// Predictor returns one with the latest weights of the run in a folder. If that
// run is unfinished, the watcher is told. Settings of the form KEY=VALUE change
// the test, as for [Test].
func Predictor(folder string, o Options, settings ...string) (*experiment.Predictor, error) {
	source := &rundir.Folder{Path: folder}
	summary, d, err := readRun(source, o)
	if err != nil {
		return nil, err
	}
	if summary.Status != rundir.Done {
		o.withDefaults().Watcher.Note(fmt.Sprintf("the run in %s is unfinished (%s), so these are the weights of its last checkpoint", folder, summary.Status))
	}
	return experiment.NewPredictor(d, source.File(rundir.WeightsFile), settings...)
}

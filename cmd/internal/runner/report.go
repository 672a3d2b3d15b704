package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

func (r *Run) writeReport(ctx context.Context, summary *rundir.Summary) error {
	r.showPhase(Reporting)
	if err := ctx.Err(); err != nil {
		return err
	}
	// The description in use may lack keys that only matter at the beginning.
	d, err := experiment.Parse(rundir.ExperimentFile, r.saved.Experiment)
	if err != nil {
		return err
	}
	return report.Write(ctx, r.Folder, summary, d)
}

// AsRun returns the description that a run was made with, whatever has become
// of its experiment.toml since.
func AsRun(folder *rundir.Folder, summary *rundir.Summary, watcher Watcher) (*experiment.Description, error) {
	path := folder.File(rundir.ExperimentFile)
	// If the file is gone, the checkpoint stands in for it.
	text, _ := os.ReadFile(path)
	if hashOf(string(text)) == summary.ExperimentSHA256 {
		return experiment.Load(path)
	}
	saved, err := readCheckpoint(folder, watcher)
	switch {
	case err == nil && saved.Experiment != "":
		if saved.Experiment != string(text) {
			watcher.Note(path + " has been edited since the run, which the checkpoint has as it was")
		}
		return folder.ParseExperiment(saved.Experiment)
	case summary.ExperimentSHA256 == "":
		return folder.LoadExperiment() // there is nothing to check it against
	}
	return nil, fmt.Errorf("%s has changed since the run, and no checkpoint says what it was", path)
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

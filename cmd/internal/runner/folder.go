package runner

import (
	"context"
	"errors"

	"github.com/etasim/etasim/cmd/internal/rundir"
)

// openFolder makes the folder that of a running run, and opens the progress log.
func (r *Run) openFolder() error {
	// From its first summary on, a run has a checkpoint.
	if r.checkpointed == "" {
		if err := r.writeCheckpoint(r.snapshot()); err != nil {
			return err
		}
	}
	if err := r.Folder.WriteSummary(r.summary(rundir.Running)); err != nil {
		return err
	}
	if err := r.rewriteFiles(); err != nil {
		return err
	}
	if err := r.removeOutdated(); err != nil {
		return err
	}
	if r.Metrics != nil {
		r.Metrics.Checkpointed()
	}
	return r.log.open(r.Folder)
}

// removeOutdated removes what an earlier end of the run has left, and its next
// end will write anew.
func (r *Run) removeOutdated() error {
	var files []string
	for _, table := range derivedTables {
		files = append(files, table+".parquet")
	}
	if !r.principal.tested() {
		files = append(files, testTable+".parquet")
	}
	return errors.Join(r.Folder.RemoveReport(), r.Folder.Remove(files...))
}

// rewriteFiles writes the files that follow from the checkpoint, and first the
// checkpoint itself if the experiment has changed.
func (r *Run) rewriteFiles() error {
	if err := r.Folder.WriteText(rundir.ExperimentFile, r.saved.Experiment); err != nil {
		return err
	}
	if err := r.Folder.WriteText(rundir.ProgressFile, string(r.log.content)); err != nil {
		return err
	}
	if r.checkpointed != r.saved.Experiment {
		if err := r.writeCheckpoint(r.snapshot()); err != nil {
			return err
		}
	}
	if r.principal.Finished {
		return r.principal.rewriteWeights(r.pools[0])
	}
	return nil
}

// repair rebuilds what is missing or damaged in the folder of a run that is
// done. The summary keeps its account of how the run was made.
func (r *Run) repair(ctx context.Context) error {
	if err := r.rewriteFiles(); err != nil {
		return err
	}
	r.done.ExperimentSHA256 = hashOf(r.saved.Experiment)
	if err := r.Folder.WriteSummary(r.done); err != nil {
		return err
	}
	if err := r.rewriteTest(); err != nil {
		return err
	}
	r.freeMemory()
	if err := r.analyse(ctx); err != nil {
		return err
	}
	return r.writeReport(ctx, r.done)
}

// writeDerived writes one of the derivedTables. One that is there and whole was
// written by the run that is now being repaired, and stays.
func writeDerived[Row any](r *Run, name string, rows []Row) error {
	if r.done != nil && r.Folder.HasTable(name) {
		return nil
	}
	return rundir.WriteTable(r.Folder, name, rows)
}

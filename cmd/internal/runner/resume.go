package runner

import (
	"fmt"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// Resume continues the run in a folder, or begins one that has only its
// experiment. Settings may lengthen it. A refusal leaves the run as it was.
// Close the run after use.
func Resume(dir string, settings []string, o Options) (*Run, error) {
	folder, err := rundir.Open(dir)
	if err != nil {
		return nil, err
	}
	r, err := resume(folder, settings, o)
	if err != nil {
		folder.Close()
		return nil, err
	}
	return r, nil
}

func resume(folder *rundir.Folder, settings []string, o Options) (*Run, error) {
	saved, err := readCheckpoint(folder, o.Watcher)
	if err != nil {
		return nil, err
	}
	// A summary that cannot be read is written anew.
	summary, _ := folder.ReadSummary()
	if saved.Experiment == "" && hasResults(folder, summary) {
		return nil, fmt.Errorf("%s has no checkpoint to resume from, and beginning anew would overwrite its results; "+
			"`etasim run %s` repeats the run in a new folder", folder.Path, folder.File(rundir.ExperimentFile))
	}
	d, err := folder.LoadExperiment(settings...)
	if err != nil {
		return nil, err
	}
	checkpointed := saved.Experiment
	if err := saved.continueAs(d, folder); err != nil {
		return nil, err
	}
	x, err := experiment.Resume(d, saved.Tasks[""].State)
	if err != nil {
		return nil, err
	}
	r, err := start(x, o, saved)
	if err != nil {
		return nil, err
	}
	r.Folder = folder
	r.checkpointed = checkpointed
	if summary != nil && summary.Status == rundir.Done && summary.Format == rundir.Format && r.finished() {
		r.done = summary
	}
	return r, nil
}

// readCheckpoint returns an empty checkpoint if the folder has none.
func readCheckpoint(folder *rundir.Folder, watcher Watcher) (checkpoint, error) {
	var saved checkpoint
	note, err := rundir.ReadCheckpoint(folder, &saved)
	if note != "" {
		watcher.Note(note)
	}
	return saved, err
}

// hasResults is false for a run that has not begun, or could not write its first checkpoint.
func hasResults(folder *rundir.Folder, summary *rundir.Summary) bool {
	return folder.Has(rundir.WeightsFile) || summary != nil && summary.Status != rundir.Failed
}

// continueAs makes a description the checkpoint's, if the run can go on with it.
func (c *checkpoint) continueAs(d *experiment.Description, folder *rundir.Folder) error {
	if c.Experiment != "" {
		before, err := folder.ParseExperiment(c.Experiment)
		if err != nil {
			return err
		}
		if err := d.Continues(before); err != nil {
			return err
		}
		if c.Tasks[""].Done > 0 && movesCooldown(before, d) {
			c.Warnings = addOnce(c.Warnings, "the run changed its length under way, which moved the cooldown of its rate, "+
				"so the result differs from an unbroken run's")
		}
	}
	c.Experiment = d.TOML()
	return nil
}

// movesCooldown reports whether the epochs have changed while a rule has a
// cooldown, which is a share of them.
func movesCooldown(before, after *experiment.Description) bool {
	coolsDown := false
	for key, value := range after.Keys() {
		if strings.HasSuffix(key, ".cooldown") && strings.Trim(value, "0.") != "" {
			coolsDown = true
		}
	}
	for _, change := range after.Changes(before) {
		if coolsDown && strings.HasSuffix(change.Key, ".epochs") {
			return true
		}
	}
	return false
}

// checkKernel notes the kernels of a run that begins, or compares with those noted.
func (r *Run) checkKernel() {
	begun := false
	for _, p := range r.parts {
		begun = begun || p.Finished || len(p.Seconds) > 0
	}
	if !begun {
		r.saved.Kernel = tensor.Kernel()
	}
	if r.saved.Kernel != tensor.Kernel() && !r.finished() {
		r.Warn(fmt.Sprintf("the run began with the %s kernels and went on with %s, so its bits differ from an unbroken run's",
			r.saved.Kernel, tensor.Kernel()))
	}
}

// checkData notes the hashes of the data of a run that begins, or compares with those noted.
func (r *Run) checkData() error {
	data := r.experiment.Report().Data
	if data == nil {
		return nil
	}
	before := r.saved.Data
	now := [2]string{data.TrainSHA256, data.TestSHA256}
	if before[0] != "" && before != now {
		what := strings.Join(append([]string{"the data"}, data.OtherFiles...), " or ")
		return fmt.Errorf("%s has changed since the run began: the training and test hashes were %.12s and %.12s, and are %.12s and %.12s",
			what, before[0], before[1], now[0], now[1])
	}
	r.saved.Data = now
	return nil
}

package runner

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// Resume continues the run in a folder. Settings may lengthen it. Close the run after use.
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
	r.Folder = folder
	return r, nil
}

func resume(folder *rundir.Folder, settings []string, o Options) (*Run, error) {
	var saved checkpoint
	note, err := folder.ReadCheckpoint(saved.decode)
	if err != nil {
		return nil, err
	}
	d, err := experiment.Load(folder.File(rundir.ExperimentFile), settings...)
	if err != nil {
		return nil, err
	}
	if saved.Experiment == "" {
		saved = checkpoint{Experiment: d.TOML(), Kernel: tensor.Kernel()}
	}
	if note != "" {
		o.Watcher.Note(note)
	}
	if err := saved.continueAs(d); err != nil {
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
	if err := folder.WriteText(rundir.ExperimentFile, saved.Experiment); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// continueAs checks what has changed since the checkpoint, and notes what a
// reader of the results should know.
func (c *checkpoint) continueAs(d *experiment.Description) error {
	before, err := experiment.Parse(rundir.CheckpointFile, c.Experiment)
	if err != nil {
		return err
	}
	if err := d.Continues(before); err != nil {
		return err
	}
	if c.Experiment = d.TOML(); c.Kernel != tensor.Kernel() {
		c.warn(fmt.Sprintf("began with the %s kernels and went on with %s, so its bits differ from an unbroken run's", c.Kernel, tensor.Kernel()))
	}
	return nil
}

func (c *checkpoint) warn(warning string) {
	if warning = "the run " + warning; !slices.Contains(c.Warnings, warning) {
		c.Warnings = append(c.Warnings, warning)
	}
}

// checkData notes the data's hashes, or compares them with those noted.
func (r *Run) checkData() error {
	if r.plan.Data == nil {
		return nil
	}
	train, test := r.plan.Data.Hashes()
	if before := r.saved.Data; before[0] != "" && before != [2]string{train, test} {
		return fmt.Errorf("the data has changed since the run began: its training and test hashes were %.12s and %.12s, and are %.12s and %.12s",
			before[0], before[1], train, test)
	}
	r.saved.Data = [2]string{train, test}
	for _, warning := range r.plan.Report().Warnings {
		r.saved.warn(warning)
	}
	return nil
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/etasim/etasim/cmd/internal/rundir"
)

func (r *Run) checkpointUntil(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(r.CheckpointEvery):
			if err := r.checkpoint(); err != nil {
				return err
			}
		}
	}
}

// checkpoint saves the run, and brings its weights and summary up to date.
func (r *Run) checkpoint() error {
	r.checkpointing.Lock()
	defer r.checkpointing.Unlock()
	saved, summary, err := r.capture()
	if err != nil {
		return resumable(err)
	}
	if saved == nil {
		return nil
	}
	if err := r.writeCheckpoint(saved); err != nil {
		return resumable(err)
	}
	// A reader may be holding the file open, which is no reason to end a run.
	if err := r.Folder.WriteSummary(summary); err != nil {
		r.Note(err.Error())
	}
	return nil
}

func resumable(err error) error {
	return fmt.Errorf("%w\nthe last checkpoint is unharmed; once that is mended, `etasim resume` continues from it", err)
}

// capture pauses the parts to copy their state, and to put on disk what a
// checkpoint relies on. It returns nothing if a part cannot be saved.
func (r *Run) capture() (*checkpoint, *rundir.Summary, error) {
	r.pause.Lock()
	defer r.pause.Unlock()
	if r.unsavable.Load() {
		return nil, nil, nil
	}
	if err := errors.Join(r.eachRecording((*rundir.Recording).Sync), r.log.sync()); err != nil {
		return nil, nil, err
	}
	for _, p := range r.parts {
		if p.x == nil || p.Finished {
			continue
		}
		// The checkpoint has the weights too, so it goes ahead without this file.
		if err := p.writeWeights(); err != nil {
			r.Note(err.Error())
		}
	}
	return r.snapshot(), r.summary(rundir.Running), nil
}

// snapshot returns a checkpoint that later steps leave alone. No part may be in a step.
func (r *Run) snapshot() *checkpoint {
	r.freeMemory()
	saved := r.saved
	saved.Progress = r.log.content // which is only ever appended to
	saved.Tasks = map[string]taskState{}
	for _, p := range r.parts {
		saved.Tasks[p.plan.ID] = p.snapshot()
	}
	return &saved
}

func (p *part) snapshot() taskState {
	s := p.taskState
	s.Seconds = maps.Clone(s.Seconds)
	s.Accuracy = maps.Clone(s.Accuracy)
	s.Rows = maps.Clone(s.Rows)
	for name, recording := range p.recordings {
		s.Rows[name] = recording.Rows()
	}
	if p.hasState {
		s.State = p.x.Save()
	}
	return s
}

func (r *Run) writeCheckpoint(saved *checkpoint) error {
	if err := rundir.WriteCheckpoint(r.Folder, saved); err != nil {
		return err
	}
	r.checkpointed = saved.Experiment
	if r.Metrics != nil {
		r.Metrics.Checkpointed()
	}
	return nil
}

func (r *Run) eachRecording(do func(*rundir.Recording) error) error {
	var err error
	for _, p := range r.parts {
		for _, recording := range p.recordings {
			err = errors.Join(err, do(recording))
		}
	}
	return err
}

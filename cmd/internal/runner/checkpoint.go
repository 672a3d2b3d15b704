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

// checkpoint pauses the tasks only to copy their state.
func (r *Run) checkpoint() error {
	r.pause.Lock()
	if r.broken {
		r.pause.Unlock()
		return nil
	}
	saved, summary := r.saved, r.summary(rundir.Running)
	saved.Tasks = map[string]taskState{}
	for _, t := range r.tasks {
		saved.Tasks[t.id] = t.save()
	}
	err := r.eachTable((*rundir.Recording).Sync)
	if err == nil {
		saved.ProgressBytes, err = r.log.sync()
	}
	r.pause.Unlock()
	if err == nil {
		err = r.Folder.WriteCheckpoint(saved.encode)
	}
	if err != nil {
		return fmt.Errorf("%w\nthe last checkpoint is unharmed; once that is mended, `etasim resume` continues from it", err)
	}
	if r.Metrics != nil {
		r.Metrics.Checkpointed()
	}
	return r.Folder.WriteSummary(summary)
}

func (t *task) save() taskState {
	s := t.taskState
	s.Seconds, s.Earlier, s.Accuracy, s.Rows = maps.Clone(s.Seconds), maps.Clone(s.Earlier), maps.Clone(s.Accuracy), maps.Clone(s.Rows)
	if t.stepped {
		s.State = t.x.Save()
	}
	for name, table := range t.tables {
		s.Rows[name] = table.Rows()
	}
	return s
}

func (r *Run) eachTable(do func(*rundir.Recording) error) (err error) {
	for _, t := range r.tasks {
		for _, table := range t.tables {
			err = errors.Join(err, do(table))
		}
	}
	return err
}

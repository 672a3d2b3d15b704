package sweep

import (
	"context"
	"errors"
	"fmt"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
)

// maxTasks keeps a sweep to one job array, within Slurm's default MaxArraySize
// and far from its MaxJobCount. Task i runs the points i, i + maxTasks, and so on.
const maxTasks = 1000

// RunTask runs the unfinished points of one task of the job array. If that
// leaves no point open, it gathers the results.
func RunTask(ctx context.Context, dir string, task int, options runner.Options) error {
	s, err := load(dir)
	if err != nil {
		return err
	}
	var failures error
	for number := task; number < s.numbers(); number += maxTasks {
		if !s.isUnfinished(number) {
			continue
		}
		options.Watcher.Note(fmt.Sprintf("point %d, with %d workers", number, options.Workers))
		err := s.runPoint(ctx, number, options)
		if errors.Is(err, runner.ErrStopped) {
			return err
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("point %d: %w", number, err))
		}
	}
	if !s.settled() {
		return failures
	}
	err = s.listPoints()
	if err == nil {
		_, err = s.Gather()
	}
	return errors.Join(failures, err)
}

// settled reports whether every point is done or has failed. The last points
// tend to end last, so it looks at them first.
func (s *Sweep) settled() bool {
	for number := s.numbers() - 1; number >= 0; number-- {
		if s.isUnfinished(number) && s.summary(number).Status != rundir.Failed {
			return false
		}
	}
	return true
}

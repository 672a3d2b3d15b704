package sweep

import (
	"context"
	"errors"
	"sync"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
)

// Run shares the workers among the unfinished points, until the context is done.
// It tells how each has ended, one at a time.
func (s *Sweep) Run(ctx context.Context, options runner.Options, ended func(number int, err error)) {
	numbers := s.Unfinished()
	queue := make(chan int, len(numbers))
	for _, number := range numbers {
		queue <- number
	}
	close(queue)

	var telling sync.Mutex
	var working sync.WaitGroup
	for _, workers := range runner.Share(options.Workers, len(numbers)) {
		own := options
		own.Workers = workers
		working.Go(func() {
			for number := range queue {
				if ctx.Err() != nil {
					return
				}
				err := s.runPoint(ctx, number, own)
				telling.Lock()
				ended(number, err)
				telling.Unlock()
			}
		})
	}
	working.Wait()
}

// runPoint runs or resumes one point.
func (s *Sweep) runPoint(ctx context.Context, number int, options runner.Options) error {
	folder := s.folder(number)
	run, err := runner.Resume(folder.Path, nil, options)
	if errors.Is(err, rundir.ErrHeld) {
		return err
	}
	if err != nil {
		return errors.Join(err, folder.WriteText(errorFile, err.Error()))
	}
	defer run.Close()
	if err := folder.Remove(errorFile); err != nil {
		return err
	}
	_, err = run.Execute(ctx)
	return err
}

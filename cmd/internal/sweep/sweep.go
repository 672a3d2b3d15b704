// Package sweep runs the points of a sweep, here or on Slurm, and gathers their results.
//
// Each point is an ordinary run folder, whose experiment.toml is written
// beforehand. So to run a point is always to resume it, wherever that happens.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

const (
	// File is the sweep's description, with every key resolved.
	File = "sweep.toml"
	// errorFile says why a point could not start.
	errorFile = "error.txt"
	pending   = "pending"
)

// Sweep is a sweep's folder.
type Sweep struct {
	Dir         string
	description *experiment.Description
}

// Open opens a sweep that has been planned.
func Open(dir string) (*Sweep, error) {
	d, err := experiment.Load(filepath.Join(dir, File))
	return &Sweep{dir, d}, err
}

// Plan writes every point's experiment into a folder, or finds them there.
func Plan(d *experiment.Description, dir string) (*Sweep, error) {
	if d.Sweep == nil {
		return nil, errors.New("the experiment has no [sweep]")
	}
	s := &Sweep{cmp.Or(dir, rundir.Named(d.Name, "sweep")), d}
	if before, err := Open(s.Dir); err == nil && withoutSlurm(before.description) != withoutSlurm(d) {
		return nil, fmt.Errorf("%s holds another sweep; choose another --out", s.Dir)
	} else if _, missing := os.Stat(filepath.Join(s.Dir, File)); missing != nil {
		if err := cmp.Or(rundir.Vacant(s.Dir), s.anyValid()); err != nil {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	folder := &rundir.Folder{Path: s.Dir}
	if err := cmp.Or(os.MkdirAll(s.Dir, 0o777), folder.WriteText(File, d.TOML())); err != nil {
		return nil, err
	}
	for number := range s.Len() {
		if err := s.planPoint(number); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func withoutSlurm(d *experiment.Description) string {
	copied := *d
	if d.Sweep != nil {
		copied.Sweep = new(*d.Sweep)
		copied.Sweep.Slurm = nil
	}
	return copied.TOML()
}

// anyValid returns the first point's mistake if a sample of all has one, as
// it has when a key is misspelt.
func (s *Sweep) anyValid() (first error) {
	for number := 0; number < s.Len(); number += 1 + s.Len()/101 {
		d, err := s.description.At(s.description.Point(number))
		if err == nil {
			_, err = experiment.New(d)
		}
		if first = cmp.Or(first, err); err == nil {
			return nil
		}
	}
	return fmt.Errorf("no point of the sweep is valid; in the first:\n%w", first)
}

func (s *Sweep) planPoint(number int) error {
	folder := s.point(number)
	if _, err := os.Stat(folder.File(rundir.ExperimentFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(folder.Path, 0o777); err != nil {
		return err
	}
	d, mistake := s.description.At(s.description.Point(number))
	if mistake != nil {
		return folder.WriteText(errorFile, mistake.Error())
	}
	return folder.WriteText(rundir.ExperimentFile, d.TOML())
}

// Len returns the number of points.
func (s *Sweep) Len() int { return int(s.description.Sweep.Size()) }

func (s *Sweep) point(number int) *rundir.Folder {
	return &rundir.Folder{Path: filepath.Join(s.Dir, "points", fmt.Sprintf("%05d", number))}
}

// summary returns a point's summary, or one with just its status.
func (s *Sweep) summary(number int) *rundir.Summary {
	if reason, err := os.ReadFile(s.point(number).File(errorFile)); err == nil {
		return &rundir.Summary{Status: rundir.Failed, Error: string(reason)}
	}
	summary, err := s.point(number).ReadSummary()
	if err != nil {
		return &rundir.Summary{Status: pending}
	}
	return summary
}

// Unfinished lists the points that are valid and not done. Those that failed are tried again.
func (s *Sweep) Unfinished() (numbers []int) {
	for number := range s.Len() {
		if _, err := os.Stat(s.point(number).File(rundir.ExperimentFile)); err == nil && s.summary(number).Status != rundir.Done {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Settled reports whether every point is done or has failed.
func (s *Sweep) Settled() bool {
	for number := s.Len() - 1; number >= 0; number-- {
		if status := s.summary(number).Status; status != rundir.Done && status != rundir.Failed {
			return false
		}
	}
	return true
}

// RunPoint runs or resumes one point.
func (s *Sweep) RunPoint(ctx context.Context, number int, options runner.Options) error {
	folder := s.point(number)
	run, err := runner.Resume(folder.Path, nil, options)
	if errors.Is(err, rundir.ErrHeld) {
		return err
	} else if err != nil {
		return errors.Join(err, folder.WriteText(errorFile, err.Error()))
	}
	defer run.Close()
	os.Remove(folder.File(errorFile))
	_, err = run.Carry(ctx)
	return err
}

// silence is a watcher for points that run side by side.
type silence struct{}

func (silence) Progress(experiment.Phase, int64, int64) {}
func (silence) Note(string)                             {}

// Run shares the workers among the unfinished points, until the context is done.
// It tells how each has ended, one at a time.
func (s *Sweep) Run(ctx context.Context, options runner.Options, ended func(number int, err error)) {
	var next atomic.Int64
	var telling sync.Mutex
	var working sync.WaitGroup
	numbers := s.Unfinished()
	threads := min(options.Workers, len(numbers))
	for thread := range threads {
		own := runner.Options{Workers: (options.Workers + thread) / threads, CheckpointEvery: options.CheckpointEvery, Watcher: silence{}}
		working.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(numbers)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				err := s.RunPoint(ctx, numbers[i], own)
				telling.Lock()
				ended(numbers[i], err)
				telling.Unlock()
			}
		})
	}
	working.Wait()
}

// Package sweep runs the points of a sweep, here or on Slurm, and gathers their results.
//
// Each point is an ordinary run folder, whose experiment.toml is written
// beforehand. So to run a point is always to resume it, wherever that happens.
package sweep

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

const (
	// File is the sweep's description, with every key resolved.
	File = "sweep.toml"
	// errorFile says why a point could not start.
	errorFile = "error.txt"
	// pending is the status of a point that has not begun.
	pending = "pending"
)

// Sweep is a sweep's folder.
type Sweep struct {
	Dir string
	// Repeats counts the points that are left out, as they equal an earlier one.
	Repeats int

	description *experiment.Description
	points      []point
}

// Open opens a sweep that has been planned.
func Open(dir string) (*Sweep, error) {
	s, err := load(dir)
	if err != nil {
		return nil, err
	}
	return s, s.listPoints()
}

// load reads a sweep's description, and lists no points.
func load(dir string) (*Sweep, error) {
	d, err := experiment.Load(filepath.Join(dir, File))
	if err != nil {
		return nil, err
	}
	return &Sweep{Dir: dir, description: d}, nil
}

// Len returns the number of points.
func (s *Sweep) Len() int { return len(s.points) }

// numbers returns how many numbers the points have, with those of the repeats.
func (s *Sweep) numbers() int { return int(s.description.Sweep.Size()) }

func (s *Sweep) folder(number int) *rundir.Folder {
	return &rundir.Folder{Path: filepath.Join(s.Dir, "points", fmt.Sprintf("%05d", number))}
}

// summary returns a point's summary, or one with just its status.
func (s *Sweep) summary(number int) *rundir.Summary {
	folder := s.folder(number)
	summary, err := folder.ReadSummary()
	if err == nil && summary.Status == rundir.Done {
		return summary
	}
	reason, _ := os.ReadFile(folder.File(errorFile)) // which most points lack
	if len(reason) > 0 {
		return &rundir.Summary{Status: rundir.Failed, Error: string(reason)}
	}
	if err != nil {
		return &rundir.Summary{Status: pending}
	}
	return summary
}

// isUnfinished reports whether a point is valid and not done. One that has failed is tried again.
func (s *Sweep) isUnfinished(number int) bool {
	return s.folder(number).Has(rundir.ExperimentFile) && s.summary(number).Status != rundir.Done
}

// Unfinished returns the numbers of the points that are left to run.
func (s *Sweep) Unfinished() []int {
	var numbers []int
	for _, p := range s.points {
		if s.isUnfinished(p.number) {
			numbers = append(numbers, p.number)
		}
	}
	return numbers
}

package data

import (
	"errors"
	"fmt"
	"slices"
)

// OpenBeside opens more stimuli for the network that a set is for. They get the
// set's columns, classes and scaling, and are not divided: without a test set of their own, every
// row is both a training row and a test row.
func (s *Set) OpenBeside(source Source) (*Set, error) {
	d := *s.description
	d.Source = source
	d.Validation = 0
	d.TestShare = nil
	d.TrainLimit = nil
	d.TestLimit = nil
	d.beside = true
	known := s.Profile(false)
	known.mean = make([]float32, s.Features) // the scaling follows once both are loaded
	other, err := d.OpenFor(known)
	if err != nil {
		return nil, err
	}
	switch {
	case (other.Train.file.array.spikes == nil) != (s.Train.file.array.spikes == nil):
		return nil, errors.New("cannot be spike events unless [data] is, nor be anything else if it is")
	case other.Steps != s.Steps:
		return nil, fmt.Errorf("has %d steps in a trial, and [data] has %d", other.Steps, s.Steps)
	}
	other.main = s
	return other, nil
}

// CheckApart returns an error if another set would train on rows that this one
// holds out. Both must be loaded.
func (s *Set) CheckApart(other *Set) error {
	trained := (&Profile{repeats: s.Profile(true).repeats}).With(other)
	seen := trained.countSeen(s.Test) + trained.countSeen(s.Validation)
	if seen == 0 {
		return nil
	}
	return fmt.Errorf("%s has %d of the rows that [data] holds out, so training on it would spoil their score; leave them out of it",
		other.Train.file.array.Name, seen)
}

// With returns the profile of a network that has also been trained on a loaded set.
func (p *Profile) With(other *Set) *Profile {
	both := *p
	both.trained = other.Train.fingerprints(slices.Clone(p.trained))
	return &both
}

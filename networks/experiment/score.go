package experiment

import (
	"slices"

	"github.com/etasim/etasim/sim/tensor"
)

// Score is the outcome of a test, with a row for each stimulus.
type Score struct {
	// Surprise has a column for each label, averaged over the readout layers.
	Surprise *tensor.Matrix `json:"surprise"`
	// Expected and Unexpected have a column for each readout layer: its
	// surprise at the true label, and its mean over all wrong ones.
	Expected   *tensor.Matrix `json:"expected"`
	Unexpected *tensor.Matrix `json:"unexpected"`
	// Truth and Chosen are the true label and the least surprising one.
	Truth  []int `json:"truth"`
	Chosen []int `json:"chosen"`
}

// Done reports whether every stimulus has been scored.
func (s *Score) Done() bool { return len(s.Chosen) == s.Surprise.Rows }

// Correct counts the stimuli whose true label was chosen.
func (s *Score) Correct() (correct int) {
	for i, chosen := range s.Chosen {
		if chosen == s.Truth[i] {
			correct++
		}
	}
	return correct
}

// Accuracy returns their share.
func (s *Score) Accuracy() float64 { return float64(s.Correct()) / float64(len(s.Chosen)) }

func (s *Score) clone() *Score {
	clone := func(m *tensor.Matrix) *tensor.Matrix {
		return &tensor.Matrix{Rows: m.Rows, Cols: m.Cols, Data: slices.Clone(m.Data)}
	}
	return &Score{
		Surprise:   clone(s.Surprise),
		Expected:   clone(s.Expected),
		Unexpected: clone(s.Unexpected),
		Truth:      slices.Clone(s.Truth),
		Chosen:     slices.Clone(s.Chosen),
	}
}

// scoreRowBytes returns the memory that a score takes for each stimulus.
func scoreRowBytes(classes, layers int) int64 { return int64(4*(classes+2*layers) + 2*8) }

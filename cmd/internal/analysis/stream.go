package analysis

import (
	"slices"

	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// The polarities. In a neutral trial no label comes. A difference is negative
// less positive.
const (
	Positive   = "positive"
	Negative   = "negative"
	Neutral    = "neutral"
	Difference = "difference"
)

var polarities = [3]string{Positive, Negative, Neutral}

// session is the analysis of one network.
type session struct {
	*experiment.Experiment
	layers  []*sim.Population // of the tester
	samples sim.Schedule
	cue     int // the first sample with the label
}

func newSession(x *experiment.Experiment) *session {
	x.Tester.CopyWeights(x.Network)
	s := &session{Experiment: x, layers: x.Tester.Readout, samples: x.Samples()}
	s.cue = sim.Schedule{First: s.samples.First, Every: s.samples.Every, End: x.Network.Onset}.Len()
	return s
}

// time returns the end of a sample's tick, in milliseconds from the label's onset.
func (s *session) time(sample int) float64 {
	return float64(s.Network.Time(s.samples.First + sim.Tick(sample)*s.samples.Every + 1 - s.Network.Onset))
}

// trials is a list of stimuli, each shown with its true label and perhaps also
// with a wrong one and with none.
type trials struct {
	split   data.Split
	stimuli []int
	wrong   []int
}

// batch is the part of a list of trials that the tester holds. Stimulus i has
// polarity p in row i + p·len(stimuli).
type batch struct {
	trials
	first int // its place in the list
}

func (b *batch) truth(i int) int { return b.split.Label(b.stimuli[i]) }

func (b *batch) block(i int) int { return (b.first + i) % Blocks }

// each visits the batch's stimuli of one block.
func (b *batch) each(block int, visit func(i int)) {
	for i := (block - b.block(0) + Blocks) % Blocks; i < len(b.stimuli); i += Blocks {
		visit(i)
	}
}

// stream shows the trials, and calls visit at every sample of every batch.
func (s *session) stream(t trials, samples sim.Schedule, visit func(b *batch, sample int)) error {
	size := s.Tester.MaxRows / len(polarities)
	for first := 0; first < len(t.stimuli); first += size {
		end := min(first+size, len(t.stimuli))
		b := &batch{trials{split: t.split, stimuli: t.stimuli[first:end]}, first}
		labels := make([]int, len(b.stimuli))
		for i := range labels {
			labels[i] = b.truth(i)
		}
		if t.wrong != nil {
			labels = slices.Concat(labels, t.wrong[first:end], slices.Repeat([]int{experiment.Neutral}, len(labels)))
		}
		if err := s.Tester.Watch(t.split, b.stimuli, labels, samples, func(sample int) { visit(b, sample) }); err != nil {
			return err
		}
	}
	return nil
}

// training returns up to so many training stimuli, in a random order.
func (s *session) training(most int) trials {
	order := sim.Seed(s.Description.Seed).With("analysis").Rand().Perm(s.Data.Train.Len())
	return trials{split: s.Data.Train, stimuli: order[:min(len(order), most)]}
}

// heldOut returns the test stimuli that the description selects, with wrong labels.
func (s *session) heldOut() (trials, error) {
	t, choice := trials{split: s.Split(experiment.Testing), wrong: []int{}}, s.Description.Analysis
	var score *experiment.Score
	if choice.Selection == "authors" {
		for score = s.Tester.NewScore(t.split); !score.Done(); {
			if err := s.Tester.Step(t.split, score); err != nil {
				return t, err
			}
		}
	}
	key, classes := sim.Seed(s.Description.Seed).With("analysis negatives"), s.Data.Classes
	for row := range t.split.Len() {
		truth := t.split.Label(row)
		wrong := (truth + 1 + key.At(int64(row)).Below(classes-1)) % classes
		if score != nil {
			wrong = slices.Index(score.Surprise.Row(row), slices.Max(score.Surprise.Row(row)))
		}
		if (score == nil || score.Chosen[row] == truth && wrong != truth) && (choice.Classes == nil || slices.Contains(choice.Classes, truth)) {
			t.stimuli, t.wrong = append(t.stimuli, row), append(t.wrong, wrong)
		}
	}
	return t, nil
}

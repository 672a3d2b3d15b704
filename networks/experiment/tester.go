package experiment

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// testRows is the number of trials that a tester aims to run side by side.
const testRows = 240

// tester shows a network without plasticity each stimulus with every label,
// and chooses the label that surprises it least.
type tester struct {
	*presenter
	classes int
	batch   int      // stimuli
	end     sim.Tick // how far a trial must run
	// stage returns the stage of training that a test belongs to.
	stage func() string
}

func newTester(d *Description, network *networks.Description, set *data.Set) (*tester, error) {
	batch := max(1, testRows/set.Classes)
	p, err := newPresenter(d, network, set, d.trialTiming(), batch*set.Classes)
	if err != nil {
		return nil, err
	}
	if err := network.Transmit(p.Network); err != nil {
		return nil, err
	}
	p.blind = true
	p.choose = func(labels []int) {
		for row := range labels {
			labels[row] = row / len(p.stimuli)
		}
	}
	return &tester{presenter: p, classes: set.Classes, batch: batch, end: p.readout.end}, nil
}

// recordedTrials describes the tester's trials to a recorder, which records while on.
func (t *tester) recordedTrials(on func() bool) recorders.Trials {
	return recorders.Trials{
		Columns: []recorders.Column{{Name: "stimulus"}, {Name: "true_label"}, {Name: "label"}},
		Fill: func(values []float64, row int) {
			values[0] = float64(t.stimuli[row%len(t.stimuli)])
			values[1] = float64(t.truth(row))
			values[2] = float64(row / len(t.stimuli))
		},
		Batch: func() int64 {
			if !on() {
				return -1
			}
			return int64(t.stimuli[0] / t.batch)
		},
	}
}

// NewScore returns an empty score for a split of the data.
func (t *tester) NewScore(split data.Split) *Score {
	return &Score{
		Surprise:   tensor.NewMatrix(split.Len(), t.classes),
		Expected:   tensor.NewMatrix(split.Len(), len(t.Readout)),
		Unexpected: tensor.NewMatrix(split.Len(), len(t.Readout)),
		Truth:      make([]int, 0, split.Len()),
		Chosen:     make([]int, 0, split.Len()),
	}
}

// beginTest starts so many trials from rest.
func (t *tester) beginTest(split data.Split, stimuli []int, trials int) {
	// Negative indices keep these random numbers apart from training's.
	trial := sim.Trial{Index: -1 - int64(stimuli[0]), Stimuli: len(stimuli), Rows: trials, Stage: t.stage(), Testing: true}
	t.begin(trial, true, split, stimuli)
}

// Step adds the split's next batch to an unfinished score.
func (t *tester) Step(split data.Split, score *Score) error {
	first := len(score.Chosen)
	stimuli := t.stimuli[:0]
	for row := first; row < min(split.Len(), first+t.batch); row++ {
		stimuli = append(stimuli, row)
	}
	t.beginTest(split, stimuli, len(stimuli)*t.classes)
	if err := t.RunTo(t.end); err != nil {
		return fmt.Errorf("testing from row %d: %w", first, err)
	}
	for i, row := range stimuli {
		surprise := score.Surprise.Row(row)
		truth := split.Label(row)
		for label := range surprise {
			layers := t.readout.surprise.Row(label*len(stimuli) + i)
			surprise[label] = mean(layers)
			if label == truth {
				copy(score.Expected.Row(row), layers)
			} else {
				tensor.Axpy(score.Unexpected.Row(row), layers, 1/float32(t.classes-1))
			}
		}
		score.Truth = append(score.Truth, truth)
		score.Chosen = append(score.Chosen, slices.Index(surprise, slices.Min(surprise)))
	}
	return nil
}

// Watch implements [Observer.Watch].
func (t *tester) Watch(split data.Split, stimuli, labels []int, samples sim.Schedule, visit func(sample int)) error {
	everyLabel := t.choose
	defer func() { t.choose = everyLabel }()
	t.choose = func(chosen []int) { copy(chosen, labels) }
	t.beginTest(split, append(t.stimuli[:0], stimuli...), len(labels))
	for sample := range samples.Len() {
		if err := t.RunTo(samples.First + sim.Tick(sample)*samples.Every + 1); err != nil {
			return err
		}
		visit(sample)
	}
	return nil
}

func mean(values []float32) (sum float32) {
	for _, value := range values {
		sum += value
	}
	return sum / float32(len(values))
}

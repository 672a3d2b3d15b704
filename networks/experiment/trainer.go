package experiment

import (
	"fmt"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
)

// trainer takes a plastic network through the stages of training.
type trainer struct {
	*presenter
	// Batches counts those that are done, and Trials the stimuli in them.
	Batches, Trials int64

	stages       []stage
	stage        int   // the index of the last batch's stage
	stageBatches int64 // done in that stage

	order     *order
	oddball   sim.Key
	blocks    sim.Key // of sequences
	negatives negatives
	truths    []int
	// The mean surprise of each readout layer, with a true and with a wrong label.
	positive, negative []*sim.Meter
}

func newTrainer(d *Description, network *networks.Description, m *materials) (*trainer, error) {
	stages, err := planStages(d, m)
	if err != nil {
		return nil, err
	}
	maxRows := 1
	for _, s := range stages {
		maxRows = max(maxRows, s.batch*s.copies())
	}
	p, err := newPresenter(d, network, m.data, d.trialTiming(), maxRows)
	if err != nil {
		return nil, err
	}
	t := &trainer{presenter: p, stages: stages}
	if err := t.checkSteps(); err != nil {
		return nil, err
	}
	if err := network.Attach(t.Network); err != nil {
		return nil, err
	}
	if d.Train.Dropout > 0 {
		for _, layer := range t.Readout {
			dropOut(t.Component("dropout", layer.Name), layer, d.Train.Dropout)
		}
	}
	t.declare(t.Component("trial", "training"), d.Data.Shuffle)
	t.negatives = newNegatives(d.Trial.Negatives, t.Component("trial", "negatives"), p)
	return t, nil
}

func (t *trainer) declare(c *sim.Component, shuffle bool) {
	sim.Value(c, "batches", &t.Batches, sim.WholeRun)
	sim.Value(c, "trials", &t.Trials, sim.WholeRun)
	sim.Value(c, "stage", &t.stage, sim.WholeRun)
	sim.Value(c, "batches of stage", &t.stageBatches, sim.WholeRun)
	sim.Slice(c, "truths", &t.truths, t.MaxRows, sim.Unsaved)
	t.order = &order{key: c.Key("order"), shuffle: shuffle}
	t.oddball = c.Key("oddball")
	t.blocks = c.Key("blocks")
	t.choose = t.chooseLabels
	for _, layer := range t.Readout {
		part := c.Part(layer.Name)
		t.positive = append(t.positive, part.Meter("surprise_positive", layer.Name))
		t.negative = append(t.negative, part.Meter("surprise_negative", layer.Name))
	}
}

// Total returns the number of batches and of stimuli in the whole training.
func (t *trainer) Total() (batches, trials int64) {
	for _, s := range t.stages {
		batches += s.batches()
		trials += s.trials(s.batches())
	}
	return batches, trials
}

// current returns the stage of the last batch.
func (t *trainer) current() *stage { return &t.stages[t.stage] }

// Stage returns the name of the last batch's stage, and the passes over its data so far.
func (t *trainer) Stage() (name string, epochs float64) {
	if len(t.stages) == 0 {
		return "", 0
	}
	s := t.current()
	return s.name, float64(s.trials(t.stageBatches)) / float64(s.size())
}

// next returns the stage of the next batch, and its number there.
func (t *trainer) next() (stage int, batch int64) {
	stage = t.stage
	batch = t.stageBatches
	for stage < len(t.stages) && batch >= t.stages[stage].batches() {
		stage++
		batch = 0
	}
	return stage, batch
}

// Done reports whether training is over.
func (t *trainer) Done() bool {
	stage, _ := t.next()
	return stage == len(t.stages)
}

// stageShift gives each stage its own range of indices for batches and epochs,
// so that its random numbers do not depend on the length of the stages before.
const stageShift = 44

// Step trains on one batch. Training must not be done.
func (t *trainer) Step() error {
	t.stage, t.stageBatches = t.next()
	s := t.current()
	base := int64(t.stage) << stageShift
	epoch := base + t.stageBatches/s.perEpoch()
	batch := t.stageBatches % s.perEpoch()
	trial := sim.Trial{
		Index:    base + t.stageBatches,
		Progress: float64(t.stageBatches) / float64(s.batches()),
		Stage:    s.name,
		Frozen:   !s.Plasticity,
	}
	if s.sequence != nil {
		t.beginInSequence(trial, s.sequence, t.blocks.At(epoch), batch)
	} else {
		rows := t.order.of(epoch, s.split.Len())[int(batch)*s.batch:]
		stimuli := rows[:min(s.batch, len(rows))]
		trial.Stimuli = len(stimuli)
		trial.Rows = s.copies() * len(stimuli)
		reset := s.Reset || t.stageBatches == 0 || trial.Rows != t.Trial().Rows
		t.begin(trial, reset, s.split, stimuli)
	}
	if err := t.RunTo(t.Length); err != nil {
		return fmt.Errorf("training batch %d: %w", t.Batches, err)
	}
	t.meterSurprise()
	t.stageBatches++
	t.Batches++
	t.Trials += int64(len(t.stimuli))
	return nil
}

func (t *trainer) meterSurprise() {
	for row := range t.Trial().Rows {
		meters := t.positive
		if t.isNegative(row) {
			meters = t.negative
		}
		for layer, surprise := range t.readout.surprise.Row(row) {
			meters[layer].Add(float64(surprise), 1)
		}
	}
}

// isNegative reports whether a trial of the current batch has a wrong label.
func (t *trainer) isNegative(row int) bool {
	s := t.current()
	switch {
	case s.sequence != nil:
		return s.sequence.trial(row).Mismatch() > 0
	case s.Spell != nil:
		spell := t.stageBatches / *s.Spell
		return spell%2 == 1
	case s.Mismatch != nil:
		return t.oddball.At(t.Trial().Index).At(int64(row)).Uniform() < *s.Mismatch
	}
	return row >= len(t.stimuli)
}

func (t *trainer) chooseLabels(labels []int) {
	truths := t.truths[:len(t.stimuli)]
	for row := range truths {
		truths[row] = t.truth(row)
	}
	// The last trial of each stimulus is the one that may have a wrong label.
	wrong := labels[len(labels)-len(t.stimuli):]
	t.negatives(wrong, truths, t.current().classes)
	for row := range labels {
		if !t.isNegative(row) {
			labels[row] = t.truth(row)
		}
	}
}

// recordedTrials describes the trainer's trials to a recorder.
func (t *trainer) recordedTrials() recorders.Trials {
	return recorders.Trials{
		Columns: []recorders.Column{{Name: "trial"}, {Name: "true_label"}, {Name: "negative", Type: recorders.Bool}},
		Fill: func(values []float64, row int) {
			values[0] = float64(t.Trials + int64(row%len(t.stimuli)))
			values[1] = float64(t.truth(row))
			values[2] = 0
			if t.isNegative(row) {
				values[2] = 1
			}
		},
		Batch: func() int64 { return t.Batches },
	}
}

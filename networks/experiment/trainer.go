package experiment

import (
	"fmt"

	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
)

// Trainer takes a plastic network through the stages of training.
type Trainer struct {
	*subject
	// Batches counts those that are done, and Trials the stimuli in them.
	Batches, Trials int64

	stages    []stage
	at        int   // the stage of the last batch
	done      int64 // batches of that stage
	order     *order
	oddball   sim.Key
	negatives negatives
	truths    []int
	// The mean surprise of each readout layer, with a true and with a wrong label.
	surprise [2][]*sim.Meter
}

func newTrainer(x *Experiment) (t *Trainer, err error) {
	d, maxRows := x.Description, 1
	t = new(Trainer)
	if t.stages, err = planStages(d, x.Data); err != nil {
		return nil, err
	}
	for _, s := range t.stages {
		maxRows = max(maxRows, s.batch*s.copies())
	}
	if t.subject, err = newSubject(x, maxRows); err != nil {
		return nil, err
	}
	for _, p := range t.Populations {
		if t.Continues && !p.IsInput() && t.Length%p.Period != 0 {
			return nil, sim.Refuse("trial", "must last a whole number of the steps of %s, %v, when there is no reset", p.Name, t.Time(p.Period))
		}
	}
	if err := x.expanded.Attach(t.Network); err != nil {
		return nil, err
	}
	for _, layer := range t.Readout {
		if d.Train.Dropout > 0 {
			dropOut(t.Component("dropout", layer.Name), layer, d.Train.Dropout)
		}
	}
	t.declare(t.Component("trial", "training"), d.Data.Shuffle)
	t.negatives, err = newNegatives(d.Trial.Negatives, t.Component("trial", "negatives"), t.subject, x.Data.Train)
	return t, under("trial.negatives", err)
}

func (t *Trainer) declare(c *sim.Component, shuffle bool) {
	sim.Value(c, "batches", &t.Batches, sim.WholeRun)
	sim.Value(c, "trials", &t.Trials, sim.WholeRun)
	sim.Value(c, "stage", &t.at, sim.WholeRun)
	sim.Value(c, "batches of stage", &t.done, sim.WholeRun)
	sim.Slice(c, "truths", &t.truths, t.MaxRows, sim.Unsaved)
	t.order, t.oddball, t.choose = &order{key: c.Key("order"), shuffle: shuffle}, c.Key("oddball"), t.chooseLabels
	for _, layer := range t.Readout {
		part := c.Part(layer.Name)
		t.surprise[0] = append(t.surprise[0], part.Meter("surprise_positive", layer.Name))
		t.surprise[1] = append(t.surprise[1], part.Meter("surprise_negative", layer.Name))
	}
}

// Total returns the number of batches and of stimuli in the whole training.
func (t *Trainer) Total() (batches, trials int64) {
	for _, s := range t.stages {
		batches, trials = batches+s.batches(), trials+s.trials(s.batches())
	}
	return batches, trials
}

// Stage returns the name of the last batch's stage, and the passes over its data so far.
func (t *Trainer) Stage() (name string, epochs float64) {
	if len(t.stages) == 0 {
		return "", 0
	}
	s := &t.stages[t.at]
	return s.name, float64(s.trials(t.done)) / float64(s.split.Len())
}

// next returns the stage of the next batch, and its number there.
func (t *Trainer) next() (at int, done int64) {
	for at, done = t.at, t.done; at < len(t.stages) && done >= t.stages[at].batches(); {
		at, done = at+1, 0
	}
	return at, done
}

// Done reports whether training is over.
func (t *Trainer) Done() bool {
	at, _ := t.next()
	return at == len(t.stages)
}

// Step trains on one batch. Training must not be done.
func (t *Trainer) Step() error {
	t.at, t.done = t.next()
	s, first := &t.stages[t.at], int64(t.at)<<44
	rest := t.order.of(first+t.done/s.perEpoch(), s.split.Len())[int(t.done%s.perEpoch())*s.batch:]
	stimuli := rest[:min(len(rest), s.batch)]
	trial := sim.Trial{
		Index: first + t.done, Stimuli: len(stimuli), Rows: s.copies() * len(stimuli),
		Progress: float64(t.done) / float64(s.batches()), Stage: s.name, Frozen: !s.Plasticity,
	}
	reset := s.Reset || t.done == 0 || trial.Rows != t.Trial().Rows
	if err := t.run(trial, reset, s.split, stimuli, t.Length); err != nil {
		return fmt.Errorf("training batch %d: %w", t.Batches, err)
	}
	for row := range trial.Rows {
		for layer, surprise := range t.readout.surprise.Row(row) {
			t.surprise[t.negative(row)][layer].Add(float64(surprise), 1)
		}
	}
	t.done, t.Batches, t.Trials = t.done+1, t.Batches+1, t.Trials+int64(len(stimuli))
	return nil
}

// negative returns 1 for a trial with a wrong label, and 0 otherwise.
func (t *Trainer) negative(row int) int {
	switch s := &t.stages[t.at]; {
	case s.Spell != nil:
		return int(t.done / *s.Spell % 2)
	case s.Mismatch == nil:
		return row / len(t.stimuli)
	case t.oddball.At(t.Trial().Index).At(int64(row)).Uniform() < *s.Mismatch:
		return 1
	}
	return 0
}

func (t *Trainer) chooseLabels(labels []int) {
	truths, wrong := t.truths[:len(t.stimuli)], labels[len(labels)-len(t.stimuli):]
	for row := range truths {
		truths[row] = t.truth(row)
	}
	t.negatives(wrong, truths, t.stages[t.at].classes)
	for row := range labels {
		if t.negative(row) == 0 {
			labels[row] = t.truth(row)
		}
	}
}

// trials describes the trainer's trials to a recorder.
func (t *Trainer) trials() recorders.Trials {
	return recorders.Trials{
		Columns: []recorders.Column{{Name: "trial"}, {Name: "true_label"}, {Name: "negative", Type: recorders.Bool}},
		Fill: func(values []float64, row int) {
			values[0], values[1], values[2] = float64(t.Trials+int64(row%len(t.stimuli))), float64(t.truth(row)), float64(t.negative(row))
		},
		Batch: func() int64 { return t.Batches },
	}
}

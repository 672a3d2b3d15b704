package experiment

import (
	"cmp"
	"math"
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// Stage is a [stage.NAME] table: one stretch of training. It starts with a reset.
type Stage struct {
	// The classes that are shown, and from which wrong labels are drawn, by their labels. Default: all.
	Classes []data.Class `toml:"classes"`
	// Passes over the training rows of those classes. Default: train.epochs.
	Epochs *float64 `toml:"epochs" range:"[0,1000000]"`
	// Whether the weights change.
	Plasticity bool `toml:"plasticity"`
	// Show each stimulus once, with a wrong label by this chance: an oddball
	// design. Default: show it twice, with its true label and a wrong one.
	Mismatch *float64 `toml:"mismatch" range:"[0,1]"`
	// Or show it once, in alternating spells of so many batches with true
	// labels and as many with wrong ones.
	Spell *int64 `toml:"spell" range:"[1,)"`
	// Whether each trial starts from rest, or from where the last one ended.
	Reset bool `toml:"reset"`
	// The [stimuli.NAME] table to train on. Default: [data].
	Stimuli string `toml:"stimuli" names:"stimuli" is:"optional"`
	// Or the [sequence.NAME] table to train on. An epoch is then one pass through
	// its blocks, drawn anew, of which train.batch run side by side.
	Sequence string `toml:"sequence" names:"sequence" is:"optional"`
}

// SetDefaults sets what a table may leave out.
func (s *Stage) SetDefaults() { *s = Stage{Plasticity: true, Reset: true} }

// Validate checks the keys against one another.
func (s *Stage) Validate() error {
	if s.Sequence != "" && (s.Classes != nil || s.Mismatch != nil || s.Spell != nil || s.Stimuli != "" || !s.Reset) {
		return sim.Refuse("sequence", "decides the trials, so it does not go with classes, mismatch, spell, reset or stimuli; set those of the sequence")
	}
	if s.Mismatch != nil && s.Spell != nil {
		return sim.Refuse("spell", "replaces mismatch; give one or the other")
	}
	return nil
}

// copies returns how many trials show each stimulus.
func (s *Stage) copies() int {
	if s.Mismatch == nil && s.Spell == nil && s.Sequence == "" {
		return 2
	}
	return 1
}

// stageNames returns the stages in order. Without any, there is one named "".
func (d *Description) stageNames() []string {
	switch {
	case len(d.Train.Stages) > 0:
		return d.Train.Stages
	case len(d.Stage) > 0:
		return networks.Names(d.Stage) // there is only one
	}
	return []string{""}
}

func (d *Description) stageEpochs(name string) float64 {
	return *cmp.Or(d.stage(name).Epochs, &d.Train.Epochs)
}

func (d *Description) stage(name string) *Stage { return cmp.Or(d.Stage[name], sim.Defaults[Stage]()) }

// resets reports whether each trial of a stage starts from rest.
func (d *Description) resets(stage string) bool {
	s := d.stage(stage)
	if s.Sequence != "" {
		return d.Sequence[s.Sequence].Reset
	}
	return s.Reset
}

// stage is a Stage with its data.
type stage struct {
	*Stage
	name    string
	classes []int // ascending
	split   data.Split
	batch   int
	epochs  float64
	// sequence is nil unless the stage has one.
	sequence *sequence
}

func planStages(d *Description, m *materials) (stages []stage, err error) {
	for _, name := range d.stageNames() {
		s := stage{Stage: d.stage(name), name: name, epochs: d.stageEpochs(name)}
		if s.Sequence != "" {
			err = s.planSequence(d, m)
		} else {
			err = s.planRows(d, m)
		}
		if err != nil {
			return nil, err
		}
		stages = append(stages, s)
	}
	return stages, nil
}

func (s *stage) planRows(d *Description, m *materials) error {
	rows, err := m.rows(d, s.Stimuli, forTraining)
	if err != nil {
		return err
	}
	key := schema.Key("stage", s.name, "classes")
	s.classes, err = m.data.ClassesOf(s.Classes)
	if err != nil {
		return under(key, err)
	}
	if len(s.classes) < 2 {
		return sim.Refuse(key, "needs at least two, so that a label can be wrong")
	}
	s.split = rows.Only(s.classes)
	if s.split.Len() == 0 {
		return sim.Refuse(key, "has only classes without training rows")
	}
	if d.Trial.Negatives == "given" && !s.split.HasNegatives() {
		return sim.Refuse("trial.negatives", `is "given", but the data has no y_negative`)
	}
	s.batch = min(d.Train.Batch, s.split.Len())
	return nil
}

func (s *stage) planSequence(d *Description, m *materials) (err error) {
	s.sequence, err = newSequence(d, m, s.Sequence, forTraining, d.Train.Batch)
	if err != nil {
		return err
	}
	s.classes = distinct(s.sequence.Shown)
	s.split = s.sequence.split
	s.batch = s.sequence.widest
	return nil
}

// distinct returns the values in ascending order, each once.
func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// size returns the number of stimuli in an epoch.
func (s *stage) size() int64 {
	if s.sequence != nil {
		return s.sequence.trials
	}
	return int64(s.split.Len())
}

// perEpoch returns the number of batches in an epoch. The last may be smaller.
func (s *stage) perEpoch() int64 {
	if s.sequence != nil {
		return s.sequence.batches
	}
	return int64((s.split.Len() + s.batch - 1) / s.batch)
}

// batches returns the number of batches in the whole stage.
func (s *stage) batches() int64 { return int64(math.Ceil(s.epochs*float64(s.perEpoch()) - slack)) }

// trials returns the number of stimuli in the stage's first so many batches.
func (s *stage) trials(batches int64) int64 {
	whole := batches / s.perEpoch() * s.size()
	rest := batches % s.perEpoch()
	if s.sequence != nil {
		return whole + s.sequence.trialsBefore(rest)
	}
	return whole + rest*int64(s.batch)
}

package experiment

import (
	"cmp"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

func (l *labelled) vet() error {
	d := l.x.Description
	if l.data.Undivided() && (l.trains() && !d.Data.Overlap || d.Analysis.LinearProbe) {
		return sim.Refuse("data", "has only test rows, so there are none to train the network or a linear probe on; "+
			"give x_train and y_train, or a test_share below 1")
	}
	for _, s := range l.trainer.stages {
		if !s.Reset && !d.Data.Shuffle && s.batch > 1 && s.batches() > 0 {
			return sim.Refuse(schema.Key("stage", s.name, "reset"),
				"is false and so is data.shuffle, but train.batch = %d deals the rows out to as many networks side by side, "+
					"and none would see them in their order; set train.batch = 1", d.Train.Batch)
		}
	}
	return cmp.Or(l.x.expanded.Vet(l.x.Network), l.vetData())
}

// vetData refuses doubtful data. A run's own data was accepted when the run
// began, so it passes in a test of that run.
func (l *labelled) vetData() error {
	d := l.x.Description
	ownData := d.retest
	for key := range d.origin.Settings() {
		ownData = ownData && !isWithin(key, "data")
	}
	if ownData {
		return nil
	}
	return under("data", l.data.Doubts())
}

// loadData loads the stimuli, and vets in a new experiment what only they can show.
func (l *labelled) loadData() error {
	if err := l.data.Load(); err != nil {
		return under("data", err)
	}
	if err := l.materials.load(); err != nil {
		return err
	}
	if !l.x.isNew {
		return nil
	}
	if err := l.materials.checkUnseen(); err != nil {
		return err
	}
	if err := l.data.CheckUnseen(l.heldOut); err != nil {
		return under("data", err)
	}
	if l.validates && l.trains() && l.data.CheckUnseen(l.data.Validation) != nil {
		l.x.warnings = append(l.x.warnings, "validates on rows that its starting weights were trained on")
	}
	return l.vetData()
}

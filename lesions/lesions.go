// Package lesions holds the disruptions of the circuit: the kinds of
// [disruption.NAME] table that act on projections and neurons, and not on a modulator.
//
// They work on what the engine gives every projection and population, so they
// serve all models. At the start of a trial, and at each end of a window, the
// [Circuit] works out anew what all of them do together.
package lesions

import (
	"slices"

	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Effect is the kind of a disruption of the circuit.
type Effect interface {
	modulators.CircuitEffect
	// During returns "training", "probe" or "both".
	During() string
	// changes returns what it does while it applies.
	changes(c *sim.Component, circuit *Circuit) ([]change, error)
}

// Phase holds the key that all disruptions of the circuit share.
type Phase struct {
	// Whether it applies in training, in probes, or in both. Tests, validation and the analysis count as probes.
	Phase string `toml:"during" choices:"training probe both"`
}

// During implements [Effect].
func (p *Phase) During() string { return p.Phase }

// OnCircuit implements [modulators.CircuitEffect].
func (*Phase) OnCircuit() {}

// Build implements [modulators.Effect], but a channel has no circuit to act on.
func (*Phase) Build(*sim.Component, sim.Nature) (modulators.Action, error) {
	return modulators.Action{}, sim.Refuse("kind", "acts on the circuit, and not on a modulator")
}

// change alters one trial's row of a matrix that the engine reads.
type change struct {
	population *sim.Population // in whose updates it takes effect
	target     *target
	apply      func(row []float32)
}

// target is such a matrix, with the value that leaves the circuit intact.
type target struct {
	matrix *tensor.Matrix
	intact float32
}

// Circuit is the part of a network that disruptions act on, with those that do.
type Circuit struct {
	Projections []*sim.Projection
	Populations map[string]*sim.Population

	targets     map[string]*target
	disruptions []*disruption
}

// disruption is a table at work in a circuit.
type disruption struct {
	*modulators.Disruption
	c          *sim.Component
	during     string
	key        sim.Key
	start, end sim.Tick
	changes    []change
}

// Disrupt adds a table, whose kind must be an [Effect], to a circuit that is being built.
func (circuit *Circuit) Disrupt(c *sim.Component, table *modulators.Disruption) error {
	effect := table.Effect.(Effect)
	d := &disruption{Disruption: table, c: c, during: effect.During(), key: c.Key("share")}
	var err error
	d.start, d.end, err = table.Span(c.Timing)
	switch {
	case err != nil:
		return err
	case !c.Repeats && d.during != "both":
		return sim.Refuse("during", "applies to trials, and this network runs for a duration; use a window")
	case !c.Repeats && table.Share < 1:
		return sim.Refuse("share", "is a share of trials, and this network runs just one")
	case c.Repeats && d.start >= c.Length:
		return sim.Refuse("window", "starts after the trial's end, which is %v after the label's onset", c.Time(c.Length-c.Onset))
	}
	d.changes, err = effect.changes(c, circuit)
	if err != nil {
		return err
	}
	for _, change := range d.changes {
		first, _ := change.population.Updates().Next(d.start)
		if first >= d.end {
			return sim.Refuse("window", "holds no update of %s, whose step is %v", change.population.Name, c.Time(change.population.Period))
		}
	}
	circuit.disruptions = append(circuit.disruptions, d)
	for _, tick := range slices.Compact([]sim.Tick{0, d.start, d.end}) {
		if tick < c.Length {
			c.Handle(sim.Stimulate, sim.Once(tick), circuit.update)
		}
	}
	return nil
}

// target returns the matrix of some name, and declares it if it is new.
func (circuit *Circuit) target(owner *sim.Component, role, name string, cols int, intact float32) *target {
	id := role + " " + owner.Name + "/" + name
	if circuit.targets[id] != nil {
		return circuit.targets[id]
	}
	t := &target{matrix: new(tensor.Matrix), intact: intact}
	owner.Matrix(name, t.matrix, cols, sim.Working)
	if circuit.targets == nil {
		circuit.targets = map[string]*target{}
	}
	circuit.targets[id] = t
	return t
}

// update sets every target. One that nothing changes has no rows, and costs nothing.
func (circuit *Circuit) update(sim.Event) error {
	for _, d := range circuit.disruptions {
		for _, change := range d.changes {
			change.target.matrix.Rows = 0
		}
	}
	for _, d := range circuit.disruptions {
		if d.applies() {
			d.apply()
		}
	}
	return nil
}

func (d *disruption) applies() bool {
	trial := d.c.Trial()
	tick := d.c.Elapsed()
	switch {
	case tick < d.start || tick >= d.end:
		return false
	case d.Stages != nil && !slices.Contains(d.Stages, trial.Stage):
		return false
	}
	return d.during == "both" || trial.Testing == (d.during == "probe")
}

// apply draws its trials by their stimulus, so that those which differ only by
// their label can still be compared.
func (d *disruption) apply() {
	trial := d.c.Trial()
	for _, change := range d.changes {
		m := change.target.matrix
		if m.Rows == 0 {
			m.Rows = 1
			tensor.Fill(m.Values(), change.target.intact)
		}
		if d.Share < 1 {
			m.Fork(trial.Stimuli)
		}
		for row := range m.Rows {
			if d.key.At(trial.Index).At(int64(row)).Uniform() < d.Share {
				change.apply(m.Row(row))
			}
		}
	}
}

package experiment

import (
	"fmt"
	"math"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/neurons"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("activity", func() InputKind { return new(ActivityInput) })
	sim.Register("current", func() InputKind { return new(CurrentInput) })
	sim.Register("rates", func() InputKind { return &RatesInput{neurons.DefaultGiven()} })
	sim.Register("spikes", func() InputKind { return &SpikesInput{neurons.DefaultGiven()} })
}

// Input is an [input.NAME] table: a population that the program which steps the
// network sets. Projections and recorders name it as they do any other.
type Input struct {
	InputKind
	// The number of neurons.
	Size int `toml:"size" range:"[1,100000000]" is:"required"`
}

// InputKind is what an input's values mean: the table's kind.
type InputKind interface {
	// build adds the population, and completes the inlet.
	build(e *sim.Engine, in *Inlet) (*sim.Population, error)
}

// Inlet is an input, or a modulator of the kind "input", in a running network.
type Inlet struct {
	Name string `json:"name"`
	// Kind is "activity", "current", "rates", "spikes" or "modulator".
	Kind string `json:"kind"`
	Size int    `json:"size"`

	values []float32
	// The valid values, and a phrase for them.
	least, most float32
	whole       bool
	valid       string
	// changed, if there is one, is called once the values are set.
	changed func()
}

func newInlet(name string, size int) *Inlet {
	return &Inlet{Name: name, Size: size, least: -math.MaxFloat32, most: math.MaxFloat32, valid: "a finite number"}
}

// Check returns the error that Set would.
func (in *Inlet) Check(values []float32) error {
	if len(values) != in.Size && len(values) != 1 {
		return fmt.Errorf("%s: has %d values (want %d, or one for all)", in.Name, len(values), in.Size)
	}
	for i, value := range values {
		inRange := value >= in.least && value <= in.most // which NaN is not
		if !inRange || in.whole && value != float32(int32(value)) {
			return fmt.Errorf("%s: value %d (counted from 0) is %v; want %s", in.Name, i, value, in.valid)
		}
	}
	return nil
}

// Set gives each neuron its value, or all the same one, from the next tick on.
func (in *Inlet) Set(values ...float32) error {
	if err := in.Check(values); err != nil {
		return err
	}
	if len(values) == 1 {
		tensor.Fill(in.values, values[0])
	} else {
		copy(in.values, values)
	}
	if in.changed != nil {
		in.changed()
	}
	return nil
}

// declareValues makes the inlet's values part of the network's state.
func (in *Inlet) declareValues(p *sim.Population) {
	sim.Slice(p.Component, "given", &in.values, in.Size, sim.OneTrial)
}

// ActivityInput holds the activity that it is given, until it is given another.
type ActivityInput struct{}

func (*ActivityInput) build(e *sim.Engine, in *Inlet) (*sim.Population, error) {
	in.Kind = "activity"
	return in.clampedPopulation(e), nil
}

// CurrentInput holds the current in pA that it is given, until it is given
// another. A projection multiplies it by its weight, a plain number, and injects it.
type CurrentInput struct{}

func (*CurrentInput) build(e *sim.Engine, in *Inlet) (*sim.Population, error) {
	in.Kind = "current"
	p := in.clampedPopulation(e)
	p.IsCurrent = true
	return p, nil
}

// clampedPopulation adds one whose activity is the inlet's values.
func (in *Inlet) clampedPopulation(e *sim.Engine) *sim.Population {
	p := e.NewInput(in.Name, in.Size, 1)
	in.declareValues(p)
	var waiting bool
	sim.Value(p.Component, "waiting", &waiting, sim.OneTrial)
	in.changed = func() { waiting = true }
	fill := func(m *tensor.Matrix) { copy(m.Row(0), in.values) }
	p.Handle(sim.Stimulate, p.Updates(), func(sim.Event) error {
		if waiting {
			p.Clamp(1, fill)
		}
		waiting = false
		return nil
	})
	return p
}

// RatesInput fires Poisson spikes at the rates in hertz that it is given, until
// it is given others.
type RatesInput struct{ neurons.Given }

func (r *RatesInput) build(e *sim.Engine, in *Inlet) (*sim.Population, error) {
	p, err := e.NewPopulation(in.Name, in.Size, r.Rates(&in.values))
	if err != nil {
		return nil, err
	}
	in.Kind = "rates"
	in.least = 0
	in.most = math.Nextafter32(float32(neurons.MaxRate(e.Dt)), 0)
	in.valid = fmt.Sprintf("a rate in hertz, from 0 to below %v", neurons.MaxRate(e.Dt))
	in.declareValues(p)
	return p, nil
}

// SpikesInput fires as many spikes as it is given, once, in the next tick.
type SpikesInput struct{ neurons.Given }

func (s *SpikesInput) build(e *sim.Engine, in *Inlet) (*sim.Population, error) {
	fire := func(b *sim.Block) (listed int) {
		given := in.values[b.Lo:b.Hi]
		copy(b.Counts, given)
		for i, count := range given {
			if count > 0 {
				b.Spikes[listed] = int32(b.Lo + i)
				listed++
			}
		}
		clear(given)
		return listed
	}
	p, err := e.NewPopulation(in.Name, in.Size, s.Spikes(fire))
	if err != nil {
		return nil, err
	}
	in.Kind = "spikes"
	in.least = 0
	in.most = 500
	in.whole = true
	in.valid = "a whole number of spikes, from 0 to 500"
	in.declareValues(p)
	return p, nil
}

// buildInputs adds the populations of the [input.NAME] tables to an engine.
func (d *Description) buildInputs(e *sim.Engine) (inlets []*Inlet, populations []*sim.Population, err error) {
	for _, name := range networks.Names(d.Input) {
		in := newInlet(name, d.Input[name].Size)
		p, err := d.Input[name].build(e, in)
		if err != nil {
			return nil, nil, under(schema.Key("input", name), err)
		}
		inlets = append(inlets, in)
		populations = append(populations, p)
	}
	return inlets, populations, nil
}

// modulatorInlets returns one for each modulator that is given its values.
func (d *Description) modulatorInlets(n *networks.Network) (inlets []*Inlet, err error) {
	for _, name := range networks.Names(n.Channels) {
		channel, ok := n.Channels[name].(*modulators.Channel)
		if !ok || channel.Give == nil {
			continue
		}
		if d.Input[name] != nil {
			return nil, sim.Refuse(schema.Key("modulator", name), "has the name of an input, so a step could not tell them apart")
		}
		in := newInlet(name, 1)
		in.Kind = "modulator"
		in.values = make([]float32, 1)
		in.changed = func() { channel.Give(in.values[0]) }
		inlets = append(inlets, in)
	}
	return inlets, nil
}

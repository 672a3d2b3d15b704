package recorders

import (
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("spikes", func() Probe { return new(Spikes) })
	sim.Register("voltage", func() Probe { return new(Voltage) })
	sim.Register("activity", func() Probe { return new(Activity) })
	sim.Register("signal", func() Probe { return new(Signal) })
	sim.Register("drives", func() Probe { return new(Drives) })
}

// Neurons selects neurons.
type Neurons struct {
	// A population, or a list of them.
	Population []string `toml:"population" names:"population" is:"required one-or-many"`
	// The neurons of each, counted from 0. Default: all.
	Neurons []int `toml:"neurons" range:"[0,)"`
	// Or else, how many of each, from the first on.
	First *int `toml:"first" range:"[1,)"`
}

// selection is the chosen neurons of one population.
type selection struct {
	*sim.Population
	label   float64
	neurons []int // ascending; nil for the first so many
	first   int
}

func selectNeurons(p *sim.Population, key string, neurons []int) (selection, error) {
	s := selection{Population: p, neurons: slices.Compact(slices.Sorted(slices.Values(neurons))), first: p.Size}
	if neurons != nil && (len(neurons) == 0 || slices.Max(neurons) >= p.Size) {
		return s, sim.Refuse(key, "%q has %d neurons, counted from 0; want some of them", p.Name, p.Size)
	}
	return s, nil
}

// each calls attach with the selection of every population.
func (s *Neurons) each(n *networks.Network, attach func(selection) error) error {
	if s.Neurons != nil && s.First != nil {
		return sim.Refuse("first", "replaces neurons; give one or the other")
	}
	for i, name := range s.Population {
		chosen, err := selectNeurons(n.Populations[name], "neurons", s.Neurons)
		if err != nil {
			return err
		}
		chosen.label = float64(i)
		if s.First != nil {
			chosen.first = min(*s.First, chosen.Size)
		}
		if err := attach(chosen); err != nil {
			return err
		}
	}
	return nil
}

func (s *Neurons) columns(more ...Column) []Column {
	return append([]Column{{"population", Label, s.Population}, {Name: "neuron"}}, more...)
}

func (s *selection) has(neuron int) bool {
	_, listed := slices.BinarySearch(s.neurons, neuron)
	return listed || s.neurons == nil && neuron < s.first
}

func (s *selection) each(visit func(neuron int)) {
	for _, neuron := range s.neurons {
		visit(neuron)
	}
	if s.neurons == nil {
		for neuron := range s.first {
			visit(neuron)
		}
	}
}

// Spikes records a row for each spike.
type Spikes struct{ Neurons }

// Attach implements [Probe].
func (s *Spikes) Attach(r *Recording, n *networks.Network) error {
	r.Declare(true, s.columns()...)
	return s.each(n, func(p selection) error {
		if p.Spiking == nil {
			return sim.Refuse("population", "%q has no spikes", p.Name)
		}
		return r.Sample(p.Period, func(row int) {
			for neuron, count := range p.Latest().Fired(row) {
				for ; count > 0 && p.has(neuron); count-- {
					r.Emit(p.label, float64(neuron))
				}
			}
		})
	})
}

// Samples selects neurons and times.
type Samples struct {
	Neurons
	// Time between samples. Default: the step of the population.
	Interval *sim.Duration `toml:"interval" range:"(0,)"`
}

// Signal records any signal that a neuron model offers, such as "slope".
type Signal struct {
	Samples
	// The signal.
	Name string `toml:"name" is:"required"`
}

// Attach implements [Probe].
func (s *Signal) Attach(r *Recording, n *networks.Network) error {
	return s.each(n, func(p selection) error {
		signal, ok := p.Signals[s.Name]
		if !ok {
			return sim.Refuse("population", "%q: %v", p.Name, schema.Unknown("signal", s.Name, networks.Names(p.Signals)))
		}
		r.Declare(true, s.columns(Column{Name: withUnit(s.Name, signal.Unit), Type: Float32})...)
		if s.Name == sim.ActivitySignal {
			p.WantActivity()
		}
		var values []float32
		sim.Slice(r.Component, "recorded values", &values, p.Size, sim.Scratch)
		return r.Sample(r.TicksOr(s.Interval, step(p.Population)), func(row int) {
			signal.Read(values, row)
			p.each(func(neuron int) { r.Emit(p.label, float64(neuron), float64(values[neuron])) })
		})
	})
}

// step returns the ticks between a population's updates, or 1 for an input.
func step(p *sim.Population) sim.Tick {
	if p.IsInput() {
		return 1
	}
	return p.Period
}

// Voltage records the membrane potential, after any reset.
type Voltage struct{ Samples }

// Attach implements [Probe].
func (v *Voltage) Attach(r *Recording, n *networks.Network) error {
	return (&Signal{v.Samples, sim.VoltageSignal}).Attach(r, n)
}

// Activity records the activity, which for spiking neurons is the filtered spike train.
type Activity struct{ Samples }

// Attach implements [Probe].
func (a *Activity) Attach(r *Recording, n *networks.Network) error {
	return (&Signal{a.Samples, sim.ActivitySignal}).Attach(r, n)
}

// Drives records what each projection of activity gives a population. For a
// layer, those are its forward, backward and lateral drives.
type Drives struct{ Samples }

// Attach implements [Probe].
func (d *Drives) Attach(r *Recording, n *networks.Network) error {
	var names []string
	return d.each(n, func(p selection) error {
		first := len(names)
		drivers := p.Drivers()
		for _, from := range drivers {
			names = append(names, from.Name)
		}
		if len(drivers) == 0 {
			return sim.Refuse("population", "no projection carries activity to %q", p.Name)
		}
		r.Declare(true, d.columns(Column{"projection", Label, names}, Column{Name: "drive", Type: Float32})...)
		return r.Sample(r.TicksOr(d.Interval, p.Period), func(row int) {
			for i, from := range drivers {
				drive := from.Drive.Row(row)
				scale := from.DriveScale(row)
				p.each(func(neuron int) { r.Emit(p.label, float64(neuron), float64(first+i), float64(scale*drive[neuron])) })
			}
		})
	})
}

package experiment

import (
	"cmp"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// Output is an [output.NAME] table: what the program that steps the network
// reads after each step, with a value for each neuron. It changes nothing.
type Output struct {
	// The population.
	Population string `toml:"population" names:"population" is:"required"`
	// "spikes" counts them over the step. "activity", "voltage" or any other signal
	// of the model is read at the step's end. Default: spikes if there are any, or else activity.
	Signal string `toml:"signal"`
}

// spikesSignal is the one signal that is counted, and not read.
const spikesSignal = "spikes"

// Outlet is an output in a running network.
type Outlet struct {
	Name   string `json:"name"`
	Signal string `json:"signal"`
	// Unit is that of the values, if they have one.
	Unit string `json:"unit"`
	Size int    `json:"size"`

	values []float32
	read   func(dst []float32, row int) // nil for spikes
}

// Values returns a value for each neuron. The slice is valid until the next step.
func (o *Outlet) Values() []float32 {
	if o.read != nil {
		o.read(o.values, 0)
	}
	return o.values
}

func (o *Output) build(name string, n *networks.Network) (*Outlet, error) {
	p := n.Populations[o.Population]
	c := n.Component("output", name)
	out := &Outlet{Name: name, Size: p.Size}
	sim.Slice(c, "values", &out.values, p.Size, sim.Unsaved)

	signals := networks.Names(p.Signals)
	usual := sim.ActivitySignal
	if p.Spiking != nil {
		signals = append(signals, spikesSignal)
		usual = spikesSignal
	}
	var known bool
	out.Signal, known = schema.Match(cmp.Or(o.Signal, usual), signals)
	switch {
	case !known:
		return nil, sim.Refuse("signal", "%q: %v", p.Name, schema.Unknown("signal", o.Signal, signals))
	case out.Signal == spikesSignal:
		c.Handle(sim.Observe, p.Updates(), func(sim.Event) error {
			for neuron, count := range p.Latest().Fired(0) {
				out.values[neuron] += count
			}
			return nil
		})
		return out, nil
	case out.Signal == sim.ActivitySignal:
		p.WantActivity()
	}
	out.Unit = p.Signals[out.Signal].Unit
	out.read = p.Signals[out.Signal].Read
	return out, nil
}

// buildOutputs adds the [output.NAME] tables to a network.
func (d *Description) buildOutputs(n *networks.Network) (outlets []*Outlet, err error) {
	var problems sim.Problems
	for _, name := range networks.Names(d.Output) {
		out, err := d.Output[name].build(name, n)
		problems.Include(schema.Key("output", name), err)
		outlets = append(outlets, out)
	}
	return outlets, problems.Err()
}

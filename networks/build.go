package networks

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/lesions"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/labelled"
)

// The names of the inputs that labelled trials provide; see package labelled.
const (
	Image    = string(labelled.Image)
	Label    = string(labelled.Label)
	Mismatch = string(labelled.Mismatch)
	Truth    = string(labelled.Truth)
)

// The roles of a network's components, which are also the families of their tables.
const (
	populationRole = "population"
	projectionRole = "projection"
	modulatorRole  = "modulator"
	plasticityRole = "plasticity"
	disruptionRole = "disruption"
)

// Network is a description, built on an engine.
type Network struct {
	*sim.Engine
	Populations map[string]*sim.Population // with the inputs
	Readout     []*sim.Population          // those whose surprise chooses a label
	Projections []*sim.Projection
	Channels    map[string]sim.Channel

	warnings []string
}

// Build declares a checked and expanded description on an engine, but for its
// plasticity, which [Description.Attach] adds. It allocates little.
func (d *Description) Build(e *sim.Engine, inputs ...*sim.Population) (*Network, error) {
	n := &Network{Engine: e, Populations: map[string]*sim.Population{}, Channels: map[string]sim.Channel{}}
	for _, input := range inputs {
		n.Populations[input.Name] = input
	}
	for _, stage := range []func(*Network, *sim.Problems){d.buildPopulations, d.buildProjections, d.buildGuards, d.buildChannels, d.buildLesions} {
		var problems sim.Problems
		stage(n, &problems)
		if len(problems) > 0 {
			return nil, problems
		}
	}
	return n, nil
}

func (d *Description) buildPopulations(n *Network, problems *sim.Problems) {
	for _, name := range Names(d.Population) {
		table := d.Population[name]
		if n.Populations[name] != nil {
			problems.Add(tableKey(populationRole, name), "has the name of an input")
			continue
		}
		p, err := n.NewPopulation(name, table.Size, d.Neuron[table.Neuron])
		if err != nil {
			problems.Include(tableKey("neuron", table.Neuron), err)
			continue
		}
		n.Populations[name] = p
		if table.Inhibitory != nil {
			problems.Include(tableKey(populationRole, name), followDale(p, *table.Inhibitory))
		}
		if table.Readout {
			n.Readout = append(n.Readout, p)
		}
	}
}

// followDale makes a share of a population's neurons inhibitory, and the others excitatory.
func followDale(p *sim.Population, share float64) error {
	inhibitory := int(math.Round(share * float64(p.Size)))
	if share > 0 && inhibitory == 0 || share < 1 && inhibitory == p.Size {
		return sim.Refuse("inhibitory", "%v of %d neurons rounds to %d, so all would have one sign", share, p.Size, inhibitory)
	}
	p.Dale = true
	p.Excitatory = p.Size - inhibitory
	return nil
}

func (d *Description) buildProjections(n *Network, problems *sim.Problems) {
	for _, name := range Names(d.Projection) {
		table := d.Projection[name]
		p, err := table.Build(n.Component(projectionRole, name), n.Populations[table.From], n.Populations[table.To])
		problems.Include(tableKey(projectionRole, name), err)
		n.Projections = append(n.Projections, p)
	}
}

func (d *Description) buildChannels(n *Network, problems *sim.Problems) {
	for _, name := range Names(d.Modulator) {
		channel, err := d.Modulator[name].Build(n.Component(modulatorRole, name), n.Populations)
		if err != nil {
			problems.Include(tableKey(modulatorRole, name), err)
			continue
		}
		for _, applied := range d.ActiveDisruptions() {
			table := d.Disruption[applied]
			if table.Modulator == name {
				problems.Include(tableKey(disruptionRole, applied), table.Build(n.Component(disruptionRole, applied), channel))
			}
		}
		problems.Include(tableKey(modulatorRole, name), d.Modulator[name].Connect(channel, n.Populations))
		n.Channels[name] = channel
		for _, listener := range Names(n.Populations) {
			p := n.Populations[listener]
			if slices.Contains(p.Modulators, name) {
				p.Hear(name, channel.Level(p))
			}
		}
	}
}

func (d *Description) buildLesions(n *Network, problems *sim.Problems) {
	circuit := &lesions.Circuit{Projections: n.Projections, Populations: n.Populations}
	for _, name := range d.ActiveDisruptions() {
		if d.Disruption[name].IsOnCircuit() {
			problems.Include(tableKey(disruptionRole, name), circuit.Disrupt(n.Component(disruptionRole, name), d.Disruption[name]))
		}
	}
}

// ActiveDisruptions names those that apply, in order.
func (d *Description) ActiveDisruptions() []string {
	if d.Disruptions == nil {
		return Names(d.Disruption)
	}
	return d.Disruptions
}

// Attach makes a built network plastic.
func (d *Description) Attach(n *Network) error { return d.eachRule(n, sim.Rule.Attach) }

// Transmit is Attach for a network that does not learn. It adds only what rules do to the spikes on their way.
func (d *Description) Transmit(n *Network) error {
	return d.eachRule(n, func(rule sim.Rule, _ *sim.Component, site sim.Site) error {
		transmitter, transmits := rule.(sim.Transmitter)
		if !transmits {
			return nil
		}
		return transmitter.Transmit(site)
	})
}

func (d *Description) eachRule(n *Network, attach func(sim.Rule, *sim.Component, sim.Site) error) error {
	plastic := map[string][]*sim.Projection{}
	for _, p := range n.Projections {
		rule := d.Projection[p.Name].Plasticity
		if rule != "" {
			plastic[rule] = append(plastic[rule], p)
		}
	}
	var problems sim.Problems
	for _, name := range Names(plastic) {
		c := n.Component(plasticityRole, name)
		sim.Follow(c, d.Plasticity[name])
		err := attach(d.Plasticity[name], c, sim.Site{Projections: plastic[name], Populations: n.Populations, Channels: n.Channels})
		problems.Include(tableKey(plasticityRole, name), err)
	}
	return problems.Err()
}

// Warnings returns what the models have to say about the run so far.
func (n *Network) Warnings() []string {
	warnings := slices.Clone(n.warnings)
	for _, name := range Names(n.Populations) {
		warn := n.Populations[name].Warning
		if warn != nil && warn() != "" {
			warnings = append(warnings, fmt.Sprintf("population %s: %s", name, warn()))
		}
	}
	for _, p := range n.Projections {
		if !p.Plastic && onlyZeros(p) {
			warnings = append(warnings, fmt.Sprintf("projection %s delivers nothing: all its weights are zero, and none learns", p.Name))
		}
	}
	return warnings
}

// onlyZeros reports whether a projection has synapses, and no weight but zero.
func onlyZeros(p *sim.Projection) bool {
	synapses := 0
	nonzero := false
	for pre := 0; pre < p.Source.Size && !nonzero; pre++ {
		p.Each(pre, func(_ int, weight float64) {
			synapses++
			nonzero = nonzero || weight != 0
		})
	}
	return synapses > 0 && !nonzero
}

func tableKey(family, name string) string { return schema.Key(family, name) }

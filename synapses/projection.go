// Package synapses wires projections and delivers through them.
//
// A projection carries either its source's activity, which becomes part of the
// target's drive, or its spikes, which arrive as pulses. Its synapses are stored
// in one of three ways, which others see only as [sim.Synapses]:
//
//	dense    all-to-all activity: a matrix
//	masked   plastic activity through many of the pairs: a matrix with gaps
//	sparse   anything else: compressed rows
package synapses

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Projection describes synapses from one population to another: a
// [projection.NAME] table. A table without from or to amends the projection of
// that name that [network] stands for.
type Projection struct {
	sim.Amendment
	// The source population.
	From string `toml:"from" names:"population" is:"required"`
	// The target population.
	To string `toml:"to" names:"population" is:"required"`
	// What the synapses carry. Default: spikes if the source has any, or else activity.
	Signal string `toml:"signal" choices:"spikes activity" is:"optional"`
	// Which neurons are joined: a table with a kind, such as { kind = "bernoulli", probability = 0.1 }.
	Connect Connector `toml:"connect"`
	// Within one population, whether a neuron may be joined to itself. Default: true.
	Autapses *bool `toml:"autapses"`
	Weights
	// Time from the source's update to the end of the target's update that
	// takes it in. Default: dt, the least possible.
	Delay *sim.Duration `toml:"delay" range:"(0,)"`
	// Or else a delay for each synapse of a fixed projection of spikes: a table such as { mean = "1.5ms", deviation = "0.75ms" }.
	Delays *Delays `toml:"delays"`
	// Divide the source's activity by its root mean square.
	Normalize bool `toml:"normalize"`
	// Where the target's model tells inputs apart, which one this is. Default: the usual one.
	Receptor string `toml:"receptor"`
	// Also send the target's activity times its slope back through the same
	// weights, negated, as predictive coding does.
	Reciprocal bool `toml:"reciprocal"`
	// The [plasticity.NAME] table that changes the weights. Default: none.
	Plasticity string `toml:"plasticity" names:"plasticity" is:"optional"`
	// Multiplies that rule's learning rate.
	RateFactor float64 `toml:"rate_factor" range:"[0,)"`
}

// SetDefaults sets what a table may leave out.
func (d *Projection) SetDefaults() {
	d.Connect = new(AllToAll)
	d.Distribution = "normal"
	d.Sign = "auto"
	d.OutOfBounds = "redraw"
	d.RateFactor = 1
}

// maskedDensity is the share of all pairs from which a product with the whole
// matrix is faster than visiting the synapses one by one.
const maskedDensity = 1.0 / 32

// maxListed limits the synapses of a projection that is no matrix, so that a place takes four bytes.
const maxListed = 4_000_000_000

// Build adds the projection to a network.
func (d *Projection) Build(c *sim.Component, source, target *sim.Population) (*sim.Projection, error) {
	p := &sim.Projection{
		Component:  c,
		Source:     source,
		Target:     target,
		Delay:      c.TicksOr(d.Delay, 1),
		Normalize:  d.Normalize,
		Receptor:   d.Receptor,
		RateFactor: d.RateFactor,
		Plastic:    d.Plasticity != "",
	}
	spikes := d.Signal == "spikes" || d.Signal == "" && source.Spiking != nil
	if err := d.check(p, spikes); err != nil {
		return nil, err
	}
	if spikes {
		p.CarriesSpikes = true
		p.Unit = target.PortOf(d.Receptor).Unit
	}
	if source.IsCurrent {
		p.Conversion = &tensor.Matrix{Rows: 1, Cols: 1, Data: []float32{float32(target.DrivePerPicoampere)}}
	}
	wiring, err := d.wire(p)
	if err != nil {
		return nil, err
	}
	delays, err := d.newSpread(p, wiring, spikes)
	if err != nil {
		return nil, err
	}
	d.setBounds(p, wiring)
	_, allToAll := d.Connect.(*AllToAll)
	complete := allToAll && !spikes && d.hasAutapses()
	if err := cmp.Or(d.checkComplete(p, wiring, complete), d.checkWeights(p, wiring)); err != nil {
		return nil, err
	}

	sim.Value(c, "delivered", &p.Delivered, sim.OneTrial)
	// Loading a snapshot changes the weights.
	c.Internal().Store(sim.WholeRun, func(*sim.Arrays) {}, func(*sim.Arrays) { p.Version++ })
	start := newStart(&d.Weights, p, wiring)
	density := float64(wiring.Synapses) / float64(source.Size) / float64(target.Size)
	switch {
	case delays != nil:
		p.Delay = delays.least
		newDelayed(p, newSparse(p, wiring, start, delays), wiring)
	case spikes:
		newPulses(p, newSparse(p, wiring, start, nil), wiring)
	case complete:
		matrix := newDense(p, start)
		newDrive(p, matrix, wiring)
		if d.Reciprocal {
			return p, newReciprocal(p, matrix)
		}
	case (p.Plastic || allToAll) && wiring.Distinct && density >= maskedDensity:
		newDrive(p, newMasked(p, wiring, start), wiring)
	default:
		newDrive(p, newSparse(p, wiring, start, nil), wiring)
	}
	return p, nil
}

func (d *Projection) hasAutapses() bool { return d.Autapses == nil || *d.Autapses }

// WiredAs reports whether two tables join the same pairs.
func (d *Projection) WiredAs(other *Projection) bool {
	return reflect.DeepEqual(d.Connect, other.Connect) && d.hasAutapses() == other.hasAutapses()
}

func (d *Projection) wire(p *sim.Projection) (wiring Wiring, err error) {
	if d.hasAutapses() {
		wiring, err = d.Connect.Wire(p.Source.Size, p.Target.Size)
	} else {
		wiring, err = withoutAutapses(d.Connect, p.Source.Size)
	}
	var problems sim.Problems
	problems.Include("connect", err)
	// Each listed synapse has two neurons, a weight, a delay and its place in the order.
	p.Reserve(28 * int64(len(wiring.listed.Pre)))
	return wiring, problems.Err()
}

// check compares the keys with the populations.
func (d *Projection) check(p *sim.Projection, spikes bool) error {
	target := p.Target
	receptors := target.Receptors
	if spikes {
		receptors = slices.Sorted(maps.Keys(target.Ports))
	}
	switch {
	case target.IsInput() || target.IgnoresDrive:
		return sim.Refuse("to", "%q is an input, which takes no synapses", target.Name)
	case !spikes && target.NoDrive != "":
		return sim.Refuse("to", "%q cannot take the activity of %q: %s", target.Name, p.Source.Name, target.NoDrive)
	case p.Source.NoActivity != "":
		return sim.Refuse("from", "%q has nothing to send: %s", p.Source.Name, p.Source.NoActivity)
	case spikes && p.Source.Spiking == nil:
		return sim.Refuse("signal", "is \"spikes\", but %q has none", p.Source.Name)
	case spikes && target.Port == nil && len(receptors) == 0:
		return sim.Refuse("to", "%q cannot take spikes as pulses; for their filtered train, set signal = \"activity\"", target.Name)
	case d.Receptor != "" && !slices.Contains(receptors, d.Receptor):
		return sim.Refuse("receptor", "%q has no receptor %q for what this projection carries (have: %v)", target.Name, d.Receptor, receptors)
	case spikes && target.PortOf(d.Receptor) == nil:
		return sim.Refuse("receptor", "is missing; %q has %v", target.Name, receptors)
	case spikes && d.Normalize:
		return sim.Refuse("normalize", "applies to activity, and this projection carries spikes")
	case p.Source.IsCurrent && target.DrivePerPicoampere == 0:
		return sim.Refuse("to", "%q cannot take a current; of the built-in models lif can, and equations with a parameter unit_current", target.Name)
	case p.Source.IsCurrent && d.Normalize:
		return sim.Refuse("normalize", "applies to activity, and this projection carries a current")
	case !d.hasAutapses() && p.Source != target:
		return sim.Refuse("autapses", "applies to a projection from a population to itself")
	case p.Delay > sim.MaxKeep:
		return sim.Refuse("delay", "%v is more than %d ticks", *d.Delay, sim.MaxKeep)
	}
	return nil
}

// checkComplete refuses what needs a complete matrix where there is none.
func (d *Projection) checkComplete(p *sim.Projection, wiring Wiring, complete bool) error {
	switch {
	case int64(wiring.Most) > maxListed && !complete:
		return sim.Refuse("connect", "makes about %d synapses, which is over the limit of %d, or of what memory holds", wiring.Synapses, int64(maxListed))
	case d.Distribution == "orthogonal" && (!complete || p.Source.Size != p.Target.Size):
		return sim.Refuse("distribution", "orthogonal weights need all-to-all activity between populations of one size; use \"normal\"")
	case d.Reciprocal && !complete:
		return sim.Refuse("reciprocal", "needs all-to-all activity")
	}
	return nil
}

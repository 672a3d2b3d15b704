package sim

import (
	"fmt"

	"github.com/etasim/etasim/sim/tensor"
)

// Projection is a group of synapses from one population to another, as rules
// see it. Package synapses builds projections and delivers through them.
type Projection struct {
	*Component
	Source, Target *Population
	// Synapses hold the wiring and the weights.
	Synapses Synapses
	// Delay is at least one tick: with that, the target reads what the source
	// published before the current tick. Where synapses differ, it is the least.
	Delay Tick
	// Receptor names one of the target's Receptors or Ports, or is empty.
	Receptor string
	// Normalize divides the source's activity by its root mean square.
	Normalize bool
	// RateFactor multiplies the rule's learning rate.
	RateFactor float64
	// Unit is that of the weights. Pulses have that of their port, and activity has none.
	Unit string
	// Min and Max bound the weights; see also [Projection.Bounds].
	Min, Max float32
	// Saved is set if the weights are saved with a run. Those of a fixed sparse
	// projection are not: they follow from the seed, and may be huge.
	Saved bool
	// CarriesSpikes is set for a projection of spikes, and not of activity.
	CarriesSpikes bool
	// Relay, if a rule sets it, says what spikes deliver, in place of the weights.
	Relay Relay
	// Watch, if a rule sets it, returns one of the rule's variables. Call it while building.
	Watch func(name string) (SynapseVariable, error)
	// Plastic is set if a rule changes the weights.
	Plastic bool
	// Current, if set, returns the present weight at a place, whose stored one a
	// rule brings up to date only when a spike needs it.
	Current func(place int) float64
	// Version counts changes of the weights. Whoever changes them adds one.
	Version int64
	// Delivered is the number of the source's frame behind the current drive.
	Delivered int64
	// Drive is that frame's activity times the weights, still without its Scale.
	Drive tensor.Matrix
	// Conversion, if set, holds the one factor that turns a source's current into drive.
	Conversion *tensor.Matrix
	// Reciprocal, if set, is the way back through the same synapses.
	Reciprocal *Projection

	factor *tensor.Matrix
	row    []Synapse // room for Each
}

// Synapses hold a projection's wiring and weights, in whatever way suits them.
//
// Each synapse has a place, which indexes the weights and any other slice of
// length Len, such as a gradient. Places that no synapse has may hold anything.
// As an array, weights have the shape [pre, post] if every pair is joined and
// activity is carried. Otherwise they are a list, ordered by source, by delay and by target.
type Synapses interface {
	Layout
	// Row appends the synapses of one source neuron to a list, in order.
	Row(list []Synapse, pre int) []Synapse
	// Weight returns the weight at a place.
	Weight(place int) float32
	// Weights returns the weights by place, for the caller to change. Call
	// Commit for what has changed, and add one to the projection's Version.
	Weights() []float32
	// Commit brings the weights at the places [lo, hi) back within their bounds
	// and their wiring. It may be called for several ranges at once.
	Commit(lo, hi int)
	// Accumulate sets the sum at each synapse's place to Σ pre[row, source]·post[row, target],
	// or adds that to it. A share of the pool does so, by its next Wait. If then
	// is not nil, it is called for each range of places that is finished.
	Accumulate(share tensor.Share, sum []float32, pre *tensor.Matrix, post *tensor.Panels, add bool, then func(lo, hi int))
}

// Synapse is one of a source neuron's synapses.
type Synapse struct{ Place, Post int }

// Keep makes a delivered frame stay readable for that many ticks after the
// target's next update is due.
func (p *Projection) Keep(ticks Tick) { p.Source.Keep(p.Delay + p.Target.Period - 1 + ticks) }

// Bounds returns the least and the greatest weight of a source neuron's
// synapses: Min and Max, narrowed to one sign under Dale's law.
func (p *Projection) Bounds(pre int) (low, high float32) {
	switch {
	case !p.Source.Dale:
		return p.Min, p.Max
	case pre < p.Source.Excitatory:
		return max(p.Min, 0), p.Max
	}
	return p.Min, min(p.Max, 0)
}

// CheckWeight refuses a weight that a source neuron's synapses cannot have.
func (p *Projection) CheckWeight(pre int, weight float32) error {
	low, high := p.Bounds(pre)
	switch {
	case weight < p.Min || weight > p.Max:
		return fmt.Errorf("has the weight %v%s, outside the projection's bounds, %v to %v", weight, p.Unit, p.Min, p.Max)
	case weight < low || weight > high:
		return fmt.Errorf("has the weight %v from neuron %d, against Dale's law: the first %d neurons of %q excite, and the others inhibit",
			weight, pre, p.Source.Excitatory, p.Source.Name)
	}
	return nil
}

// Each calls visit for every synapse of one source neuron, in order.
func (p *Projection) Each(pre int, visit func(post int, weight float64)) {
	row := p.Synapses.Row(p.row[:0], pre)
	p.row = nil // visit may call Each too
	for _, s := range row {
		if p.Current != nil {
			visit(s.Post, p.Current(s.Place))
		} else {
			visit(s.Post, float64(p.Synapses.Weight(s.Place)))
		}
	}
	p.row = row
}

// Export returns a copy of the weights as an array; see [Synapses].
func (p *Projection) Export() []float32 {
	count := 1
	for _, length := range p.Synapses.Shape() {
		count *= length
	}
	if p.Current == nil && p.Saved {
		weights := make([]float32, count)
		gather(weights, p.Synapses.Weights(), p.Synapses)
		return weights
	}
	weights := make([]float32, 0, count)
	for pre := range p.Source.Size {
		p.Each(pre, func(_ int, weight float64) { weights = append(weights, float32(weight)) })
	}
	return weights
}

// Import is the inverse of Export. It refuses weights outside their bounds.
func (p *Projection) Import(weights []float32) error {
	rest := weights
	for pre := range p.Source.Size {
		p.row = p.Synapses.Row(p.row[:0], pre)
		if len(rest) < len(p.row) {
			return fmt.Errorf("has too few weights, %d, for the shape %v", len(weights), p.Synapses.Shape())
		}
		for _, weight := range rest[:len(p.row)] {
			if err := p.CheckWeight(pre, weight); err != nil {
				return err
			}
		}
		rest = rest[len(p.row):]
	}
	if len(rest) > 0 {
		return fmt.Errorf("has too many weights, %d, for the shape %v", len(weights), p.Synapses.Shape())
	}
	scatter(p.Synapses.Weights(), weights, p.Synapses)
	p.Saved = true
	p.Version++
	return nil
}

// Scale returns the factor on what each row of one of the source's frames delivers.
func (p *Projection) Scale(frame int64) *tensor.Matrix {
	if p.Normalize {
		return &p.Source.Frame(frame).Norm
	}
	if p.Conversion != nil {
		return p.Conversion
	}
	return &one
}

var one = tensor.Matrix{Rows: 1, Cols: 1, Data: []float32{1}}

// Rule describes a kind of plasticity: a [plasticity.NAME] table.
type Rule interface {
	// Attach declares the state and handlers that change the projections' weights.
	Attach(c *Component, site Site) error
}

// Transmitter is a rule that may also change what spikes deliver, as short-term plasticity does.
type Transmitter interface {
	// Transmit is Attach for a network that does not learn, such as that of a test.
	Transmit(site Site) error
}

// SynapseVariable is a value that a rule keeps for each synapse and trial.
type SynapseVariable struct {
	Unit string
	// Each visits the synapses of one source neuron, in order.
	Each func(row, pre int, visit func(post int, value float32))
}

// Relay holds what a projection's spikes are about to deliver.
type Relay interface {
	// Due returns the number of synaptic events since it was last asked.
	Due() (events int)
	// Deliver adds what they brought, times a gain, to a block's part of the port.
	Deliver(excitatory, inhibitory []float32, b *Block, gain float32)
}

// Site is where a rule works: its projections, and the network around them.
type Site struct {
	Projections []*Projection
	Populations map[string]*Population
	Channels    map[string]Channel
}

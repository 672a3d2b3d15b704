package plasticity

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// relay holds what on_pre has passed on, until the target's update fetches it.
// It implements [sim.Relay].
type relay struct {
	*sim.Component
	size int
	// For each trial and target. The negative amounts are apart only if the port keeps them so.
	positive, negative []float32
	events             int
}

func newRelay(m *synapseModel) *relay {
	p := m.projection
	r := &relay{Component: m.component, size: p.Target.Size}
	declareState(m, "on the way", &r.positive, perTarget, r.MaxRows, sim.OneTrial)
	port := p.Target.PortOf(p.Receptor)
	if port.Excitatory != port.Inhibitory {
		declareState(m, "on the way, inhibitory", &r.negative, perTarget, r.MaxRows, sim.OneTrial)
	}
	sim.Value(r.Component, "events on the way", &r.events, sim.OneTrial)
	return r
}

func (r *relay) add(row int, amounts []float32, targets []int32) {
	r.events += len(amounts)
	positive := r.positive[row*r.size:][:r.size]
	for i, target := range targets[:len(amounts)] {
		if r.negative != nil && amounts[i] < 0 {
			r.negative[row*r.size+int(target)] += amounts[i]
		} else {
			positive[target] += amounts[i]
		}
	}
}

func (r *relay) Due() (events int) {
	events = r.events
	r.events = 0
	return events
}

func (r *relay) Deliver(excitatory, inhibitory []float32, b *sim.Block, gain float32) {
	r.hand(excitatory, r.positive, b, gain)
	if r.negative != nil {
		r.hand(inhibitory, r.negative, b, gain)
	}
}

func (r *relay) hand(port, amounts []float32, b *sim.Block, gain float32) {
	amounts = amounts[b.Row*r.size:][b.Lo:b.Hi]
	tensor.Axpy(port, amounts, gain)
	clear(amounts)
}

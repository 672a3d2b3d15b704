package sim

import "github.com/etasim/etasim/sim/tensor"

// ReceivePulses has each update fetch a projection's spikes into the port.
func (p *Population) ReceivePulses(from *Projection, pulses Pulses) {
	if len(p.pulses) == 0 {
		p.PerTrial("excitatory pulses", p.Port.Excitatory)
		if p.Port.Inhibitory != p.Port.Excitatory {
			p.PerTrial("inhibitory pulses", p.Port.Inhibitory)
		}
	}
	p.Incoming, p.pulses = append(p.Incoming, from), append(p.pulses, pulses)
}

// Pulses delivers spikes as part of their target's update, by the same thread,
// which thus has the port in its cache.
type Pulses interface {
	// Collect finds the spikes that are due, and returns the number of distinct
	// trials among them, or zero if there are none.
	Collect() (rows int)
	// Add adds them to a block's part of the port. The block is one segment of
	// one of that many rows.
	Add(excitatory, inhibitory []float32, b *Block, segment, rows int)
}

// moat is the number of values that keep a block's copy of the port out of the
// reach of another core's prefetcher.
const moat = 2 << 10

// stage gives each segment room for its own copy of the port, if threads share the population.
func (p *Population) stage() {
	for i := 0; len(p.pulses) > 0 && p.Segments > 1 && !p.byRow() && i < p.Segments; i++ {
		p.staging = append(p.staging, tensor.Alloc(2 * (p.Width + moat))[moat:])
	}
}

// addPulses adds those that are due. Where two threads scatter on either side
// of a border in the port, their cores keep taking its cache lines from one
// another. So each scatters into a copy.
func (p *Population) addPulses(b *Block, segment int) {
	port := [2][]float32{b.Of(p.Port.Excitatory), b.Of(p.Port.Inhibitory)}
	into, parts := port, 0
	if p.staging != nil {
		own, n := p.staging[segment], b.Hi-b.Lo
		if into, parts = [2][]float32{own[:n], own[:n]}, 1; p.Port.Inhibitory != p.Port.Excitatory {
			into[1], parts = own[p.Width:][:n], 2
		}
	}
	for i := range parts {
		copy(into[i], port[i])
	}
	for _, pulses := range p.due {
		pulses.Add(into[0], into[1], b, segment, p.current.Rows)
	}
	for i := range parts {
		copy(port[i], into[i])
	}
}

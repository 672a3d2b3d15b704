package sim

import (
	"cmp"
	"slices"

	"github.com/etasim/etasim/sim/tensor"
)

// Port is where projections add the weights of arriving spikes, just before
// Step. Its matrices are declared with [Population.PerTrial] by the first
// projection that needs them, and have no data without one.
type Port struct {
	// Unit is the one that weights must have: "mV", "pA" or "nS".
	Unit string
	// Positive weights go to Excitatory, and negative ones to Inhibitory. The
	// two may be one matrix.
	Excitatory, Inhibitory *tensor.Matrix
	// Late is set if a pulse acts only from the update after its arrival. It is
	// then added that much later.
	Late bool
}

// NewPort returns a port that adds weights of either sign to one matrix.
func NewPort(unit string, into *tensor.Matrix) *Port {
	return &Port{Unit: unit, Excitatory: into, Inhibitory: into}
}

// PortOf returns the port that a projection's receptor names, or nil.
func (n *Neurons) PortOf(receptor string) *Port {
	if receptor == "" {
		return n.Port
	}
	return n.Ports[receptor]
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

// ports holds what a population needs to take in pulses.
type ports struct {
	matrices []*tensor.Matrix // of all ports in use, each once
	senders  []sender
	due      []*sender   // those with spikes for the update under way
	staging  [][]float32 // for each segment a copy of its part of the matrices, or nil
}

// sender is a projection of spikes, with the indices of the matrices that it adds to.
type sender struct {
	Pulses
	excitatory, inhibitory int
}

// ReceivePulses has each update fetch a projection's spikes into the port that
// its receptor names.
func (p *Population) ReceivePulses(from *Projection, pulses Pulses) {
	port := p.PortOf(from.Receptor)
	excitatory := p.portMatrix(cmp.Or(from.Receptor, "excitatory"), port.Excitatory)
	inhibitoryName := "inhibitory"
	if from.Receptor != "" {
		inhibitoryName = from.Receptor + " inhibitory"
	}
	inhibitory := p.portMatrix(inhibitoryName, port.Inhibitory)
	p.Incoming = append(p.Incoming, from)
	p.senders = append(p.senders, sender{pulses, excitatory, inhibitory})
}

// portMatrix returns the index of a port's matrix, and declares it if it is new.
// A matrix that the model has declared itself, such as a conductance, stays as it is.
func (p *Population) portMatrix(name string, m *tensor.Matrix) int {
	if i := slices.Index(p.matrices, m); i >= 0 {
		return i
	}
	if !slices.Contains(p.forking, m) {
		p.PerTrial(name+" pulses", m)
	}
	p.matrices = append(p.matrices, m)
	return len(p.matrices) - 1
}

// collectPulses lists the senders that have spikes due, and returns the most
// distinct trials that any has.
func (p *Population) collectPulses() (rows int) {
	p.due = p.due[:0]
	for i := range p.senders {
		n := p.senders[i].Collect()
		if n > 0 {
			rows = max(rows, n)
			p.due = append(p.due, &p.senders[i])
		}
	}
	return rows
}

// stagingMargin is the number of values on either side of a segment's copy that
// keep it out of the reach of another core's prefetcher.
const stagingMargin = 2 << 10

// allocateStaging gives each segment room for its own copy of the ports, if
// threads share the population.
func (p *Population) allocateStaging() {
	if len(p.senders) == 0 || p.segments == 1 || p.byRow() {
		return
	}
	for range p.segments {
		room := tensor.Alloc(len(p.matrices)*p.width + 2*stagingMargin)
		p.staging = append(p.staging, room[stagingMargin:])
	}
}

// addPulses adds those that are due. Where two threads scatter on either side
// of a border in a port, their cores keep taking its cache lines from one
// another. So each scatters into a copy.
func (p *Population) addPulses(b *Block, segment int) {
	rows := p.current.Rows
	if p.staging == nil {
		for _, s := range p.due {
			s.Add(b.Of(p.matrices[s.excitatory]), b.Of(p.matrices[s.inhibitory]), b, segment, rows)
		}
		return
	}
	staged := func(matrix int) []float32 { return p.staging[segment][matrix*p.width:][:b.Hi-b.Lo] }
	for i, m := range p.matrices {
		copy(staged(i), b.Of(m))
	}
	for _, s := range p.due {
		s.Add(staged(s.excitatory), staged(s.inhibitory), b, segment, rows)
	}
	for i, m := range p.matrices {
		copy(b.Of(m), staged(i))
	}
}

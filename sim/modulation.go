package sim

import "github.com/etasim/etasim/sim/tensor"

// Modulation is how a population reads a modulator. It acts on the input, so it
// works for every neuron model.
type Modulation struct {
	Level *tensor.Matrix // one value for each trial
	// All synaptic input is multiplied by 1 + Gain·level, and Excitability·level
	// is then added to the drive.
	Gain, Excitability float32
}

// Modulate adds a modulation. Call it while building.
func (p *Population) Modulate(m Modulation) { p.modulations = append(p.modulations, m) }

// Hear gives the population the level of one of its model's Modulators. Call it while building.
func (p *Population) Hear(name string, level *tensor.Matrix) {
	if p.Levels == nil {
		p.Levels = map[string]*tensor.Matrix{}
	}
	p.Levels[name] = level
}

// InputGain returns the factor on a trial's synaptic input.
func (p *Population) InputGain(row int) float32 {
	gain := float32(1)
	for _, m := range p.modulations {
		gain *= 1 + m.Gain*m.Level.At(row, 0)
	}
	return gain
}

func (p *Population) modulateDrive(b *Block) {
	var bias float32
	for _, m := range p.modulations {
		bias += m.Excitability * m.Level.At(b.Row, 0)
	}
	gain := p.InputGain(b.Row)
	for i, u := range b.Drive {
		b.Drive[i] = gain*u + bias
	}
}

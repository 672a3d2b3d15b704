package neurons

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// maxStepsPerTau is the most steps in a membrane's time constant for which
// float32 will do. With more, one step's change comes so near the rounding of
// the potential that spikes drift, and at last the potential stalls.
const maxStepsPerTau = 500

// fineMembrane does what [tensor.Membrane] does, in float64. A potential is the
// sum of its float32 value and a remainder.
type fineMembrane struct {
	solution
	remainder tensor.Matrix
}

func newFineMembrane(p *sim.Population, exact solution) *fineMembrane {
	m := &fineMembrane{solution: exact}
	p.PerTrial("voltage remainder", &m.remainder)
	p.AddLoad(8 * p.Size)
	return m
}

// step advances a block, lists the neurons that have reached the threshold, and returns how many.
func (m *fineMembrane) step(b *sim.Block, c *cells, clock float32) (fired int) {
	voltage := b.Of(&c.voltage)
	remainder := b.Of(&m.remainder)
	exc := b.Of(&c.exc)
	inh := b.Of(&c.inh)
	adaptation := b.Of(&c.adaptation)
	until := b.Of(&c.until)
	for i := range voltage {
		v := float64(voltage[i]) + float64(remainder[i])
		v += m.bias + m.leak*v + m.excGain*decay(exc, i, m.excDecay) + m.inhGain*decay(inh, i, m.inhDecay)
		if b.Drive != nil {
			v += m.driveGain * float64(b.Drive[i])
		}
		threshold := m.threshold + m.adaptationDecay*decay(adaptation, i, m.adaptationDecay)
		if until != nil && clock < until[i] {
			continue
		}
		if v < m.floor {
			v = m.floor
		}
		voltage[i] = float32(v)
		lost := v - float64(voltage[i])
		if math.Abs(lost) < tensor.Tiny {
			lost = 0
		}
		if v >= threshold {
			b.Spikes[fired] = int32(b.Lo + i)
			fired++
			lost = 0
		}
		remainder[i] = float32(lost)
	}
	return fired
}

// decay returns a value of an optional slice, and multiplies what is left there.
func decay(values []float32, i int, factor float64) float64 {
	if values == nil {
		return 0
	}
	value := float64(values[i])
	values[i] = float32(value * factor)
	return value
}

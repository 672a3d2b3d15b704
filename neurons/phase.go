package neurons

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("phase-chain", func() sim.NeuronModel { return &PhaseChain{Tau: 1, Image: 90} })
}

// PhaseChain is the toy model of appendix D.1 of the paper. Each neuron of the
// population stands for a layer, with an amplitude A, its activity, and a phase φ:
//
//	τ·dA/dt = 1 - cos(φ_below - φ_above) - A
//	τ·dφ/dt = A_below·sin(φ_below - φ) + A_above·sin(φ_above - φ)
//
// by Euler's method. The image and the label close the chain, with amplitudes
// of 1. Every layer starts with an amplitude and a phase of 0.
type PhaseChain struct {
	// τ.
	Tau units.Time `toml:"tau" range:"(0,)"`
	// The image's phase, in degrees.
	Image float64 `toml:"image"`
	// The label's phase, in degrees.
	Label float64 `toml:"label"`
}

// oscillator is one layer of the chain, with its phase in radians.
type oscillator struct{ amplitude, phase float64 }

// Build implements [sim.NeuronModel].
func (c *PhaseChain) Build(p *sim.Population) (sim.Neurons, error) {
	if p.Size > tensor.MaxWidth || c.Tau < p.Dt {
		return sim.Neurons{}, sim.Refuse("tau", "must be at least a tick, in a chain of at most %d layers", tensor.MaxWidth)
	}
	const degree = math.Pi / 180
	var phases tensor.Matrix
	p.PerTrial("phase", &phases)
	h := float64(p.Dt / c.Tau)
	step := func(b *sim.Block) int {
		phases := b.Of(&phases)
		below := oscillator{amplitude: 1, phase: c.Image * degree}
		for i := range phases {
			own := oscillator{float64(b.Previous[i]), float64(phases[i])}
			above := oscillator{amplitude: 1, phase: c.Label * degree}
			if i+1 < len(phases) {
				above = oscillator{float64(b.Previous[i+1]), float64(phases[i+1])}
			}
			pull := below.amplitude*math.Sin(below.phase-own.phase) + above.amplitude*math.Sin(above.phase-own.phase)
			b.Activity[i] = float32(own.amplitude + h*(1-math.Cos(below.phase-above.phase)-own.amplitude))
			phases[i] = float32(own.phase + h*pull)
			below = own
		}
		return 0
	}
	return sim.Neurons{Period: 1, Floor: 1e-8, IgnoresDrive: true, Step: step, Signals: map[string]sim.Signal{
		"phase": {Unit: "deg", Read: func(dst []float32, row int) { tensor.Scale(dst, phases.Row(row), 1/degree) }},
	}}, nil
}

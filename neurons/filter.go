package neurons

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Filter holds the keys that all spiking models share.
type Filter struct {
	// The time constant with which spikes are filtered into activity. That is
	// what rules see, and what a projection with signal = "activity" carries.
	Filter units.Time `toml:"filter" range:"[0,)"`
	// What is added to the mean square of the activity before a projection with
	// normalize divides by its root. It keeps a lone spike in a silent layer small.
	NormFloor float64 `toml:"norm_floor" range:"[1e-30,)"`
}

// defaultFilter keeps 0.8 of the activity each millisecond.
var defaultFilter = Filter{Filter: 4.4814, NormFloor: 0.01}

// spiking returns dynamics whose activity settles at 1 when a neuron fires at
// the given rate.
func (f Filter) spiking(p *sim.Population, period sim.Tick, unit units.Frequency, step func(*sim.Block) int) sim.Neurons {
	h := p.Time(period)
	decay := f.Filter.Decay(h)
	return sim.Neurons{
		Period:  period,
		Step:    step,
		Floor:   float32(f.NormFloor),
		Spiking: &sim.Spiking{Decay: float32(decay), Jump: float32((1 - decay) / unit.In(h))},
	}
}

// unitRate is the firing rate that stands for an activity of 1 by default.
const unitRate units.Frequency = 125

// Package neurons holds the neuron models: the kinds of [neuron.NAME] table.
package neurons

import "github.com/etasim/etasim/sim"

func init() { sim.Register("rate", func() sim.NeuronModel { return NewRate() }) }

// Rate is a damped rate unit, x ← (1-d)·x + d·φ(u), where u is the summed
// synaptic drive (Smith et al. 2025, section 2.6). It has no bias.
type Rate struct {
	// Time from one update to the next. Default: dt.
	Step *sim.Duration `toml:"step" range:"(0,)"`
	// d, the share of the activity that an update replaces.
	Damping float64 `toml:"damping" range:"(0,1]"`
	Transfer
}

// NewRate returns the paper's unit.
func NewRate() *Rate { return &Rate{Damping: 0.7, Transfer: Transfer{"leaky-relu", 0.01}} }

// Build implements [sim.NeuronModel].
func (r *Rate) Build(p *sim.Population) (sim.Neurons, error) {
	damping := float32(r.Damping)
	step := func(b *sim.Block) int {
		r.blend(b.Activity, b.Previous, b.Drive, 1-damping, damping)
		return 0
	}
	slope := func(dst []float32, row int) { r.slope(dst, p.Drive.Row(row), damping) }
	return sim.Neurons{
		Period:  p.TicksOr(r.Step, 1),
		Step:    step,
		Floor:   1e-8,
		Damping: &damping,
		Signals: map[string]sim.Signal{sim.SlopeSignal: {Read: slope}},
	}, nil
}

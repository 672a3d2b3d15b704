package neurons

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("value", func() sim.NeuronModel { return &Value{Rate: 0.1} })
	sim.Register("error", func() sim.NeuronModel { return &Error{Transfer: NewRate().Transfer} })
}

// Value is the unit that holds a belief in predictive coding: x ← x + rate·u.
type Value struct {
	// The step size of inference.
	Rate float64 `toml:"rate" range:"(0,1]"`
}

// Build implements [sim.NeuronModel].
func (v *Value) Build(*sim.Population) (sim.Neurons, error) {
	rate := float32(v.Rate)
	return sim.Neurons{Period: 1, Floor: 1e-8, Step: func(b *sim.Block) int {
		tensor.Leaky(b.Activity, b.Previous, b.Drive, 1, rate, rate)
		return 0
	}}, nil
}

// Error is the error unit of predictive coding, e = t - φ(p). The prediction p
// is the drive of the projection with receptor = "prediction", and the target t
// is all other drive. Gain and dropout act on both. Its slope is ∂e/∂p.
type Error struct{ Transfer }

// Build implements [sim.NeuronModel].
func (e *Error) Build(p *sim.Population) (sim.Neurons, error) {
	var prediction tensor.Matrix
	p.PerTrial("prediction", &prediction)
	step := func(b *sim.Block) int {
		predicted := b.Of(&prediction)
		p.ReceptorDrive(predicted, b, "prediction")
		// The drive is t + p, so e is the drive less φ(p) and less p.
		e.blend(b.Activity, b.Drive, predicted, 1, -1)
		tensor.Axpy(b.Activity, predicted, -1)
		return 0
	}
	slope := func(dst []float32, row int) { e.slope(dst, prediction.Row(row), -1) }
	return sim.Neurons{
		Period:    1,
		Floor:     1e-8,
		Step:      step,
		Receptors: []string{"prediction"},
		Signals:   map[string]sim.Signal{sim.SlopeSignal: {Read: slope}},
	}, nil
}

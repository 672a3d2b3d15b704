package plasticity

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("sgd", func() Optimizer { return &SGD{Rate: 0.1} })
	sim.Register("rmsprop", func() Optimizer { return NewRMSProp(5e-5) })
	sim.Register("adam", func() Optimizer { return NewAdam(1e-3) })
}

// Optimizer turns gradients into changes of weight.
type Optimizer interface {
	// Build declares the state for n weights. A [sim.Slice] of n values is saved
	// in the shape of the weights.
	Build(c *sim.Component, n int) Stepper
}

// Stepper is an optimiser at work on one projection.
type Stepper struct {
	// Begin starts a step, with the learning rate multiplied by factor.
	Begin func(factor float64)
	// Step updates the weights w, which start at the given index, by their
	// gradient g. It is called for several ranges at once.
	Step func(w, g []float32, index int)
}

// SGD is plain gradient descent, w ← w - rate·g. Unlike the others, it lets
// the size of the gradient show in the size of the step.
type SGD struct {
	// The learning rate.
	Rate float64 `toml:"rate" range:"[0,)"`
}

// Build implements [Optimizer].
func (o *SGD) Build(*sim.Component, int) Stepper {
	var rate float32
	return Stepper{
		Begin: func(factor float64) { rate = float32(o.Rate * factor) },
		Step:  func(w, g []float32, _ int) { tensor.Axpy(w, g, -rate) },
	}
}

// RMSProp is v ← β·v + (1-β)·g², then w ← w - rate·g / (√v + ε)
// (Tieleman and Hinton 2012).
type RMSProp struct {
	// The learning rate.
	Rate float64 `toml:"rate" range:"[0,)"`
	// β, the share of the mean square that a step keeps.
	Beta float64 `toml:"beta" range:"[0,1)"`
	// ε, which keeps the divisor from zero.
	Epsilon float64 `toml:"epsilon" range:"[1e-10,)"`
}

// NewRMSProp returns RMSProp with its usual constants.
func NewRMSProp(rate float64) *RMSProp { return &RMSProp{Rate: rate, Beta: 0.99, Epsilon: 1e-8} }

// Build implements [Optimizer].
func (o *RMSProp) Build(c *sim.Component, n int) Stepper {
	var v []float32
	sim.Slice(c, "mean square", &v, n, sim.WholeRun)
	var rate float32
	return Stepper{
		Begin: func(factor float64) { rate = float32(o.Rate * factor) },
		Step: func(w, g []float32, index int) {
			tensor.RMSProp(w, g, v[index:], rate, float32(o.Epsilon), float32(1-o.Beta))
		},
	}
}

// Adam is w ← w - rate·m̂ / (√v̂ + ε), where m̂ and v̂ are running means of g
// and g², corrected for having started at zero (Kingma and Ba 2015).
type Adam struct {
	// The learning rate.
	Rate float64 `toml:"rate" range:"[0,)"`
	// The share of the mean that a step keeps.
	Beta1 float64 `toml:"beta1" range:"[0,1)"`
	// The share of the mean square that a step keeps.
	Beta2 float64 `toml:"beta2" range:"[0,1)"`
	// ε, which keeps the divisor from zero.
	Epsilon float64 `toml:"epsilon" range:"[1e-10,)"`
}

// NewAdam returns Adam with its usual constants.
func NewAdam(rate float64) *Adam { return &Adam{Rate: rate, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8} }

// Build implements [Optimizer].
func (o *Adam) Build(c *sim.Component, n int) Stepper {
	var m, v []float32
	var steps float64
	sim.Slice(c, "mean", &m, n, sim.WholeRun)
	sim.Slice(c, "mean square", &v, n, sim.WholeRun)
	sim.Value(c, "steps", &steps, sim.WholeRun)
	var rate, epsilon float32
	return Stepper{
		Begin: func(factor float64) {
			steps++
			root := math.Sqrt(1 - math.Pow(o.Beta2, steps))
			rate = float32(o.Rate * factor * root / (1 - math.Pow(o.Beta1, steps)))
			epsilon = float32(o.Epsilon * root)
		},
		Step: func(w, g []float32, index int) {
			tensor.Adam(w, g, m[index:], v[index:], rate, epsilon, float32(1-o.Beta1), float32(1-o.Beta2))
		},
	}
}

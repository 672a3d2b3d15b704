package synapses

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Weights describes how a projection's starting weights are drawn.
type Weights struct {
	// The mean weight.
	Weight units.Weight `toml:"weight"`
	// The standard deviation of the weights.
	Deviation units.Weight `toml:"deviation"`
	// How they spread about the mean.
	Distribution string `toml:"distribution" choices:"normal uniform orthogonal"`
	// Divide mean and deviation by the square root of the fan-in.
	PerFanIn bool `toml:"per_fan_in"`
	// The least weight, at the start and under plasticity. Default: none.
	Min *units.Weight `toml:"min"`
	// The greatest weight. Default: none.
	Max *units.Weight `toml:"max"`
	// Keep every weight from crossing zero. Default: either sign.
	Sign string `toml:"sign" choices:"excitatory inhibitory" is:"optional"`
}

func (w *Weights) bounds() (low, high float32) {
	low, high = float32(math.Inf(-1)), float32(math.Inf(1))
	if w.Min != nil {
		low = float32(w.Min.Value)
	}
	if w.Max != nil {
		high = float32(w.Max.Value)
	}
	switch w.Sign {
	case "excitatory":
		low = max(low, 0)
	case "inhibitory":
		high = min(high, 0)
	}
	return low, high
}

// fitWeights checks units and bounds. A zero needs no unit.
func (w *Weights) fitWeights(p *sim.Projection, wiring Wiring) error {
	var problems sim.Problems
	check := func(key string, weight *units.Weight, bounded bool) {
		switch {
		case weight == nil:
		case weight.Unit != p.Unit && *weight != (units.Weight{}):
			problems.Add(key, "%v has the wrong unit: this projection's weights are %s", weight,
				map[string]string{"": "plain numbers", "mV": "voltages", "pA": "currents"}[p.Unit])
		case math.Abs(weight.Value) > math.MaxFloat32:
			problems.Add(key, "%v is too large", weight)
		case bounded && (float32(weight.Value) < p.Min || float32(weight.Value) > p.Max):
			problems.Add(key, "%v is outside the bounds that min, max and sign set: %v to %v", weight, p.Min, p.Max)
		}
	}
	check("weight", &w.Weight, wiring.Weights == nil && !w.PerFanIn)
	check("deviation", &w.Deviation, false)
	check("min", w.Min, true)
	check("max", w.Max, true)
	for _, target := range slices.Sorted(maps.Keys(wiring.Weights)) {
		for i := 0; i < len(wiring.Weights[target]) && len(problems) == 0; i++ {
			check("connect.weights", &wiring.Weights[target][i], true)
		}
	}
	if w.Deviation.Value < 0 {
		problems.Add("deviation", "%v is negative", w.Deviation)
	}
	if wiring.Weights != nil && (w.Weight.Value != 0 || w.Deviation.Value != 0 || w.PerFanIn) {
		problems.Add("connect.weights", "replaces weight, deviation and per_fan_in; give one or the other")
	}
	return problems.Err()
}

// draw returns a number of mean zero and variance one.
func (w *Weights) draw(rng *rand.Rand) float64 {
	if w.Distribution == "uniform" {
		return (2*rng.Float64() - 1) * math.Sqrt(3)
	}
	return rng.NormFloat64()
}

// scaler returns a function that turns a draw into a weight within the bounds.
func (w *Weights) scaler(p *sim.Projection, fanIn float64) func(draw float64) float32 {
	root := 1.0
	if w.PerFanIn {
		root = math.Sqrt(fanIn)
	}
	return func(draw float64) float32 {
		return min(max(float32((w.Weight.Value+w.Deviation.Value*draw)/root), p.Min), p.Max)
	}
}

// fill draws a matrix, each row from a key of its own.
func (w *Weights) fill(p *sim.Projection) {
	matrix, key, whole := &p.Weights, p.Key("weights"), w.Distribution == "orthogonal"
	if whole {
		orthogonal(matrix, key, p.Pool)
	}
	weight, root := w.scaler(p, float64(matrix.Rows)), math.Sqrt(float64(matrix.Rows))
	p.Pool.Split(matrix.Rows, 64*matrix.Cols, func(lo, hi int) {
		row := make([]float32, matrix.Cols)
		for pre := lo; pre < hi; pre++ {
			rng := key.At(int64(pre)).Rand()
			if whole {
				matrix.CopyRow(row, pre)
			}
			for post, drawn := range row {
				if whole {
					row[post] = weight(float64(drawn) * root)
				} else {
					row[post] = weight(w.draw(rng))
				}
			}
			matrix.SetRow(pre, row, 1)
		}
	})
}

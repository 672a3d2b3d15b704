package synapses

import (
	"math"
	"math/rand/v2"

	"github.com/etasim/etasim/sim"
)

// start draws a projection's starting weights.
type start struct {
	*Weights
	p     *sim.Projection
	shape distribution
	root  float64 // divides what is drawn from it
	// The factors on the size of a weight under Dale's law, by its source.
	excitatory, inhibitory float64
}

func newStart(w *Weights, p *sim.Projection, wiring Wiring) *start {
	s := &start{Weights: w, p: p, root: 1, excitatory: 1, inhibitory: -1}
	s.shape = newDistribution(w.Distribution, w.Weight.Value, w.Deviation.Value)
	if w.PerFanIn && wiring.Synapses > 0 {
		s.root = math.Sqrt(float64(wiring.Synapses) / float64(p.Target.Size))
	}
	// Weights that are to have a mean of zero keep it, and their deviation too:
	// the fewer the neurons of one sign, the stronger their synapses.
	excitatory := p.Source.Excitatory
	inhibitory := p.Source.Size - excitatory
	if p.Source.Dale && w.Weight.Value == 0 && excitatory > 0 && inhibitory > 0 {
		s.excitatory = math.Sqrt(float64(inhibitory) / float64(excitatory))
		s.inhibitory = -1 / s.excitatory
	}
	return s
}

// varies reports whether the weights can differ from one another.
func (s *start) varies() bool { return s.Deviation.Value != 0 || s.p.Source.Dale }

// mean returns the weight of all synapses, where they do not vary.
func (s *start) mean() float32 { return min(max(float32(s.Weight.Value/s.root), s.p.Min), s.p.Max) }

// draw returns a weight for a synapse of one source neuron.
func (s *start) draw(pre int, rng *rand.Rand) float32 {
	if s.shape.uniform {
		return s.weight(pre, (2*rng.Float64()-1)*math.Sqrt(3), rng)
	}
	return s.weight(pre, rng.NormFloat64(), rng)
}

// weight turns a score, of mean zero and variance one, into a weight within the bounds.
func (s *start) weight(pre int, score float64, rng *rand.Rand) float32 {
	low, high := s.p.Bounds(pre)
	weight := s.shape.at(score) / s.root
	// The bounds of the draw, before Dale's law gives it a sign.
	factor := 1.0
	least, most := float64(low), float64(high)
	if s.p.Source.Dale {
		factor = s.excitatory
		if pre >= s.p.Source.Excitatory {
			factor = s.inhibitory
		}
		most = max(least/factor, most/factor)
		least = -most
	}
	if (weight < least || weight > most) && s.OutOfBounds != "clip" {
		weight = s.redraw(weight, least, most, rng)
	}
	if s.p.Source.Dale {
		weight = factor * math.Abs(weight)
	}
	return min(max(float32(weight), low), high)
}

// redraw returns a weight from the part of the distribution that lies between
// two bounds. It inverts the cumulative distribution, so it needs just one try.
// Where no such part can be told from nothing, it returns the first draw.
func (s *start) redraw(first, least, most float64, rng *rand.Rand) float64 {
	from := s.shape.below(least * s.root)
	to := s.shape.below(most * s.root)
	drawn := s.shape.quantile(from + (to-from)*rng.Float64())
	if !(from < to) || math.IsInf(drawn, 0) {
		return first
	}
	return drawn / s.root
}

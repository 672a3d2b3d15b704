package plasticity

import (
	"math"

	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("contrastive", func() sim.Rule { return NewContrastive() })
	sim.Register("prediction-error", func() sim.Rule { return &PredictionError{Negatives: "ignore", Gated: defaultGated()} })
}

// Contrastive is the rule of the Inverted Forward-Forward network (Smith et al.
// 2025, equation 3). A population predicts a mismatch from its surprise G, the
// mean square of its activity x, and η tells it whether there was one:
//
//	f = x        gate = p - η        p = sigmoid(gain·(G - θ))
//
// Without a trace this is the gradient, through one step, of the mean over
// trials of softplus(±gain·(G - θ))/gain. The concepts page has the rest of the rule.
type Contrastive struct {
	// θ, the surprise at which a population is undecided.
	Theta float64 `toml:"theta" range:"[0,)"`
	// The steepness of the prediction.
	Gain float64 `toml:"gain" range:"(0,)"`
	Gated
}

// NewContrastive returns the paper's rule, without a modulator.
func NewContrastive() *Contrastive { return &Contrastive{Theta: 1.5, Gain: 1, Gated: defaultGated()} }

// Attach implements [sim.Rule].
func (r *Contrastive) Attach(c *sim.Component, site sim.Site) error {
	return r.attach(c, site, func(_ *sim.Component, target *sim.Population) (factor, error) {
		return factor{of: func(row int) ([]float32, linear, linear) {
			excess := float64(target.Latest().MeanSquare.At(row, 0)) - r.Theta
			p, loss := softplus(excess, r.Gain)
			return target.Latest().Activity.Row(row), linear{float32(p), -1}, linear{float32(loss), float32(-excess)}
		}}, nil
	})
}

// softplus returns the slope and the value of log(1 + exp(gain·x))/gain. The slope is sigmoid(gain·x).
func softplus(x, gain float64) (slope, value float64) {
	odds := math.Exp(-gain * math.Abs(x))
	value = max(x, 0) + math.Log1p(odds)/gain
	if x > 0 {
		return 1 / (1 + odds), value
	}
	return odds / (1 + odds), value
}

// PredictionError takes a population's activity for an error, and descends its
// mean square: f = x, with a gate of 1 - η. On error units it is the rule of
// predictive coding (appendix C.1 of the paper), and on linear units that of
// appendix A.1. Nothing in it keeps a layer from falling silent.
type PredictionError struct {
	// What a wrong label does. To ascend, with a gate of 1 - 2η, has no margin and so no bound.
	Negatives string `toml:"negatives" choices:"ignore ascend"`
	Gated
}

// Attach implements [sim.Rule].
func (r *PredictionError) Attach(c *sim.Component, site sim.Site) error {
	gate := linear{1, -1}
	if r.Negatives == "ascend" {
		gate = linear{1, -2}
	}
	return r.attach(c, site, func(_ *sim.Component, target *sim.Population) (factor, error) {
		return factor{of: func(row int) ([]float32, linear, linear) {
			surprise := target.Latest().MeanSquare.At(row, 0)
			return target.Latest().Activity.Row(row), gate, linear{surprise, gate.slope * surprise}
		}}, nil
	})
}

package synapses

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Weights describes how a projection's starting weights are drawn, and their bounds.
type Weights struct {
	// The mean weight.
	Weight units.Weight `toml:"weight"`
	// The standard deviation of the weights.
	Deviation units.Weight `toml:"deviation"`
	// How they spread about the mean.
	Distribution string `toml:"distribution" choices:"normal uniform lognormal orthogonal"`
	// Divide mean and deviation by the square root of the fan-in.
	PerFanIn bool `toml:"per_fan_in"`
	// The least weight, at the start and under plasticity. Default: none.
	Min *units.Weight `toml:"min"`
	// The greatest weight. Default: none.
	Max *units.Weight `toml:"max"`
	// Keep every weight from crossing zero. With auto, a plastic projection of
	// spikes keeps the sign of its weight, unless min or max lies beyond zero.
	// Conductances are not negative. Any other projection can have either sign.
	Sign string `toml:"sign" choices:"auto either excitatory inhibitory" is:"optional"`
	// What becomes of a starting weight that is drawn outside its bounds.
	OutOfBounds string `toml:"out_of_bounds" choices:"redraw clip" is:"optional"`
}

// setBounds sets a projection's Min and Max.
func (w *Weights) setBounds(p *sim.Projection, wiring Wiring) {
	p.Min = float32(math.Inf(-1))
	p.Max = float32(math.Inf(1))
	if w.Min != nil {
		p.Min = float32(w.Min.Value)
	}
	if w.Max != nil {
		p.Max = float32(w.Max.Value)
	}
	switch w.signOf(p, wiring) {
	case "excitatory":
		p.Min = max(p.Min, 0)
	case "inhibitory":
		p.Max = min(p.Max, 0)
	}
}

// CanDrawOutOfBounds is false if the table has no bounds, or draws nothing.
func (d *Projection) CanDrawOutOfBounds() bool {
	signed := d.Sign == "excitatory" || d.Sign == "inhibitory" || d.Sign != "either" && d.Plasticity != "" && d.Weight.Unit != ""
	return d.Deviation.Value != 0 && (signed || d.Min != nil || d.Max != nil)
}

// signOf resolves the sign "auto".
func (w *Weights) signOf(p *sim.Projection, wiring Wiring) string {
	if w.Sign != "auto" && w.Sign != "" {
		return w.Sign
	}
	if w.isConductance(p) {
		return "excitatory" // which here only means that it is not negative
	}
	if !p.Plastic || !p.CarriesSpikes || p.Source.Dale {
		return "either"
	}
	positive := w.Weight.Value > 0
	negative := w.Weight.Value < 0
	for _, weight := range wiring.listed.Weights {
		positive = positive || weight > 0
		negative = negative || weight < 0
	}
	switch {
	case positive && !negative && w.Min == nil:
		return "excitatory"
	case negative && !positive && w.Max == nil:
		return "inhibitory"
	}
	return "either"
}

// isConductance reports whether the weights are conductances that nothing allows to be negative.
func (w *Weights) isConductance(p *sim.Projection) bool {
	return p.Unit == "nS" && (w.Sign == "auto" || w.Sign == "") && (w.Min == nil || w.Min.Value >= 0)
}

// unitNames says what the weights of each unit are.
var unitNames = map[string]string{"": "plain numbers", "mV": "voltages", "pA": "currents", "nS": "conductances"}

// checkWeights checks units and bounds. A zero needs no unit.
func (w *Weights) checkWeights(p *sim.Projection, wiring Wiring) error {
	var problems sim.Problems
	check := func(key string, weight *units.Weight, bounded bool) {
		switch {
		case weight == nil:
		case weight.Unit != p.Unit && *weight != (units.Weight{}):
			problems.Add(key, "%v has the wrong unit: this projection's weights are %s", weight, unitNames[p.Unit])
		case math.Abs(weight.Value) > math.MaxFloat32:
			problems.Add(key, "%v is too large", weight)
		case bounded && weight.Value < 0 && w.isConductance(p):
			problems.Add(key, "%v is a negative conductance; a synapse inhibits by its receptor's reversal potential, with a positive weight. "+
				`To allow it, set sign = "either"`, weight)
		case bounded && (float32(weight.Value) < p.Min || float32(weight.Value) > p.Max):
			problems.Add(key, "%v is outside the bounds that min, max and sign set: %v to %v", weight, p.Min, p.Max)
		}
	}
	listed := wiring.listed.Weights
	check("weight", &w.Weight, listed == nil && !w.PerFanIn)
	check("deviation", &w.Deviation, false)
	check("min", w.Min, true)
	check("max", w.Max, true)
	if len(problems) == 0 {
		problems.Include("", wiring.listed.check(p))
	}
	if w.Distribution == "lognormal" && w.Weight.Value == 0 {
		problems.Add("weight", "is the mean of a lognormal distribution, which cannot be zero")
	}
	if w.Deviation.Value < 0 {
		problems.Add("deviation", "%v is negative", w.Deviation)
	}
	if listed != nil && (w.Weight.Value != 0 || w.Deviation.Value != 0 || w.PerFanIn) {
		problems.Include("", wiring.listed.refuse("gives the weights, so leave out weight, deviation and per_fan_in"))
	}
	if p.Source.Dale {
		problems.Include("", w.checkDale(p))
	}
	return problems.Err()
}

// checkDale refuses what would choose signs in place of the source's neurons.
func (w *Weights) checkDale(p *sim.Projection) error {
	const reason = "under Dale's law each neuron of %q has its own sign"
	switch {
	case w.Sign != "auto" && w.Sign != "":
		return sim.Refuse("sign", "cannot be set: "+reason, p.Source.Name)
	case p.Unit == "nS" && p.Source.Excitatory < p.Source.Size:
		return sim.Refuse("receptor", "is a conductance, which cannot be negative, and "+reason+"; make a population of each kind", p.Source.Name)
	case w.Weight.Value < 0:
		return sim.Refuse("weight", "is a size, and cannot be negative: "+reason, p.Source.Name)
	case p.Min > 0 || p.Min == 0 && p.Source.Excitatory < p.Source.Size:
		return sim.Refuse("min", "must leave room for weights down to zero, and for inhibitory ones below: "+reason, p.Source.Name)
	case p.Max < 0 || p.Max == 0 && p.Source.Excitatory > 0:
		return sim.Refuse("max", "must leave room for weights up to zero, and for excitatory ones above: "+reason, p.Source.Name)
	}
	return nil
}

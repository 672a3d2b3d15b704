// Package plasticity holds the learning rules, the kinds of [plasticity.NAME]
// table, with their eligibility traces and optimisers. A rule sees a population
// only through its frames and named signals, so it serves every neuron model.
package plasticity

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// horizon is the age, in time constants, at which a trace is dropped: its
// weight has fallen to 1e-13.
const horizon = 30

// Gated holds the keys of the three-factor rules for projections of activity, which
// differ only in their factor f and their gate:
//
//	at a sample s:     post = f·∂x/∂u    pre = the delivered activity
//	at a broadcast t:  g = Σ exp(-(t-s)/τ)·strength·gate(η)·preᵀ·post · 2/(neurons·trials)
//
// A broadcast uses up the samples of the trials that it reaches.
type Gated struct {
	// The [modulator.NAME] table that supplies η.
	Modulator string `toml:"modulator" names:"modulator" is:"required"`
	// τ, the time constant of the trace. At zero, only a broadcast on the
	// sample's own tick counts.
	Eligibility units.Time `toml:"eligibility" range:"[0,)"`
	// Time from the label's onset to the start of the first interval.
	Onset sim.Duration `toml:"onset"`
	// A sample ends each such interval, until the trial ends. Default: the
	// step of the population.
	Interval *sim.Duration `toml:"interval" range:"(0,)"`
	Descent
}

func defaultGated() Gated {
	return Gated{Descent: Descent{Optimizer: NewRMSProp(5e-5), Apply: "broadcast"}}
}

// factor is one rule's part of a sample, for one population.
type factor struct {
	// prepare, if set, does what concerns the whole batch, and returns the
	// number of distinct trials.
	prepare func() (rows int)
	// of returns f for one trial, and its gate and loss. It is called for
	// several trials at once.
	of func(row int) (f []float32, gate, loss linear)
}

// linear is a function of η.
type linear struct{ at0, slope float32 }

func (l linear) at(eta float32) float32 { return l.at0 + l.slope*eta }

// attach gives each target of the projections its own factor and trace.
func (r *Gated) attach(c *sim.Component, site sim.Site, build func(*sim.Component, *sim.Population) (factor, error)) error {
	channel := site.Channels[r.Modulator]
	nature := channel.Nature()
	switch {
	case nature.Amounts:
		return sim.Refuse("modulator", "%q counts releases, and this rule needs an η: a mismatch, a surprise or a schedule", r.Modulator)
	case nature.Decay > 0:
		return sim.Refuse("modulator", "%q has a concentration, and this rule is defined for single broadcasts only", r.Modulator)
	}
	for _, group := range byTarget(site.Projections) {
		target := group[0].Target
		l := &layer{Gated: r, Component: c.Part(target.Name), target: target, slope: target.Signals[sim.SlopeSignal].Read}
		if l.slope == nil {
			return sim.Refuse("kind", "needs the signal \"slope\", which population %q lacks", target.Name)
		}
		var err error
		l.factor, err = build(l.Component, target)
		if err != nil {
			return err
		}
		if err := l.build(group, channel); err != nil {
			return err
		}
	}
	return nil
}

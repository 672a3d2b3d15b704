package plasticity

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("dopamine-stdp", func() sim.Rule {
		return &DopamineSTDP{APlus: 1, AMinus: 1.5, TauPlus: 20, TauMinus: 20, Eligibility: 1000, DelayIs: "axonal"}
	})
}

// DopamineSTDP is spike-timing-dependent plasticity that a modulator gates
// (Izhikevich 2007). With n the channel's
// concentration and c each synapse's eligibility,
//
//	dw/dt = c·(n - baseline)        dc/dt = -c/τ
//	at a post-synaptic spike:  c += a_plus · Σ exp(-(t - t_pre)/τ_plus)
//	at a pre-synaptic spike:   c -= a_minus · Σ exp(-(t - t_post)/τ_minus)
//
// over all strictly earlier spikes, so spikes of one tick do not pair. A spike
// counts from when it reaches the synapse. A broadcast does not use the
// trace up, and acts from the end of its tick, on that tick's pairings too.
type DopamineSTDP struct {
	// The [modulator.NAME] table, which needs a concentration.
	Modulator string `toml:"modulator" names:"modulator" is:"required"`
	// What pre before post adds to the eligibility, in the unit of the weights.
	APlus float64 `toml:"a_plus"`
	// What post before pre takes from it.
	AMinus float64 `toml:"a_minus"`
	// The time constant of pre before post.
	TauPlus units.Time `toml:"tau_plus" range:"(0,)"`
	// The time constant of post before pre.
	TauMinus units.Time `toml:"tau_minus" range:"(0,)"`
	// τ, the time constant of the eligibility.
	Eligibility units.Time `toml:"eligibility" range:"(0,)"`
	// The concentration at which nothing changes, as the rate of releases of 1
	// that would keep it up. It is negative if there is a tonic release besides.
	Baseline units.Frequency `toml:"baseline"`
	// Where the projection's delay lies. An axonal one holds up the pre-synaptic
	// spike, as in Izhikevich's model and in Brian2. A dendritic one holds up the
	// post-synaptic spike on its way back, as in NEST's stdp_dopamine_synapse.
	DelayIs string `toml:"delay" choices:"axonal dendritic" is:"optional"`
}

// Attach implements [sim.Rule].
func (r *DopamineSTDP) Attach(c *sim.Component, site sim.Site) error {
	channel := site.Channels[r.Modulator]
	switch {
	case channel.Nature().Decay == 0:
		return sim.Refuse("modulator", "%q has no concentration to gate with; give it a decay", r.Modulator)
	case c.Repeats:
		return sim.Refuse("kind", "keeps a trace per synapse, so needs one long trial: a duration, not [data]")
	case r.Eligibility < c.Dt:
		return sim.Refuse("eligibility", "%v is shorter than a tick", r.Eligibility)
	}
	for _, p := range site.Projections {
		if !p.CarriesSpikes || p.Target.Spiking == nil {
			return sim.Refuse("kind", "needs projections that carry spikes to spiking neurons, and %q is not one", p.Name)
		}
		channel.Listen(p.Target, newPairing(r, p, channel.Nature()).receive)
	}
	return nil
}

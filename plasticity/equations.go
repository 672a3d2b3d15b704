package plasticity

import (
	"math"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("equations", func() sim.Rule { return new(Equations) }) }

// Equations is a rule, or a dynamic synapse, written in the notation of Brian2; see
// the guide to equations. The variable w is the projection's weight, and stays
// within its bounds. Within a tick the model advances first, then on_pre runs,
// then on_post, and then on_broadcast.
//
// The library has inhibitory-stdp, stdp, triplet-stdp and tsodyks-markram.
type Equations struct {
	equations.Definition
	// The assignments for each synapse that a spike of the source reaches, after the
	// projection's delay. Unless they add to the receptor themselves, it gets w first.
	OnPre string `toml:"on_pre"`
	// The assignments for each synapse whose target fires.
	OnPost string `toml:"on_post"`
	// The assignments for each synapse when a broadcast arrives.
	OnBroadcast string `toml:"on_broadcast"`
	// A [modulator.NAME] table. That name stands for a broadcast's value in on_broadcast, and for the level elsewhere.
	Modulator string `toml:"modulator" names:"modulator" is:"optional"`
}

func (r *Equations) texts() (*equations.Definition, []*string) {
	return &r.Definition, []*string{&r.OnPre, &r.OnPost, &r.OnBroadcast}
}

// Validate checks the syntax, as names and units depend on the projection. It writes
// out a model of the library, so that a stored experiment holds its equations.
func (r *Equations) Validate() error {
	var problems sim.Problems
	problems.Include("", equations.Resolve("plasticity", r, (*Equations).texts))
	if len(problems) > 0 {
		return problems
	}
	problems.Include("", r.CheckSyntax())
	problems.Include("", equations.CheckStatements("on_pre", r.OnPre))
	problems.Include("", equations.CheckStatements("on_post", r.OnPost))
	problems.Include("", equations.CheckStatements("on_broadcast", r.OnBroadcast))
	if r.Model+r.OnPre+r.OnPost+r.OnBroadcast == "" {
		problems.Add("model", "is missing; write equations, or set library to one of %v", equations.Ready("plasticity"))
	}
	if r.OnBroadcast != "" && r.Modulator == "" {
		problems.Add("on_broadcast", "needs a modulator")
	}
	return problems.Err()
}

// Attach implements [sim.Rule].
func (r *Equations) Attach(_ *sim.Component, site sim.Site) error { return r.attach(site, true) }

// Transmit implements [sim.Transmitter].
func (r *Equations) Transmit(site sim.Site) error { return r.attach(site, false) }

func (r *Equations) attach(site sim.Site, learns bool) error {
	resolved := *r
	if err := resolved.Validate(); err != nil {
		return err
	}
	for _, p := range site.Projections {
		if p.Synapses.Len() > math.MaxInt32 {
			return sim.Refuse("kind", "serves projections of up to %d synapses, and %q has more", math.MaxInt32, p.Name)
		}
		plan := resolved.plan(p, learns)
		if err := plan.Finish(); err != nil {
			return err
		}
		if learns || plan.shapesSpikes {
			newSynapseModel(plan, site.Channels[r.Modulator])
		}
		if err := plan.Err(); err != nil {
			return err
		}
	}
	return nil
}

package plasticity

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// eraLength is the time, in units of τ, after which all synapses are settled.
// The stored eligibility has then grown by e⁴, which costs two digits of sixteen.
const eraLength = 4

// pairing is [DopamineSTDP] at work on one projection. A synapse is touched
// only at its own spikes, yet its weight is exact at any time.
//
// Time is cut into eras. A synapse stores its eligibility as it would have been
// at the era's start, ĉ, so that c(t) = ĉ·exp(-t/τ). One integral then serves all:
//
//	gate(t) = ∫ exp(-s/τ)·(n - baseline) ds        w(t) = w(t₀) + ĉ·(gate(t) - gate(t₀))
//
// An era also ends when n - baseline changes sign. So between two touches a
// weight moves one way only, and clipping it at the end is exact.
type pairing struct {
	*DopamineSTDP
	*sim.Projection
	nature sim.Nature
	// The ticks that a spike of the source, and one of the target, takes to reach the synapse.
	preLag, postLag sim.Tick
	// Over one tick: what is left of the concentration and of the eligibility,
	// and the integrals of the concentration's two exponentials and of 1, each
	// times exp(-s/τ).
	factors   [2]float64
	decay     float64
	integrals [3]float64

	rate          float64 // the factor on new eligibility in this tick
	concentration sim.Concentration
	gate          float64
	fading        float64 // exp(-t/τ)
	pre, post     spikeTraces
	heard         int64 // the last of the source's frames that has arrived

	// By the places of the synapses:
	weight      []float64
	eligibility []float64 // ĉ
	settledAt   []float64 // the gate when the weight was last set

	outgoing, incoming [][]contact // by source, and by target
	// Under Dale's law the places from firstInhibitory on have the second bounds.
	firstInhibitory int
	low, high       [2]float64
}

// contact is a synapse as one of its neurons sees it.
type contact struct {
	place uint32
	other uint32 // the neuron at its other end
}

// spikeTraces are exponential traces of spike trains, decayed when they are read.
type spikeTraces struct {
	values []float64
	at     []sim.Tick
	rate   float64 // per tick
}

func (s *spikeTraces) declare(c *sim.Component, name string, size int, tau units.Time) {
	s.rate = float64(c.Dt / tau)
	sim.Slice(c, name+" trace", &s.values, size, sim.OneTrial)
	sim.Slice(c, name+" trace at", &s.at, size, sim.OneTrial)
}

func (s *spikeTraces) read(neuron int, now sim.Tick) float64 {
	age := s.rate * float64(now-s.at[neuron])
	if age >= horizon {
		return 0
	}
	return s.values[neuron] * math.Exp(-age)
}

func (s *spikeTraces) add(neuron int, now sim.Tick, count float32) {
	s.values[neuron] = s.read(neuron, now) + float64(count)
	s.at[neuron] = now
}

func newPairing(r *DopamineSTDP, p *sim.Projection, nature sim.Nature) *pairing {
	s := &pairing{DopamineSTDP: r, Projection: p, nature: nature, factors: nature.Factors(p.Dt), decay: r.Eligibility.Decay(p.Dt)}
	if r.DelayIs == "dendritic" {
		s.postLag = p.Delay
	} else {
		s.preLag = p.Delay
	}
	for i, tau := range []units.Time{nature.Decay, nature.Rise, units.Time(math.Inf(1))} {
		rate := float64(1/tau + 1/r.Eligibility)
		s.integrals[i] = -math.Expm1(-rate*float64(p.Dt)) / rate
	}
	c := p.Part("stdp").Internal()
	sim.Value(c, "slow", &s.concentration[0], sim.OneTrial)
	sim.Value(c, "fast", &s.concentration[1], sim.OneTrial)
	sim.Value(c, "gate", &s.gate, sim.OneTrial)
	sim.Value(c, "fading", &s.fading, sim.OneTrial)
	sim.Value(c, "heard", &s.heard, sim.OneTrial)
	s.pre.declare(c, "pre", p.Source.Size, r.TauPlus)
	s.post.declare(c, "post", p.Target.Size, r.TauMinus)
	places := p.Synapses.Len()
	perSynapse := c.InLayout(p.Synapses)
	sim.Slice(perSynapse, "weight", &s.weight, places, sim.WholeRun)
	sim.Slice(perSynapse, "eligibility", &s.eligibility, places, sim.OneTrial)
	sim.Slice(perSynapse, "settled at", &s.settledAt, places, sim.OneTrial)
	c.Reserve(16*int64(places) + 32*int64(p.Source.Size+p.Target.Size)) // for the contacts
	c.OnStart(s.listContacts)
	c.OnReset(s.start)
	p.Source.Keep(s.preLag)
	p.Target.Keep(s.postLag)
	c.Handle(sim.Deliver, sim.Periods(0, c.Length, 1), s.advance)
	c.Handle(sim.Sample, sim.Periods(0, c.Length, 1), s.pair)
	return s
}

func (s *pairing) listContacts() {
	s.outgoing = make([][]contact, s.Source.Size)
	s.firstInhibitory = s.Synapses.Len()
	fanIn := make([]int, s.Target.Size)
	var row []sim.Synapse
	for pre := range s.outgoing {
		row = s.Synapses.Row(row[:0], pre)
		s.outgoing[pre] = make([]contact, len(row))
		for i, synapse := range row {
			s.outgoing[pre][i] = contact{uint32(synapse.Place), uint32(synapse.Post)}
			fanIn[synapse.Post]++
			if pre >= s.Source.Excitatory {
				s.firstInhibitory = min(s.firstInhibitory, synapse.Place)
			}
		}
	}
	s.incoming = make([][]contact, s.Target.Size)
	for post := range s.incoming {
		s.incoming[post] = make([]contact, 0, fanIn[post])
	}
	for pre, contacts := range s.outgoing {
		for _, c := range contacts {
			s.incoming[c.other] = append(s.incoming[c.other], contact{c.place, uint32(pre)})
		}
	}
	for i, pre := range []int{0, s.Source.Excitatory} {
		low, high := s.Bounds(pre)
		s.low[i] = float64(low)
		s.high[i] = float64(high)
	}
}

// start runs once any starting weights have been loaded.
func (s *pairing) start() {
	s.fading = 1
	s.Current = s.current
	for place, weight := range s.Synapses.Weights() {
		s.weight[place] = float64(weight)
	}
}

func (s *pairing) receive(b sim.Broadcast) {
	s.concentration.Add(s.nature, float64(b.Value[0]*b.Strength[0]))
}

// current changes nothing, so reading the weights cannot affect a run.
func (s *pairing) current(place int) float64 {
	weight := s.weight[place] + s.eligibility[place]*(s.gate-s.settledAt[place])
	if place < s.firstInhibitory {
		return min(max(weight, s.low[0]), s.high[0])
	}
	return min(max(weight, s.low[1]), s.high[1])
}

// tag settles a synapse, and adds to its eligibility.
func (s *pairing) tag(place int, change float64) {
	s.weight[place] = s.current(place)
	s.settledAt[place] = s.gate
	s.eligibility[place] += change * s.rate / s.fading
}

// advance takes the gate to the end of the tick. Spikes that were delayed on
// their way to the synapse are depressed here, ahead of their delivery.
func (s *pairing) advance(event sim.Event) error {
	step := s.concentration[0]*s.integrals[0] + s.concentration[1]*s.integrals[1] - s.Baseline.In(1)*s.integrals[2]
	if step*s.gate < 0 || s.fading < math.Exp(-eraLength) {
		s.newEra()
	}
	s.rate = s.RateFactor * float64(s.Factor(0))
	s.gate += s.fading * step
	s.fading *= s.decay
	s.concentration.Scale(s.factors)
	if s.preLag > 0 {
		s.depress(event.At)
	}
	return nil
}

// depress tags the synapses that a spike of the source reaches in this tick, and
// stores their weights for its delivery.
func (s *pairing) depress(now sim.Tick) {
	frame := s.Source.At(now + 1 - s.preLag)
	if frame <= s.heard {
		return
	}
	delivered := s.Synapses.Weights()
	for pre, count := range s.Source.Frame(frame).Fired(0) {
		for _, c := range s.outgoing[pre] {
			s.tag(int(c.place), -s.AMinus*float64(count)*s.post.read(int(c.other), now))
			delivered[c.place] = float32(s.weight[c.place])
		}
	}
}

func (s *pairing) newEra() {
	for place := range s.weight {
		s.weight[place] = s.current(place)
		s.settledAt[place] = 0
		s.eligibility[place] *= s.fading
		if math.Abs(s.eligibility[place]) < 1e-100 {
			s.eligibility[place] = 0
		}
	}
	s.gate = 0
	s.fading = 1
}

// pair potentiates the synapses that a spike of the target reaches, and only
// then adds this tick's spikes to the traces.
func (s *pairing) pair(event sim.Event) error {
	now := event.At
	if s.preLag == 0 {
		s.depress(now)
	}
	stamp := now + 1 - s.postLag
	fired := s.Target.Frame(s.Target.At(stamp))
	if fired.Stamp == stamp {
		for post, count := range fired.Fired(0) {
			for _, c := range s.incoming[post] {
				s.tag(int(c.place), s.APlus*float64(count)*s.pre.read(int(c.other), now))
			}
			s.post.add(post, now, count)
		}
	}
	frame := s.Source.At(now + 1 - s.preLag)
	if frame > s.heard {
		s.heard = frame
		for pre, count := range s.Source.Frame(frame).Fired(0) {
			s.pre.add(pre, now, count)
		}
	}
	return nil
}

package neurons

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

func init() { sim.Register("lif", func() sim.NeuronModel { return NewLIF() }) }

// LIF is a leaky integrate-and-fire neuron, integrated exactly (Rotter and
// Diesmann 1999). Its defaults and its order of operations are those of NEST's
// iaf_psc_delta and iaf_psc_exp:
//
//	dV/dt = -(V - rest)/τ + (current + I_exc + I_inh)/C        dI/dt = -I/τ_syn
//
// An update advances V, adds the pulses of delta synapses, applies the floor,
// and fires if V ≥ threshold + adaptation. V is then reset, and held for the
// refractory period, during which delta pulses are lost. A pulse through an
// exponential synapse is added to I after V has advanced, refractory or not.
//
// A drive u, from projections that carry activity, moves V by
// u·unit_rate·(threshold - reset) per unit of time. So without leak the neuron
// fires at u·unit_rate, and its activity is u, as a ReLU's would be. Rules
// accordingly see the slope [u > 0].
type LIF struct {
	// Time from one update to the next. Default: dt.
	Step *sim.Duration `toml:"step" range:"(0,)"`
	// τ, the membrane's time constant.
	Tau units.Time `toml:"tau" range:"(0,)"`
	// C, the membrane's capacitance.
	Capacitance units.Capacitance `toml:"capacitance" range:"(0,)"`
	// The resting potential.
	Rest units.Voltage `toml:"rest"`
	// The potential at which the neuron fires.
	Threshold units.Voltage `toml:"threshold"`
	// The potential after a spike. Default: rest.
	Reset *units.Voltage `toml:"reset"`
	// Reset by subtracting threshold - reset instead, which keeps the overshoot.
	Subtract bool `toml:"subtract"`
	// The lowest potential. Default: none.
	Floor *units.Voltage `toml:"floor"`
	// Time after a spike for which the potential is held.
	Refractory sim.Duration `toml:"refractory"`
	// The potential at the start of a trial, or two between which it is drawn
	// uniformly. Default: rest.
	Initial []units.Voltage `toml:"initial" is:"one-or-many"`
	// The standard deviation of normal noise on that potential.
	InitialDeviation units.Voltage `toml:"initial_deviation" range:"[0,)"`
	// A constant current.
	Current units.Current `toml:"current"`
	// What a spike does: a delta synapse makes V jump, by a weight in mV, and an
	// exponential one makes I jump, by a weight in pA.
	Synapse string `toml:"synapse" choices:"delta exponential"`
	// τ_syn of exponential synapses with a positive weight, or the receptor "excitatory".
	TauExcitatory units.Time `toml:"tau_excitatory" range:"(0,)" needs:"synapse=exponential"`
	// τ_syn of exponential synapses with a negative weight, or the receptor "inhibitory".
	TauInhibitory units.Time `toml:"tau_inhibitory" range:"(0,)" needs:"synapse=exponential"`
	// How far each spike raises the threshold.
	Adaptation units.Voltage `toml:"adaptation" range:"[0,)"`
	// The time constant with which the threshold returns.
	TauAdaptation units.Time `toml:"tau_adaptation" range:"(0,)" needs:"adaptation!=0mV"`
	// The firing rate that stands for a drive, and an activity, of 1.
	UnitRate units.Frequency `toml:"unit_rate" range:"(0,)"`
	Filter
}

// NewLIF returns NEST's default neuron.
func NewLIF() *LIF {
	return &LIF{
		Tau: 10, Capacitance: 250, Rest: -70, Threshold: -55, Refractory: 2,
		Synapse: "delta", TauExcitatory: 2, TauInhibitory: 2, TauAdaptation: 100,
		UnitRate: unitRate, Filter: defaultFilter,
	}
}

// Validate checks the potentials against one another.
func (l *LIF) Validate() error {
	var problems sim.Problems
	reset := l.Rest + l.relative(l.Reset, 0)
	if reset >= l.Threshold {
		problems.Add("threshold", "%v is not above the reset, %v", l.Threshold, reset)
	}
	if l.Floor != nil && *l.Floor > reset {
		problems.Add("floor", "%v is above the reset, %v", *l.Floor, reset)
	}
	if len(l.Initial) > 2 {
		problems.Add("initial", "has %d values (want one, or the two ends of a range)", len(l.Initial))
	}
	return problems.Err()
}

// Vet refuses exponential synapses that nothing uses, while activity goes past them.
func (l *LIF) Vet(populations []*sim.Population) error {
	driven := false
	for _, p := range populations {
		if len(p.Incoming) > len(p.Drivers()) {
			return nil
		}
		driven = driven || len(p.Drivers()) > 0
	}
	if driven && l.Synapse == "exponential" {
		return sim.Refuse("synapse", "applies to spikes that arrive as pulses, and these neurons take only activity; "+
			"the synaptic time constant of that is the source's filter")
	}
	return nil
}

// relative counts an optional potential from rest, as the state does. Float32
// is finest near zero, and a spike's time can hang on 1e-4 mV.
func (l *LIF) relative(v *units.Voltage, otherwise units.Voltage) units.Voltage {
	if v == nil {
		return otherwise
	}
	return *v - l.Rest
}

// solution holds the constants of the exact solution over one step; see [tensor.Membrane].
type solution struct {
	leak, bias, driveGain                float64
	excGain, excDecay, inhGain, inhDecay float64
	floor, threshold, adaptationDecay    float64
}

// solve returns the solution over a time h.
func (l *LIF) solve(h units.Time) solution {
	leak := math.Expm1(-float64(h / l.Tau))
	s := solution{
		leak:            leak,
		bias:            -leak * float64(l.Tau) * float64(l.Current) / float64(l.Capacitance),
		driveGain:       l.UnitRate.In(h) * float64(l.Threshold-l.Rest-l.relative(l.Reset, 0)),
		excGain:         1,
		floor:           float64(l.relative(l.Floor, units.Voltage(math.Inf(-1)))),
		threshold:       float64(l.Threshold - l.Rest),
		adaptationDecay: l.TauAdaptation.Decay(h),
	}
	if l.Synapse == "exponential" {
		s.excGain = l.propagator(l.TauExcitatory, h)
		s.excDecay = l.TauExcitatory.Decay(h)
		s.inhGain = l.propagator(l.TauInhibitory, h)
		s.inhDecay = l.TauInhibitory.Decay(h)
	}
	return s
}

func (s solution) rounded() tensor.Membrane {
	return tensor.Membrane{
		Leak:            float32(s.leak),
		Bias:            float32(s.bias),
		DriveGain:       float32(s.driveGain),
		ExcGain:         float32(s.excGain),
		ExcDecay:        float32(s.excDecay),
		InhGain:         float32(s.inhGain),
		InhDecay:        float32(s.inhDecay),
		Floor:           float32(s.floor),
		Threshold:       float32(s.threshold),
		AdaptationDecay: float32(s.adaptationDecay),
	}
}

// propagator returns the voltage that a decaying current of 1 pA leaves after a
// time h. Written with expm1, it stays exact as the time constants meet.
func (l *LIF) propagator(synapse, h units.Time) float64 {
	gain := float64(h) / float64(l.Capacitance) * max(l.Tau, synapse).Decay(h)
	if gap := math.Abs(float64(h/l.Tau - h/synapse)); gap > 0 {
		gain *= -math.Expm1(-gap) / gap
	}
	return gain
}

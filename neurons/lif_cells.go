package neurons

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// The end of refractoriness is kept on a clock that is wound back after this
// many updates, so that float32 counts it exactly however long a run is.
const clockSpan = 1 << 12

// maxRefractory is the longest refractory period, in updates, that fits that clock.
const maxRefractory = 1 << 23

// cells is a population of [LIF] neurons.
type cells struct {
	*LIF
	*sim.Population
	membrane                             tensor.Membrane
	reset, refractory                    float32
	voltage, exc, inh, until, adaptation tensor.Matrix
	state                                tensor.Cells // the same values, trial after trial
}

// Build implements [sim.NeuronModel].
func (l *LIF) Build(p *sim.Population) (sim.Neurons, error) {
	period := p.TicksOr(l.Step, 1)
	held := p.Ticks(l.Refractory) / period
	if p.Ticks(l.Refractory)%period != 0 || held > maxRefractory {
		return sim.Neurons{}, sim.Refuse("refractory", "%v is not a whole number of steps of %v, up to %d", l.Refractory, p.Time(period), maxRefractory)
	}
	c := &cells{LIF: l, Population: p, membrane: l.membrane(p.Time(period)), reset: float32(l.relative(l.Reset, 0)), refractory: float32(held)}
	p.PerTrial("voltage", &c.voltage)
	if held > 0 {
		p.PerTrial("refractory until", &c.until)
	}
	if l.Adaptation > 0 {
		p.PerTrial("adaptation", &c.adaptation)
	}
	p.OnStart(func() {
		c.state = tensor.Cells{
			Voltage: c.voltage.Data, Drive: p.Drive.Data, Exc: c.exc.Data, Inh: c.inh.Data,
			Until: c.until.Data, Adaptation: c.adaptation.Data,
		}
	})
	n := l.spiking(p, period, l.UnitRate, c.step)
	n.Spiking.Ceiling, n.Random, n.Port = 1/float64(held+1), len(l.Initial) == 2, c.port()
	n.Signals = map[string]sim.Signal{
		"voltage": {Unit: "mV", Read: func(dst []float32, row int) {
			for i, v := range c.voltage.Row(row) {
				dst[i] = v + float32(l.Rest)
			}
		}},
		"slope": {Read: func(dst []float32, row int) {
			if clear(dst); p.Drive.Data != nil {
				tensor.Step(dst, p.Drive.Row(row), 1, 0)
			}
		}},
	}
	if len(l.Initial) > 0 {
		key := p.Key("initial voltage")
		p.OnReset(func() { c.start(p.Moment(key)) })
	}
	return n, nil
}

func (c *cells) port() *sim.Port {
	if c.Synapse == "exponential" {
		return &sim.Port{Unit: "pA", Excitatory: &c.exc, Inhibitory: &c.inh, Late: true}
	}
	return &sim.Port{Unit: "mV", Excitatory: &c.exc, Inhibitory: &c.exc}
}

func (c *cells) start(key sim.Key) {
	low, high := c.Initial[0]-c.Rest, c.Initial[len(c.Initial)-1]-c.Rest
	if c.Random {
		c.voltage.Rows = c.Trial().Stimuli
	}
	for i := range c.voltage.Values() {
		c.voltage.Data[i] = float32(float64(low) + float64(high-low)*key.At(int64(i)).Uniform())
	}
}

func (c *cells) step(b *sim.Block) int {
	state, row, clock := &c.state, b.Row*c.Size, c.UpdateNumber()%clockSpan
	if clock%sim.FlushEvery == 0 {
		c.tidy(b, clock == 0)
	}
	spikes := b.Spikes[:c.membrane.Step(b.Spikes, state, row+b.Lo, row+b.Hi, b.Lo, float32(clock), b.Quiet)]
	for _, neuron := range spikes {
		i := row + int(neuron)
		if c.Subtract {
			state.Voltage[i] -= c.membrane.Threshold - c.reset
		} else {
			state.Voltage[i] = c.reset
		}
		if state.Until != nil {
			state.Until[i] = float32(clock) + 1 + c.refractory
		}
		if state.Adaptation != nil {
			state.Adaptation[i] += float32(c.Adaptation)
		}
	}
	return len(spikes)
}

// tidy zeroes what has decayed away, looks for a blow-up, and may wind back the clock.
func (c *cells) tidy(b *sim.Block, windBack bool) {
	for _, values := range [...][]float32{b.Of(&c.voltage), b.Of(&c.exc), b.Of(&c.inh), b.Of(&c.adaptation)} {
		tensor.Flush(values)
		if sum := tensor.Sum(values); sum-sum != 0 {
			c.Fail(sim.ErrNotFinite)
		}
	}
	for i, until := 0, b.Of(&c.until); windBack && i < len(until); i++ {
		until[i] = max(0, until[i]-clockSpan)
	}
}

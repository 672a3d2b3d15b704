package neurons

import (
	"fmt"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

// The end of refractoriness is kept on a clock that is wound back after this
// many updates, so that float32 counts it exactly however long a run is.
const clockSpan = 1 << 12

// maxRefractory is the longest refractory period, in updates, that fits that clock.
const maxRefractory = 1 << 23

// cells is a population of [LIF] neurons. Potentials count from rest.
type cells struct {
	*LIF
	*sim.Population
	membrane   tensor.Membrane
	fine       *fineMembrane // used in place of membrane, if set
	reset      float32
	refractory float32 // in updates

	voltage, exc, inh, adaptation tensor.Matrix
	until                         tensor.Matrix // the clock at which each is no longer refractory
	state                         tensor.Cells  // the same values, trial after trial

	// overdriven counts the spikes whose update was worth more than one. Each
	// block has its own count, so that threads do not share one.
	overdriven []int64
}

// Build implements [sim.NeuronModel].
func (l *LIF) Build(p *sim.Population) (sim.Neurons, error) {
	period := p.TicksOr(l.Step, 1)
	held := p.Ticks(l.Refractory) / period
	if p.Ticks(l.Refractory)%period != 0 || held > maxRefractory {
		return sim.Neurons{}, sim.Refuse("refractory", "%v is not a whole number of steps of %v, up to %d", l.Refractory, p.Time(period), maxRefractory)
	}
	exact := l.solve(p.Time(period))
	c := &cells{LIF: l, Population: p, membrane: exact.rounded(), reset: float32(l.relative(l.Reset, 0)), refractory: float32(held)}
	c.declare()
	if l.Tau > maxStepsPerTau*p.Time(period) {
		c.fine = newFineMembrane(p, exact)
	}
	n := l.spiking(p, period, l.UnitRate, c.step)
	n.Spiking.Ceiling = 1 / float64(held+1)
	n.Random = len(l.Initial) == 2 || l.InitialDeviation > 0
	n.Port, n.Ports = c.ports()
	n.DrivePerPicoampere = -exact.leak * float64(l.Tau) / float64(l.Capacitance) / exact.driveGain
	n.Warning = c.warning
	n.Signals = map[string]sim.Signal{
		sim.VoltageSignal: {Unit: "mV", Read: c.readVoltage},
		sim.SlopeSignal:   {Read: c.readSlope},
	}
	if len(l.Initial) > 0 || n.Random {
		key := p.Key("initial voltage")
		p.OnReset(func() { c.start(p.Moment(key)) })
	}
	return n, nil
}

func (c *cells) declare() {
	c.PerTrial("voltage", &c.voltage)
	if c.refractory > 0 {
		c.PerTrialAs("refractory steps left", &c.until, c.stepsLeft, c.clockAfter)
	}
	if c.Adaptation > 0 {
		c.PerTrial("adaptation", &c.adaptation)
	}
	sim.Slice(c.Component, "overdriven", &c.overdriven, c.MaxRows*c.MaxSegments(), sim.Unsaved)
	c.Internal().Store(sim.WholeRun, c.saveOverdriven, c.loadOverdriven)
	c.OnStart(func() {
		c.state = tensor.Cells{
			Voltage:    c.voltage.Data,
			Drive:      c.Drive.Data,
			Exc:        c.exc.Data,
			Inh:        c.inh.Data,
			Until:      c.until.Data,
			Adaptation: c.adaptation.Data,
		}
	})
}

// nextClock returns the clock of the next update, before any winding back.
func (c *cells) nextClock() float32 { return float32(c.UpdateNumber()%clockSpan + 1) }

func (c *cells) stepsLeft(until float32) float32 { return max(0, until-c.nextClock()) }

func (c *cells) clockAfter(steps float32) float32 { return c.nextClock() + steps }

// ports returns the usual port, and those that a receptor can name.
func (c *cells) ports() (*sim.Port, map[string]*sim.Port) {
	if c.Synapse != "exponential" {
		return sim.NewPort("mV", &c.exc), nil
	}
	current := func(positive, negative *tensor.Matrix) *sim.Port {
		return &sim.Port{Unit: "pA", Excitatory: positive, Inhibitory: negative, Late: true}
	}
	return current(&c.exc, &c.inh), map[string]*sim.Port{
		"excitatory": current(&c.exc, &c.exc),
		"inhibitory": current(&c.inh, &c.inh),
	}
}

func (c *cells) readVoltage(dst []float32, row int) {
	for i, v := range c.voltage.Row(row) {
		dst[i] = v + float32(c.Rest)
	}
}

func (c *cells) readSlope(dst []float32, row int) {
	if c.Drive.Data == nil {
		clear(dst)
		return
	}
	tensor.Step(dst, c.Drive.Row(row), 1, 0)
}

func (c *cells) start(key sim.Key) {
	var low, high units.Voltage
	if len(c.Initial) > 0 {
		low = c.Initial[0] - c.Rest
		high = c.Initial[len(c.Initial)-1] - c.Rest
	}
	if c.Random {
		c.voltage.Rows = c.Trial().Stimuli
	}
	for i := range c.voltage.Values() {
		own := key.At(int64(i))
		v := float64(low) + float64(high-low)*own.Uniform()
		if c.InitialDeviation > 0 {
			v += float64(c.InitialDeviation) * own.At(0).Normal()
		}
		c.voltage.Data[i] = float32(v)
	}
}

func (c *cells) step(b *sim.Block) int {
	clock := c.UpdateNumber() % clockSpan
	if clock%sim.FlushEvery == 0 {
		c.tidy(b)
	}
	if clock == 0 {
		c.windBack(b)
	}
	row := b.Row * c.Size
	var fired int
	if c.fine != nil {
		fired = c.fine.step(b, c, float32(clock))
	} else {
		fired = c.membrane.Step(b.Spikes, &c.state, row+b.Lo, row+b.Hi, b.Lo, float32(clock), b.Quiet)
	}
	if fired > 0 {
		c.fire(b, b.Spikes[:fired], float32(clock))
	}
	return fired
}

// fire resets the neurons of a block that have reached the threshold.
func (c *cells) fire(b *sim.Block, neurons []int32, clock float32) {
	row := b.Row * c.Size
	var overdriven int64
	if c.Subtract {
		overdriven = c.subtract(neurons, row)
	} else {
		overdriven = c.resetVoltages(neurons, row)
	}
	if overdriven > 0 {
		segments, width := c.Segments()
		c.overdriven[b.Row*segments+b.Lo/width] += overdriven * int64(c.Copies(c.Latest().Rows))
	}
	if c.state.Until != nil {
		until := c.state.Until[row:]
		for _, neuron := range neurons {
			until[neuron] = clock + 1 + c.refractory
		}
	}
	if c.state.Adaptation != nil {
		adaptation := c.state.Adaptation[row:]
		for _, neuron := range neurons {
			adaptation[neuron] += float32(c.Adaptation)
		}
	}
}

// subtract lowers the neurons' potentials, whose state starts at row, and returns
// how many are still at the threshold.
func (c *cells) subtract(neurons []int32, row int) (overdriven int64) {
	voltage := c.state.Voltage[row:]
	threshold := c.membrane.Threshold
	gap := threshold - c.reset
	for _, neuron := range neurons {
		voltage[neuron] -= gap
		if voltage[neuron] >= threshold {
			overdriven++
		}
	}
	return overdriven
}

// resetVoltages sets them to the reset, and returns how many had a steady input
// that was worth more than a spike.
func (c *cells) resetVoltages(neurons []int32, row int) (overdriven int64) {
	m := &c.membrane
	gap := m.Threshold - c.reset
	for _, neuron := range neurons {
		i := row + int(neuron)
		c.state.Voltage[i] = c.reset
		input := m.Bias
		if c.state.Drive != nil {
			input += m.DriveGain * c.state.Drive[i]
		}
		if input > gap {
			overdriven++
		}
	}
	return overdriven
}

func (c *cells) totalOverdriven() (total int64) {
	for _, count := range c.overdriven {
		total += count
	}
	return total
}

func (c *cells) saveOverdriven(a *sim.Arrays) {
	sim.Export[int64](a, "overdriven spikes")[0] = c.totalOverdriven()
}

func (c *cells) loadOverdriven(a *sim.Arrays) {
	total, _ := sim.Import[int64](a, "overdriven spikes")
	clear(c.overdriven)
	copy(c.overdriven, total)
}

// warning reports a rate that the step holds down. Next to a refractory period
// of ten steps or more, one step is no limit worth a word.
func (c *cells) warning() string {
	share := float64(c.totalOverdriven()) / c.Fired.Sum
	if !(share > 0.1) || c.refractory >= 10 {
		return ""
	}
	step := c.Time(c.Period)
	return fmt.Sprintf("the step of %v limits its rate to %.4g Hz: at %.0f%% of its spikes, the input was worth more than one spike in a step; "+
		"use a shorter step", step, c.Spiking.Ceiling*1000/float64(step), 100*share)
}

// tidy zeroes what has decayed away, and looks for a blow-up.
func (c *cells) tidy(b *sim.Block) {
	for _, m := range [...]*tensor.Matrix{&c.voltage, &c.exc, &c.inh, &c.adaptation} {
		tensor.Flush(b.Of(m))
		if !tensor.Finite(b.Of(m)) {
			c.Fail(sim.ErrNotFinite)
		}
	}
}

func (c *cells) windBack(b *sim.Block) {
	until := b.Of(&c.until)
	for i := range until {
		until[i] = max(0, until[i]-clockSpan)
	}
}

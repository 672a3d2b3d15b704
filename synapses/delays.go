package synapses

import (
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Delays gives each synapse of a projection a delay of its own. One that is drawn
// below half a tick is drawn again, and all are rounded to the nearest tick.
type Delays struct {
	// The mean, before that.
	Mean units.Time `toml:"mean" range:"(0,)" is:"required"`
	// The standard deviation.
	Deviation units.Time `toml:"deviation" range:"(0,)" is:"required"`
	// How they spread about the mean.
	Distribution string `toml:"distribution" choices:"normal uniform lognormal"`
}

// SetDefaults sets what a table may leave out.
func (d *Delays) SetDefaults() { d.Distribution = "normal" }

// delayQuantiles is the number of equally likely values that delays are drawn
// from. It ends a normal distribution four deviations above its mean.
const delayQuantiles = 1 << 14

// spread holds the delays of a projection's synapses, as ticks beyond the least.
type spread struct {
	least sim.Tick
	count int // of the ticks from the least delay to the greatest
	// prepare runs when the engine starts, and then of sets the delay of each of a target's synapses.
	prepare func()
	of      func(extra []int32, target int)
}

// newSpread returns nil if all synapses have the projection's one delay.
func (d *Projection) newSpread(p *sim.Projection, wiring Wiring, spikes bool) (*spread, error) {
	listed := len(wiring.listed.Delays) > 0
	key := "delays"
	if listed {
		key = "connect"
	}
	switch {
	case d.Delays == nil && !listed:
		return nil, nil
	case d.Delay != nil || d.Delays != nil && listed:
		return nil, sim.Refuse(key, "gives each synapse its delay; leave out any other")
	case !spikes || p.Plastic:
		return nil, sim.Refuse(key, "gives each synapse its delay, which only fixed projections of spikes can have; "+
			"use one projection for each delay")
	case listed:
		return listedSpread(p, &wiring.listed)
	}
	return d.Delays.spread(p)
}

// checkedSpread returns a spread between two delays in milliseconds.
func checkedSpread(p *sim.Projection, key string, least, most float64) (*spread, error) {
	if !(least >= 0 && nearestTick(p, least) >= 1 && most/float64(p.Dt) <= sim.MaxKeep) {
		return nil, sim.Refuse(key, "has delays from %v to %v; want from half a tick, %v, to %d ticks", units.Time(least), units.Time(most), p.Dt/2, sim.MaxKeep)
	}
	s := &spread{least: nearestTick(p, least), prepare: func() {}}
	s.count = int(nearestTick(p, most)-s.least) + 1
	if s.count*p.Source.Size > math.MaxInt32 {
		return nil, sim.Refuse(key, "has %d different delays, which is too many for %d sources", s.count, p.Source.Size)
	}
	return s, nil
}

func nearestTick(p *sim.Projection, milliseconds float64) sim.Tick {
	return p.Nearest(units.Time(milliseconds))
}

func listedSpread(p *sim.Projection, l *Listing) (*spread, error) {
	s, err := checkedSpread(p, "connect", slices.Min(l.Delays), slices.Max(l.Delays))
	if err != nil {
		return nil, err
	}
	s.of = func(extra []int32, target int) {
		for i, synapse := range l.onto(target) {
			extra[i] = int32(nearestTick(p, l.Delays[synapse]) - s.least)
		}
	}
	return s, nil
}

func (d *Delays) spread(p *sim.Projection) (*spread, error) {
	if d.Mean < p.Dt/2 {
		return nil, sim.Refuse("delays.mean", "%v is less than half a tick", d.Mean)
	}
	shape := newDistribution(d.Distribution, float64(d.Mean), float64(d.Deviation))
	tooShort := shape.below(float64(p.Dt) / 2)
	quantile := func(i int) float64 {
		return shape.quantile(tooShort + (1-tooShort)*(float64(i)+0.5)/delayQuantiles)
	}
	s, err := checkedSpread(p, "delays", quantile(0), quantile(delayQuantiles-1))
	if err != nil {
		return nil, err
	}
	var table *[delayQuantiles]int32
	s.prepare = func() {
		table = new([delayQuantiles]int32)
		for i := range table {
			table[i] = int32(nearestTick(p, quantile(i)) - s.least)
		}
	}
	root := p.Key("delays")
	s.of = func(extra []int32, target int) {
		key := root.At(int64(target))
		for i := range extra {
			extra[i] = table[key.At(int64(i))%delayQuantiles]
		}
	}
	return s, nil
}

package experiment

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// newEventInput returns an image input that fires the data's spike events.
func (p *presenter) newEventInput(e *sim.Engine, events *data.Events, set *data.Set) (*sim.Population, error) {
	if err := checkLastSpike("data", set, e.Timing); err != nil {
		return nil, err
	}
	return e.NewPopulation(networks.Image, set.Features, events.Spikes(p.fireEvents))
}

// checkLastSpike refuses events that a trial would leave out.
func checkLastSpike(table string, set *data.Set, timing sim.Timing) error {
	last := set.LastSpike()
	if tickOf(last, timing.Dt) < timing.Offset {
		return nil
	}
	return sim.Refuse(table, "has a spike at %v, but presentation and processing take only %v; "+
		"lengthen them, check the unit of the times, or leave late spikes out with %s.window",
		units.Time(last.Time), timing.Time(timing.Offset), table)
}

// eventWarnings notices times that seem to be a thousand times too small. Each completes "the run ...".
func (p *presenter) eventWarnings(set *data.Set) []string {
	const leastShare = 1.0 / 200
	last := units.Time(set.LastSpike().Time)
	if last == 0 || last >= leastShare*p.Time(p.offset) {
		return nil
	}
	return []string{fmt.Sprintf("has all spikes within the first %.3g ms of trials of %v; are the times in another unit?", float64(last), p.Time(p.offset))}
}

// tickOf returns the tick that fires an event. As any spike, it then has the time
// of that tick's end, so a time on the grid stays what it was.
func tickOf(spike data.Spike, dt units.Time) sim.Tick {
	const rounding = 3e-7 // of float32
	ticks := float64(spike.Time) / float64(dt) * (1 - rounding)
	return sim.Tick(min(max(math.Ceil(ticks), 1), 1<<62)) - 1
}

// fireEvents lists the channels of a block that fire in this tick.
func (p *presenter) fireEvents(b *sim.Block) (listed int) {
	now := p.Elapsed()
	spikes := p.split.Spikes(p.stimuli[b.Row%len(p.stimuli)])
	first := sort.Search(len(spikes), func(i int) bool { return tickOf(spikes[i], p.Dt) >= now })
	clear(b.Counts)
	for _, spike := range spikes[first:] {
		if tickOf(spike, p.Dt) > now {
			break
		}
		channel := int(spike.Channel)
		if channel < b.Lo || channel >= b.Hi {
			continue
		}
		if b.Counts[channel-b.Lo] == 0 {
			b.Spikes[listed] = spike.Channel
			listed++
		}
		b.Counts[channel-b.Lo]++
	}
	slices.Sort(b.Spikes[:listed])
	return listed
}

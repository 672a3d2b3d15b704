package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	// cachedSynapses is the most that stay near the core by themselves.
	cachedSynapses = 1 << 19
	// prefetchAhead is how many spikes early a row of a larger projection is asked for.
	prefetchAhead = 5
)

// pulses delivers spikes into the target's port. It implements [sim.Pulses].
type pulses struct {
	*sim.Projection
	rows   *sparse
	lag    sim.Tick // from a spike's stamp to the start of the tick that adds it
	first  int64    // the first frame that is due
	events *sim.Meter
}

func newPulses(p *sim.Projection, rows *sparse, w Wiring) {
	d := &pulses{Projection: p, rows: rows, lag: p.Delay - 1, events: p.Meter("synaptic_events", p.Name)}
	if p.Target.PortOf(p.Receptor).Late {
		d.lag += p.Target.Period
	}
	// All frames since the target's last update are read while the source writes the next.
	p.Source.Keep(d.lag + p.Target.Period + p.Source.Period - 1)
	p.Target.ReceivePulses(p, d)
	p.Target.AddLoad(w.Synapses / 200) // as if one source in 200 fired
}

func (d *pulses) Collect() (rows int) {
	if d.Relay != nil {
		return d.collectRelayed()
	}
	frame := d.Source.At(d.Now() - d.lag)
	if frame == d.Delivered {
		return 0
	}
	d.first = d.Delivered + 1
	d.Delivered = frame
	d.events.Add(0, 1)
	f := d.Source.Frame(frame)
	oneList := d.first == frame && f.Rows*f.Spikes.Segments == 1
	if oneList && f.Spikes.Lengths[0] == 0 {
		return 0
	}
	return f.Rows
}

// collectRelayed is Collect for spikes that a rule has passed on, for each trial apart.
func (d *pulses) collectRelayed() (rows int) {
	events := d.Relay.Due()
	d.events.Add(float64(events), 1)
	if events == 0 {
		return 0
	}
	return d.Trial().Rows
}

func (d *pulses) Add(positive, negative []float32, b *sim.Block, segment, rows int) {
	synapses := d.rows
	gain := d.Target.InputGain(b.Row) * d.Factor(b.Row)
	if d.Relay != nil {
		d.Relay.Deliver(positive, negative, b, gain)
		return
	}
	repeats := d.Source.Spiking.Repeats
	events := 0
	for number := d.first; number <= d.Delivered; number++ {
		f := d.Source.Frame(number)
		if synapses.diagonal && repeats {
			events += d.addCounts(positive, negative, b.Of(f.Counts), gain)
			continue
		}
		for from := range f.Spikes.Segments {
			list := f.Spikes.List(b.Row, from)
			prefetched := len(list)
			if synapses.places > cachedSynapses {
				prefetched = 0
			}
			for i, pre := range list {
				for ; prefetched < min(len(list), i+prefetchAhead); prefetched++ {
					synapses.prefetch(int(list[prefetched]), segment)
				}
				count := float32(1)
				if repeats {
					count = f.Counts.At(b.Row, int(pre))
				}
				events += int(count) * synapses.scatter(positive, negative, int(pre), segment, gain*count)
			}
		}
	}
	if events > 0 {
		d.events.Tally(b.Row*synapses.segments+segment, rows*synapses.segments, events*d.Copies(rows))
	}
}

// addCounts delivers through a diagonal matrix, by adding the source's counts as one vector.
func (d *pulses) addCounts(positive, negative, counts []float32, gain float32) (events int) {
	if d.rows.weight < 0 {
		positive = negative
	}
	tensor.Axpy(positive, counts, gain*d.rows.weight)
	return int(tensor.Sum(counts))
}

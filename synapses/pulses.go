package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	// cached is the most synapses that stay near the core by themselves.
	cached = 1 << 19
	// ahead is how many spikes early a row of a larger projection is asked for.
	ahead = 5
)

// pulses delivers spikes into the target's port. It implements [sim.Pulses].
type pulses struct {
	*sim.Projection
	lag    sim.Tick // from a spike's stamp to the start of the tick that adds it
	first  int64    // the first frame that is due
	events *sim.Meter
	// diagonal is set if the source's counts can be added as one vector.
	diagonal bool
}

func newPulses(p *sim.Projection, w Wiring) {
	d := &pulses{Projection: p, lag: p.Delay - 1, events: p.Meter("synaptic_events", p.Name)}
	if p.Target.Port.Late {
		d.lag += p.Target.Period
	}
	// All frames since the target's last update are read while the source writes the next.
	p.Source.Keep(d.lag + p.Target.Period + p.Source.Period - 1)
	p.Target.ReceivePulses(p, d)
	p.Target.AddLoad(w.Synapses / 200) // as if one source in 200 fired
	p.OnStart(func() { d.diagonal = p.Sparse.Diagonal && p.Source.Spiking.Repeats })
}

func (d *pulses) Collect() (rows int) {
	frame := d.Source.At(d.Now() - d.lag)
	if frame == d.Delivered {
		return 0
	}
	d.first, d.Delivered = d.Delivered+1, frame
	d.events.Add(0, 1)
	f := d.Source.Frame(frame)
	if f.Rows*f.Spikes.Segments == 1 && f.Spikes.Lengths[0] == 0 && d.first == frame {
		return 0
	}
	return f.Rows
}

func (d *pulses) Add(positive, negative []float32, b *sim.Block, segment, rows int) {
	events, gain := 0, d.Target.InputGain(b.Row)
	for number := d.first; number <= d.Delivered; number++ {
		f := d.Source.Frame(number)
		if d.diagonal {
			events += d.addCounts(positive, negative, b.Of(f.Counts), gain)
			continue
		}
		for from := range f.Spikes.Segments {
			list := f.Spikes.List(b.Row, from)
			asked := len(list)
			if d.MostSynapses > cached {
				asked = 0
			}
			for i, pre := range list {
				for ; asked < min(len(list), i+ahead); asked++ {
					d.Sparse.Prefetch(int(list[asked]), segment)
				}
				count := float32(1)
				if d.Source.Spiking.Repeats {
					count = f.Counts.At(b.Row, int(pre))
				}
				events += int(count) * d.Sparse.Scatter(positive, negative, int(pre), segment, gain*count)
			}
		}
	}
	if events > 0 {
		d.events.Tally(b.Row*d.Sparse.Segments+segment, rows*d.Sparse.Segments, events*d.Copies(rows))
	}
}

func (d *pulses) addCounts(positive, negative, counts []float32, gain float32) (events int) {
	if d.Sparse.Weight < 0 {
		positive = negative
	}
	tensor.Axpy(positive, counts, gain*d.Sparse.Weight)
	return int(tensor.Sum(counts))
}

package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// delayed delivers spikes through synapses that each have a delay of their own.
// It implements [sim.Pulses].
//
// Nothing is queued. A source's row is sorted by delay, and each update looks
// back through the source's frames, and takes from each spike's row the part
// whose delay is over.
type delayed struct {
	*sim.Projection
	rows   *sparse
	lag    sim.Tick // from a spike's stamp to the start of the tick that adds it, at the least delay
	due    []dueFrame
	events *sim.Meter
}

// dueFrame is a frame whose spikes arrive through the synapses of one delay.
type dueFrame struct {
	*sim.Frame
	extra int // ticks beyond the least delay
}

func newDelayed(p *sim.Projection, rows *sparse, w Wiring) {
	d := &delayed{Projection: p, rows: rows, lag: p.Delay - 1, events: p.Meter("synaptic_events", p.Name)}
	if p.Target.PortOf(p.Receptor).Late {
		d.lag += p.Target.Period
	}
	d.due = make([]dueFrame, 0, rows.delays*int(p.Target.Period/p.Source.Period+1))
	p.Source.Keep(d.lag + sim.Tick(rows.delays-1) + p.Target.Period + p.Source.Period - 1)
	p.Target.ReceivePulses(p, d)
	p.Target.AddLoad(w.Synapses / 200) // as if one source in 200 fired
}

func (d *delayed) Collect() (rows int) {
	d.due = d.due[:0]
	for extra := range d.rows.delays {
		stamp := d.Now() - d.lag - sim.Tick(extra)
		last := d.Source.At(stamp)
		for number := d.Source.At(stamp-d.Target.Period) + 1; number <= last; number++ {
			f := d.Source.Frame(number)
			d.due = append(d.due, dueFrame{f, extra})
			rows = max(rows, f.Rows)
		}
	}
	d.events.Add(0, 1)
	return rows
}

// stretch is the part of a row that is due, with the factor on its weights.
type stretch struct {
	lo, hi uint32
	amount float32
}

// stretchesAtOnce is how many stretches are fetched from memory side by side.
const stretchesAtOnce = 64

func (d *delayed) Add(positive, negative []float32, b *sim.Block, segment, rows int) {
	s := d.rows
	gain := d.Target.InputGain(b.Row) * d.Factor(b.Row)
	repeats := d.Source.Spiking.Repeats
	var room [stretchesAtOnce]stretch
	waiting := room[:0]
	events := 0
	for _, f := range d.due {
		for from := range f.Spikes.Segments {
			for _, pre := range f.Spikes.List(b.Row, from) {
				count := float32(1)
				if repeats {
					count = f.Counts.At(b.Row, int(pre))
				}
				lo, hi := s.span(int(pre)*s.delays+f.extra, segment)
				events += int(count) * (hi - lo)
				waiting = append(waiting, stretch{uint32(lo), uint32(hi), gain * count})
				if len(waiting) == len(room) {
					d.addStretches(positive, negative, waiting)
					waiting = waiting[:0]
				}
			}
		}
	}
	d.addStretches(positive, negative, waiting)
	if events > 0 {
		d.events.Tally(b.Row*s.segments+segment, rows*s.segments, events*d.Copies(rows))
	}
}

func (d *delayed) addStretches(positive, negative []float32, stretches []stretch) {
	s := d.rows
	for _, due := range stretches {
		tensor.Prefetch(s.columns[due.lo:due.hi])
		if s.weights != nil {
			tensor.Prefetch(s.weights[due.lo:due.hi])
		}
	}
	for _, due := range stretches {
		s.scatterPlaces(positive, negative, int(due.lo), int(due.hi), due.amount)
	}
}

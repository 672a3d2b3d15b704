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
	p.Target.KeepWhole()               // stretches are short enough as they are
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

// stretch is the part of a row that is due, with the number of spikes that take it.
type stretch struct {
	start  int // which of the starts is its own
	lo, hi uint32
	count  float32
}

// stretchesAtOnce is how many stretches are fetched from memory side by side.
const stretchesAtOnce = 128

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
				waiting = append(waiting, stretch{start: (int(pre)*s.delays+f.extra)*s.segments + segment, count: count})
				if len(waiting) == len(room) {
					events += d.addStretches(positive, negative, waiting, gain)
					waiting = waiting[:0]
				}
			}
		}
	}
	events += d.addStretches(positive, negative, waiting, gain)
	if events > 0 {
		d.events.Tally(b.Row*s.segments+segment, rows*s.segments, events*d.Copies(rows))
	}
}

// addStretches returns the number of synaptic events. Its time goes to waiting for
// memory, so each of its loops asks for many things that do not depend on one another.
func (d *delayed) addStretches(positive, negative []float32, stretches []stretch, gain float32) (events int) {
	s := d.rows
	kept := 0
	for _, due := range stretches {
		due.lo = s.starts[due.start]
		due.hi = s.starts[due.start+1]
		stretches[kept] = due
		kept += int(min(due.hi-due.lo, 1)) // without a branch, which would be mispredicted
	}
	stretches = stretches[:kept]
	for _, due := range stretches {
		// From the start of a cache line, so that the steps of Prefetch miss no line.
		tensor.Prefetch(s.columns[due.lo&^(2*tensor.Line-1) : due.hi])
		if s.weights != nil {
			tensor.Prefetch(s.weights[due.lo&^(tensor.Line-1) : due.hi])
		}
	}
	for _, due := range stretches {
		s.scatterPlaces(positive, negative, int(due.lo), int(due.hi), gain*due.count)
		events += int(due.count) * int(due.hi-due.lo)
	}
	return events
}

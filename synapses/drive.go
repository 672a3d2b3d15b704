package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// drive delivers a source's activity times the weights. Normalising is left to
// the target, as a factor for each row.
type drive struct {
	*sim.Projection
	version int64 // of the weights behind the current drive
	first   int64 // the first frame that the delivery under way takes in
	events  *sim.Meter
	rows    func(lo, hi int)
}

func newDrive(p *sim.Projection) {
	d := &drive{Projection: p}
	p.Matrix("drive", &p.Drive, p.Target.Size, sim.OneTrial)
	sim.Value(p.Component, "delivered version", &d.version, sim.OneTrial)
	p.Source.WantActivity()
	p.Keep(0)
	p.Target.Receive(p)
	deliver := d.recompute
	if d.rows = d.scatterRows; p.Source.Spiking != nil && p.Sparse == nil {
		deliver, d.rows, d.events = d.follow, d.gatherRows, p.Meter("synaptic_events", p.Name)
	}
	p.Handle(sim.Deliver, p.Target.Updates(), func(event sim.Event) error {
		deliver(p.Source.At(event.At + 1 - p.Delay))
		return nil
	})
}

// recompute keeps the last drive if neither source nor weights have changed.
func (d *drive) recompute(frame int64) {
	if frame == d.Delivered && (d.version == d.Version || frame == 0) {
		return
	}
	d.Delivered, d.version = frame, d.Version
	activity := &d.Source.Frame(frame).Activity
	if d.Sparse == nil {
		d.Pool.Product(&d.Drive, activity, &d.Weights)
		return
	}
	d.Drive.Rows = activity.Rows
	d.Pool.Go(activity.Rows, 8*d.Sparse.Len(), d.rows)
}

func (d *drive) scatterRows(lo, hi int) {
	for row := lo; row < hi; row++ {
		sum := d.Drive.Row(row)
		activity := d.Source.Frame(d.Delivered).Activity.Row(row)
		if d.Sparse.Diagonal {
			tensor.Scale(sum, activity, d.Sparse.Weight)
			continue
		}
		clear(sum)
		for pre, x := range activity {
			for segment := 0; x != 0 && segment < d.Sparse.Segments; segment++ {
				part := sum[segment*d.Sparse.Width:]
				d.Sparse.Scatter(part, part, pre, segment, x)
			}
		}
	}
}

// follow is for a spiking source, whose activity is a linear filter of its
// spikes. The drive obeys the same filter: it decays, and jumps by one row of
// the weights per spike. Like a synaptic current, it keeps what older weights
// delivered.
func (d *drive) follow(frame int64) {
	if frame == d.Delivered {
		return
	}
	d.first, d.Delivered = d.Delivered+1, frame
	d.Drive.Fork(d.Source.Frame(frame).Rows)
	d.events.Add(0, 1)
	d.Pool.Go(d.Drive.Rows, int(frame-d.first+1)*d.Target.Size*(2+d.Source.Size/20), d.rows)
}

func (d *drive) gatherRows(lo, hi int) {
	spikes, filter := 0, d.Source.Spiking
	for number := d.first; number <= d.Delivered; number++ {
		f := d.Source.Frame(number)
		for row := lo; row < hi; row++ {
			sum, keep := d.Drive.Row(row), filter.Decay
			for segment := range f.Spikes.Segments {
				list := f.Spikes.List(row, segment)
				d.Weights.Gather(sum, list, f.Counts.Row(row), keep, filter.Jump)
				if keep = 1; !filter.Repeats {
					spikes += len(list)
				}
			}
			if filter.Repeats {
				spikes += int(tensor.Sum(f.Counts.Row(row)))
			}
			if number%sim.FlushEvery == 0 {
				tensor.Flush(sum)
			}
		}
	}
	d.events.Tally(lo, d.Drive.Rows, spikes*d.Target.Size*d.Copies(d.Drive.Rows))
}

package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// storage is what a drive needs of a projection's synapses.
type storage interface {
	// multiply queues drive = activity·weights on the pool.
	multiply(drive, activity *tensor.Matrix)
	// matrix returns the weights of all pairs, or nil if they are not kept so.
	matrix() *tensor.Panels
}

// drive delivers a source's activity times the weights. Normalising is left to
// the target, as a factor for each row.
type drive struct {
	*sim.Projection
	storage storage
	version int64 // of the weights behind the current drive

	// For following spikes:
	first      int64 // the first frame that the delivery under way takes in
	events     *sim.Meter
	fanOut     int // the mean number of a source's synapses
	gatherLoop func(lo, hi int)
}

func newDrive(p *sim.Projection, weights storage, w Wiring) {
	d := &drive{Projection: p, storage: weights, fanOut: (w.Synapses + p.Source.Size/2) / p.Source.Size}
	p.Matrix("drive", &p.Drive, p.Target.Size, sim.OneTrial)
	p.Source.WantActivity()
	p.Keep(0)
	p.Target.Receive(p)
	deliver := d.recompute
	if p.Source.Spiking != nil && weights.matrix() != nil {
		deliver = d.follow
		d.gatherLoop = d.gatherRows
		d.events = p.Meter("synaptic_events", p.Name)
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
	d.Delivered = frame
	d.version = d.Version
	d.storage.multiply(&d.Drive, &d.Source.Frame(frame).Activity)
}

// follow is for a spiking source, whose activity is a linear filter of its
// spikes. The drive obeys the same filter: it decays, and jumps by one row of
// the weights per spike. Like a synaptic current, it keeps what older weights
// delivered.
func (d *drive) follow(frame int64) {
	if frame == d.Delivered {
		return
	}
	d.first = d.Delivered + 1
	d.Delivered = frame
	d.Drive.Fork(d.Source.Frame(frame).Rows)
	d.events.Add(0, 1)
	cost := int(frame-d.first+1) * d.Target.Size * (2 + d.Source.Size/20) // as if one source in 20 fired
	d.Pool.Go(d.Drive.Rows, cost, d.gatherLoop)
}

func (d *drive) gatherRows(lo, hi int) {
	weights := d.storage.matrix()
	filter := d.Source.Spiking
	spikes := 0
	for number := d.first; number <= d.Delivered; number++ {
		f := d.Source.Frame(number)
		for row := lo; row < hi; row++ {
			sum := d.Drive.Row(row)
			keep := filter.Decay
			for segment := range f.Spikes.Segments {
				list := f.Spikes.List(row, segment)
				weights.Gather(sum, list, f.Counts.Row(row), keep, filter.Jump)
				keep = 1 // the drive decays only once
				if !filter.Repeats {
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
	d.events.Tally(lo, d.Drive.Rows, spikes*d.Copies(d.Drive.Rows)*d.fanOut)
}

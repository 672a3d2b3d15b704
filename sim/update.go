package sim

import (
	"errors"

	"github.com/etasim/etasim/sim/tensor"
)

// ErrNotFinite reports a network that has blown up.
var ErrNotFinite = errors.New("activity is not finite; lower the learning rate or the weights")

// FlushEvery is how many updates may pass between calls of [tensor.Flush] on a
// decaying value. One that would become subnormal sooner decays so fast that it
// rounds to zero by itself.
const FlushEvery = 64

// updater holds what a population needs for its updates.
type updater struct {
	handler           *Handler
	cost              int
	drivers           []*Projection
	modulations       []Modulation
	pulses, due       []Pulses
	staging           [][]float32 // for each segment, or nil
	previous, current *Frame
	blocks            []paddedBlock // one for each item that a task can start on
	updateItems       func(lo, hi int)
}

type paddedBlock struct {
	Block
	_ [tensor.Line]float32
}

// Fail stops the run. Step may call it.
func (p *Population) Fail(err error) { p.handler.Fail(err) }

// UpdateNumber counts the updates since the last reset, the current one included.
func (p *Population) UpdateNumber() int64 { return p.latest }

func (p *Population) update(event Event) error {
	p.previous = p.Latest()
	rows := max(p.previous.Rows, 1)
	if p.Random || p.Mask != nil {
		rows = max(rows, p.Trial().Stimuli)
	}
	for _, d := range p.drivers {
		rows = max(rows, d.Drive.Rows)
	}
	for _, m := range p.modulations {
		rows = max(rows, m.Level.Rows)
	}
	p.due = p.due[:0]
	for _, pulses := range p.pulses {
		if n := pulses.Collect(); n > 0 {
			rows, p.due = max(rows, n), append(p.due, pulses)
		}
	}
	if rows > p.previous.Rows {
		p.Drive.Rows = rows
		for _, m := range p.perTrial {
			m.Fork(rows)
		}
	}
	p.current = p.publish(event.At+1, rows)
	if p.Fired != nil {
		p.Fired.Add(0, p.Size*p.clock.trial.Rows)
	}
	if p.byRow() {
		p.Pool.Go(rows, p.cost, p.updateItems)
	} else {
		p.Pool.Go(p.Segments, p.cost/p.Segments, p.updateItems)
	}
	return nil
}

// byRow reports whether the items of an update are rows, rather than segments.
func (p *Population) byRow() bool { return p.MaxRows > 1 || p.active }

func (p *Population) stepItems(lo, hi int) {
	b, items := &p.blocks[lo].Block, p.Segments
	top, bottom, left, right := 0, 1, lo, hi
	if p.byRow() {
		top, bottom, left, right, items = lo, hi, 0, p.Segments, p.current.Rows
	}
	if p.Drive.Data != nil {
		p.sumDrives(top, bottom, left*p.Width, min(right*p.Width, p.Size))
	}
	spikes := 0
	for b.Row = top; b.Row < bottom; b.Row++ {
		for segment := left; segment < right; segment++ {
			spikes += p.stepBlock(b, segment)
		}
	}
	if spikes > 0 {
		p.Fired.Tally(lo, items, spikes*p.Copies(p.current.Rows))
	}
	for row := top; row < bottom && p.active; row++ {
		if !p.current.measure(row, p.Floor) {
			p.Fail(ErrNotFinite)
		}
	}
}

// stepBlock updates one segment of a row, and returns its number of spikes.
func (p *Population) stepBlock(b *Block, segment int) (spikes int) {
	f := p.current
	b.Lo, b.Hi = segment*p.Width, min((segment+1)*p.Width, p.Size)
	b.Drive, b.Previous, b.Activity = b.Of(&p.Drive), b.Of(&p.previous.Activity), b.Of(&f.Activity)
	if len(p.modulations) > 0 {
		p.modulateDrive(b)
	}
	if p.Mask != nil {
		tensor.Multiply(b.Drive, b.Of(p.Mask))
	}
	if len(p.due) > 0 {
		p.addPulses(b, segment)
	}
	if p.Spiking == nil {
		p.Step(b)
		return 0
	}
	b.Spikes, b.Counts = f.Spikes.Lists[b.Row*p.Size:][b.Lo:b.Hi], b.Of(f.Counts)
	b.Quiet = b.lastSpikes*256 < b.Hi-b.Lo
	list := b.Spikes[:p.Step(b)]
	b.lastSpikes = len(list)
	f.Spikes.Lengths[b.Row*p.Segments+segment] = int32(len(list))
	if p.active {
		p.filter(b, list)
	}
	if p.Spiking.Repeats {
		return int(tensor.Sum(b.Counts))
	}
	return len(list)
}

// filter derives a block's activity from its spikes. As spikes are always
// finite, it looks for a blow-up in the drive.
func (p *Population) filter(b *Block, list []int32) {
	tensor.Scale(b.Activity, b.Previous, p.Spiking.Decay)
	for _, neuron := range list {
		b.Activity[int(neuron)-b.Lo] += p.Spiking.Jump * b.Counts[int(neuron)-b.Lo]
	}
	if p.latest%FlushEvery == 0 {
		tensor.Flush(b.Activity)
	}
	if sum := tensor.Sum(b.Drive); sum-sum != 0 {
		p.Fail(ErrNotFinite)
	}
}

// sumDrives adds the first three drives in one pass, as a layer has three.
func (p *Population) sumDrives(top, bottom, lo, hi int) {
	rest := p.drivers
	if len(rest) >= 3 {
		a, b, c := rest[0], rest[1], rest[2]
		scaleA, scaleB, scaleC := a.Scale(a.Delivered), b.Scale(b.Delivered), c.Scale(c.Delivered)
		for row := top; row < bottom; row++ {
			tensor.Mix(p.Drive.Row(row)[lo:hi], a.Drive.Row(row)[lo:], b.Drive.Row(row)[lo:], c.Drive.Row(row)[lo:],
				scaleA.At(row, 0), scaleB.At(row, 0), scaleC.At(row, 0))
		}
		rest = rest[3:]
	} else {
		clear(p.Drive.Data[top*p.Size+lo : (bottom-1)*p.Size+hi])
	}
	for _, d := range rest {
		scale := d.Scale(d.Delivered)
		for row := top; row < bottom; row++ {
			tensor.Axpy(p.Drive.Row(row)[lo:hi], d.Drive.Row(row)[lo:], scale.At(row, 0))
		}
	}
}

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
	handler     *Handler
	cost        int
	drivers     []*Projection
	modulations []Modulation
	factors     []*tensor.Matrix // of the incoming projections that have one
	ports
	previous, current *Frame
	blocks            []paddedBlock // one for each item that a task can start on
	updateItems       func(lo, hi int)
}

// paddedBlock keeps the blocks of different threads on different cache lines.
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
	rows := max(p.previous.Rows, 1, p.collectPulses(), p.perturbedRows())
	if p.Random || p.Mask != nil {
		rows = max(rows, p.clock.trial.Stimuli)
	}
	for _, d := range p.drivers {
		rows = max(rows, d.Drive.Rows)
	}
	for _, m := range p.modulations {
		rows = max(rows, m.Level.Rows)
	}
	for _, name := range p.Modulators {
		rows = max(rows, p.Levels[name].Rows)
	}
	if rows > p.previous.Rows {
		p.Drive.Rows = rows
		for _, m := range p.forking {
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
		p.Pool.Go(p.segments, p.cost/p.segments, p.updateItems)
	}
	return nil
}

// byRow reports whether the items of an update are rows, rather than segments.
func (p *Population) byRow() bool { return p.MaxRows > 1 || p.hasActivity }

// stepItems updates the items [lo, hi).
func (p *Population) stepItems(lo, hi int) {
	items := p.segments
	firstRow, endRow := 0, 1
	firstSegment, endSegment := lo, hi
	if p.byRow() {
		items = p.current.Rows
		firstRow, endRow = lo, hi
		firstSegment, endSegment = 0, p.segments
	}
	if p.Drive.Data != nil {
		p.sumDrives(firstRow, endRow, firstSegment*p.width, min(endSegment*p.width, p.Size))
	}
	b := &p.blocks[lo].Block
	spikes := 0
	for b.Row = firstRow; b.Row < endRow; b.Row++ {
		for segment := firstSegment; segment < endSegment; segment++ {
			spikes += p.stepBlock(b, segment)
		}
	}
	if spikes > 0 {
		p.Fired.Tally(lo, items, spikes*p.Copies(p.current.Rows))
	}
	if !p.hasActivity {
		return
	}
	for row := firstRow; row < endRow; row++ {
		if !p.current.measure(row, p.Floor) {
			p.Fail(ErrNotFinite)
		}
	}
}

// stepBlock updates one segment of a row, and returns its number of spikes.
func (p *Population) stepBlock(b *Block, segment int) (spikes int) {
	f := p.current
	b.Lo = segment * p.width
	b.Hi = min(b.Lo+p.width, p.Size)
	b.Drive = b.Of(&p.Drive)
	b.Previous = b.Of(&p.previous.Activity)
	b.Activity = b.Of(&f.Activity)
	if len(p.modulations) > 0 {
		p.modulateDrive(b)
	}
	if p.Mask != nil {
		tensor.Multiply(b.Drive, b.Of(p.Mask))
	}
	if acts(p.Injected) {
		tensor.Axpy(b.Drive, b.Of(p.Injected), 1)
	}
	if len(p.due) > 0 {
		p.addPulses(b, segment)
	}
	if p.Spiking == nil {
		p.Step(b)
		if acts(p.Spared) {
			tensor.Multiply(b.Activity, b.Of(p.Spared))
		}
		return 0
	}
	b.Spikes = f.Spikes.Lists[b.Row*p.Size:][b.Lo:b.Hi]
	b.Counts = b.Of(f.Counts)
	b.Quiet = b.lastSpikes*256 < b.Hi-b.Lo
	list := b.Spikes[:p.Step(b)]
	b.lastSpikes = len(list)
	if acts(p.Spared) {
		list = p.silence(b, list)
	}
	f.Spikes.Lengths[b.Row*p.segments+segment] = int32(len(list))
	if p.hasActivity {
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
		i := int(neuron) - b.Lo
		b.Activity[i] += p.Spiking.Jump * b.Counts[i]
	}
	if p.latest%FlushEvery == 0 {
		tensor.Flush(b.Activity)
	}
	if !tensor.Finite(b.Drive) {
		p.Fail(ErrNotFinite)
	}
}

// sumDrives sets the drive of the neurons [lo, hi) in some rows. It adds the
// first three drives in one pass, as a layer has three.
func (p *Population) sumDrives(firstRow, endRow, lo, hi int) {
	rest := p.drivers
	if len(rest) >= 3 {
		a, b, c := rest[0], rest[1], rest[2]
		for row := firstRow; row < endRow; row++ {
			tensor.Mix(p.Drive.Row(row)[lo:hi],
				a.Drive.Row(row)[lo:], b.Drive.Row(row)[lo:], c.Drive.Row(row)[lo:],
				a.DriveScale(row), b.DriveScale(row), c.DriveScale(row))
		}
		rest = rest[3:]
	} else {
		clear(p.Drive.Data[firstRow*p.Size+lo : (endRow-1)*p.Size+hi])
	}
	for _, d := range rest {
		for row := firstRow; row < endRow; row++ {
			tensor.Axpy(p.Drive.Row(row)[lo:hi], d.Drive.Row(row)[lo:], d.DriveScale(row))
		}
	}
}

// ReceptorDrive sets dst to the part of a block's drive that comes through one
// of the population's Receptors. Gain and mask act on it as on the whole.
func (p *Population) ReceptorDrive(dst []float32, b *Block, receptor string) {
	clear(dst)
	gain := p.InputGain(b.Row)
	for _, from := range p.drivers {
		if from.Receptor == receptor {
			tensor.Axpy(dst, b.Of(&from.Drive), gain*from.DriveScale(b.Row))
		}
	}
	if p.Mask != nil {
		tensor.Multiply(dst, b.Of(p.Mask))
	}
}

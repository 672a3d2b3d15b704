package sim

import (
	"iter"
	"math"
	"unsafe"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim/tensor"
)

// Frame is what a population publishes in one update.
type Frame struct {
	// Stamp is the time from which the frame holds: the end of the tick that
	// computed it, or the start of the tick that clamped it.
	Stamp Tick
	Rows  int // distinct trials

	// A spiking population has these three only if someone has asked for them.
	Activity   tensor.Matrix
	MeanSquare tensor.Matrix // of each row's activity
	Norm       tensor.Matrix // the factor that gives each row a mean square of one

	Spikes tensor.Spikes
	Counts *tensor.Matrix // how often each listed neuron fired
}

// Fired yields each neuron that fired in a trial, and how often.
func (f *Frame) Fired(row int) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for segment := range f.Spikes.Segments {
			for _, neuron := range f.Spikes.List(row, segment) {
				if !yield(int(neuron), f.Counts.At(row, int(neuron))) {
					return
				}
			}
		}
	}
}

// measure sets the mean square and the norm of a row whose activity is
// complete, and reports whether they are finite.
func (f *Frame) measure(row int, floor float32) bool {
	x := f.Activity.Row(row)
	meanSquare := tensor.Dot(x, x) / float32(len(x))
	f.MeanSquare.Data[row] = meanSquare
	f.Norm.Data[row] = 1 / float32(math.Sqrt(float64(meanSquare+floor)))
	return meanSquare <= math.MaxFloat32
}

// output is the ring of a population's latest frames. Frames are numbered from
// the last reset, and frame 0 is all zeros.
type output struct {
	frames      []Frame
	latest      int64
	keep        Tick
	hasActivity bool
}

// MaxKeep limits delays, and whatever else makes frames stay.
const MaxKeep = 100_000

// Keep makes frames stay readable for that many ticks after a newer one has
// replaced them. Call it while building.
func (o *output) Keep(ticks Tick) { o.keep = max(o.keep, ticks) }

// WantActivity makes frames have activity. Call it while building.
func (o *output) WantActivity() { o.hasActivity = true }

// Frame returns a frame by its number.
func (o *output) Frame(number int64) *Frame {
	n := int64(len(o.frames))
	if n&(n-1) == 0 {
		return &o.frames[number&(n-1)]
	}
	return &o.frames[number%n]
}

// Latest returns the newest frame.
func (o *output) Latest() *Frame { return o.Frame(o.latest) }

// At returns the number of the frame that held at the start of a tick.
func (p *Population) At(tick Tick) int64 {
	switch {
	case p.IsInput():
		number := p.latest
		for number > 0 && p.Frame(number).Stamp > tick {
			number--
		}
		return number
	case p.Period == 1: // spares a division
		return min(p.latest, int64(max(tick, 0)))
	}
	return min(p.latest, int64(max(tick, 0)/p.Period))
}

// publish starts a new frame.
func (p *Population) publish(stamp Tick, rows int) *Frame {
	p.latest++
	f := p.Latest()
	p.shape(f, stamp, rows)
	return f
}

// shape gives a frame its time and its number of rows.
func (p *Population) shape(f *Frame, stamp Tick, rows int) {
	f.Stamp = stamp
	f.Rows = rows
	f.Activity.Rows = rows
	f.MeanSquare.Rows = rows
	f.Norm.Rows = rows
	if p.Spiking == nil {
		return
	}
	f.Spikes.Rows = rows
	f.Spikes.Segments = p.segments
	f.Spikes.Width = p.width
	if p.Spiking.Repeats {
		f.Counts.Rows = rows
	}
}

// blank makes a frame all zeros, as frame 0 is.
func (p *Population) blank(f *Frame) {
	f.Stamp = 0
	f.Rows = 0
	f.Spikes.Rows = 0
	f.Spikes.Segments = 0
	if p.hasActivity {
		f.Activity.Clear()
		f.MeanSquare.Clear()
		f.Norm.Clear()
	}
	if p.Spiking != nil && p.Spiking.Repeats {
		f.Counts.Clear()
	}
}

func (p *Population) declareFrames() {
	count := int((p.keep+p.Period-1)/p.Period + 1)
	if count == 3 && !p.hasActivity {
		count++ // spikes take little room, and a power of two spares a division
	}
	p.frames = make([]Frame, count)
	p.Reserve(int64(count) * int64(unsafe.Sizeof(Frame{})+unsafe.Sizeof(tensor.Matrix{})))
	if p.hasActivity {
		p.declareMatrices("activity", p.Size, func(f *Frame) *tensor.Matrix { return &f.Activity })
		p.declareMatrices("mean square", 1, func(f *Frame) *tensor.Matrix { return &f.MeanSquare })
		p.declareMatrices("norm", 1, func(f *Frame) *tensor.Matrix { return &f.Norm })
	}
	if p.Spiking != nil {
		p.declareSpikes()
	}
	Value(p.Component, "latest", &p.latest, OneTrial)
	p.onClear(OneTrial, func() { p.blank(&p.frames[0]) })
	p.Part("history").Store(OneTrial, p.saveHistory, p.loadHistory)
}

func (p *Population) declareSpikes() {
	p.declareEach(p.Component, "spike lists", p.MaxRows*p.Size, func(f *Frame, memory []byte) {
		f.Spikes.Cols = p.Size
		f.Spikes.Lists = array.Values[int32](memory)
	})
	p.declareEach(p.Component, "spike lengths", p.MaxRows*p.MaxSegments(), func(f *Frame, memory []byte) {
		f.Spikes.Lengths = array.Values[int32](memory)
	})
	if p.Spiking.Repeats {
		for i := range p.frames {
			p.frames[i].Counts = new(tensor.Matrix)
		}
		p.declareMatrices("spike counts", p.Size, func(f *Frame) *tensor.Matrix { return f.Counts })
		return
	}
	ones := &tensor.Matrix{Rows: 1, Cols: p.Size}
	Slice(p.Part("frames"), "ones", &ones.Data, p.Size, Unsaved)
	p.OnStart(func() { tensor.Fill(ones.Data, 1) })
	for i := range p.frames {
		p.frames[i].Counts = ones
	}
}

// declareMatrices gives one matrix of every frame room for a row per trial.
func (p *Population) declareMatrices(name string, cols int, of func(*Frame) *tensor.Matrix) {
	p.declareEach(p.Stored(OneTrial), name, p.MaxRows*cols, func(f *Frame, memory []byte) {
		*of(f) = tensor.Matrix{Rows: 1, Cols: cols, Data: array.Values[float32](memory)}
	})
}

// declareEach gives every frame memory for n numbers of four bytes.
func (p *Population) declareEach(c *Component, name string, n int, assign func(f *Frame, memory []byte)) {
	stride := roundUp(4*n, lineBytes)
	c.Part("frames").allocate(name, Unsaved, len(p.frames)*stride, func(memory []byte) {
		for i := range p.frames {
			assign(&p.frames[i], memory[i*stride:][:4*n])
		}
	})
}

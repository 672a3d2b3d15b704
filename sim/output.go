package sim

import (
	"iter"
	"math"
	"strconv"

	"github.com/etasim/etasim/sim/tensor"
)

// Frame is what a population publishes in one update.
type Frame struct {
	// Stamp is the time from which the frame holds: the end of the tick that
	// computed it, or the start of the tick that clamped it.
	Stamp Tick
	Rows  int // distinct trials

	// A spiking population has these three only if someone has asked for them.
	Activity tensor.Matrix
	Surprise tensor.Matrix // each row's mean square
	Norm     tensor.Matrix // the factor that gives each row a mean square of one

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

// output is the ring of a population's latest frames. Frames are numbered from
// the last reset, and frame 0 is all zeros.
type output struct {
	frames []Frame
	latest int64
	keep   Tick
	active bool // whether frames have activity
}

// MaxKeep limits delays, and whatever else makes frames stay.
const MaxKeep = 100_000

// Keep makes frames stay readable for that many ticks after a newer one has
// replaced them. Call it while building.
func (o *output) Keep(ticks Tick) { o.keep = max(o.keep, ticks) }

// WantActivity makes frames have activity. Call it while building.
func (o *output) WantActivity() { o.active = true }

func (p *Population) declareFrames() {
	Value(p.Component, "latest", &p.latest, OneTrial)
	ones := &tensor.Matrix{Rows: 1, Cols: p.Size}
	if p.Spiking != nil && !p.Spiking.Repeats {
		Slice(p.Component, "ones", &ones.Data, p.Size, Unsaved)
		p.OnStart(func() { tensor.Fill(ones.Data, 1) })
	}
	frames := (p.keep+p.Period-1)/p.Period + 1
	if frames == 3 && !p.active {
		frames++ // spikes take little room, and a power of two spares a division
	}
	p.frames = make([]Frame, frames)
	for i := range p.frames {
		f, c := &p.frames[i], p.Part("frame "+strconv.Itoa(i))
		life := Working
		if i == 0 {
			life = OneTrial
		}
		Value(c, "stamp", &f.Stamp, life)
		Value(c, "rows", &f.Rows, life)
		if p.active {
			c.Matrix("activity", &f.Activity, p.Size, life)
			c.Matrix("surprise", &f.Surprise, 1, life)
			c.Matrix("norm", &f.Norm, 1, life)
		}
		if f.Counts = ones; p.Spiking != nil {
			p.declareSpikes(c, f, life)
		}
	}
}

func (p *Population) declareSpikes(c *Component, f *Frame, life Lifetime) {
	s := &f.Spikes
	s.Cols = p.Size
	Value(c, "spike rows", &s.Rows, life)
	Value(c, "segments", &s.Segments, life)
	Value(c, "width", &s.Width, life)
	Slice(c, "lists", &s.Lists, p.MaxRows*p.Size, Working)
	Slice(c, "lengths", &s.Lengths, p.MaxRows*p.MaxSegments(), Working)
	if p.Spiking.Repeats {
		f.Counts = new(tensor.Matrix)
		c.Matrix("counts", f.Counts, p.Size, life)
	}
}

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
	if !p.IsInput() && p.Period == 1 {
		return min(p.latest, int64(max(tick, 0)))
	} else if !p.IsInput() {
		return min(p.latest, int64(max(tick, 0)/p.Period))
	}
	number := p.latest
	for number > 0 && p.Frame(number).Stamp > tick {
		number--
	}
	return number
}

// publish starts a new frame.
func (p *Population) publish(stamp Tick, rows int) *Frame {
	p.latest++
	f := p.Latest()
	f.Stamp, f.Rows, f.Activity.Rows, f.Surprise.Rows, f.Norm.Rows = stamp, rows, rows, rows, rows
	if p.Spiking != nil {
		f.Spikes.Rows, f.Spikes.Segments, f.Spikes.Width = rows, p.Segments, p.Width
		if p.Spiking.Repeats {
			f.Counts.Rows = rows
		}
	}
	return f
}

// measure sets the surprise and norm of a row whose activity is complete, and
// reports whether they are finite.
func (f *Frame) measure(row int, floor float32) bool {
	x := f.Activity.Row(row)
	surprise := tensor.Dot(x, x) / float32(len(x))
	f.Surprise.Data[row] = surprise
	f.Norm.Data[row] = 1 / float32(math.Sqrt(float64(surprise+floor)))
	return surprise <= math.MaxFloat32
}

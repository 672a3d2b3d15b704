package plasticity

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// stackRows is how many rows of factors may wait for one product, unless a
// batch has more, or more are still smaller than the weights.
const stackRows = 200

// gradient sums Σ gate·preᵀ·post for one projection, and descends it.
//
// The factors are stacked and multiplied in one product, as late as room
// allows. Trials and samples that have the same pre-synaptic row, such as an
// image, share a row of the stack, and those with a zero gate take none.
//
// When the factors outweigh the weights, each half of the batch has a stack and
// a sum of its own, so that it is the smaller of the two that passes between
// cores. The choice does not depend on the number of workers.
type gradient struct {
	*sim.Projection
	stepper Stepper
	keep    float32 // the share of each weight that the step under way leaves
	stacks  []*stack
	frame   int64 // the source's frame that places refers to
	places  []int // for each row of that frame: its row in its stack plus one, or zero

	alone bool // whether every sample is descended by itself
	// inPlace is set if the sample under way is multiplied from its frame, with
	// the frame's scale moved into post.
	inPlace bool

	// The arguments of add.
	post  *tensor.Matrix
	gates []float32

	fillRows, stepRange, stepLines func(lo, hi int)
}

// stack holds the waiting factors of a part of the batch.
type stack struct {
	pre      tensor.Matrix
	post     tensor.Panels
	firstNew int // the rows from here on are yet to be written
	sum      tensor.Panels
	summed   bool // whether sum holds earlier products
}

// newGradient makes room for up to that many calls of add between steps. With
// just one, nothing waits, and the stacks are scratch space.
func newGradient(p *sim.Projection, optimizer Optimizer, additions int) *gradient {
	g, c := &gradient{Projection: p, alone: additions == 1}, p.Part("gradient")
	pre, post := p.Source.Size, p.Target.Size
	g.stepper = optimizer.Build(p.Part("optimizer"), tensor.PanelsLen(pre, post))
	sim.Value(c, "frame", &g.frame, sim.OneTrial)
	sim.Slice(c, "places", &g.places, p.MaxRows, sim.OneTrial)
	rows, parts := additions*p.MaxRows, 1
	if p.Source.IsInput() {
		rows = p.MaxRows / 2
	}
	if p.MaxRows >= 32 && rows*(pre+post) > 2*pre*post {
		parts = 2
	}
	room := (max(p.MaxRows, min(max(stackRows, pre*post/(pre+post)), additions*p.MaxRows)) + parts - 1) / parts
	life := sim.Working
	if g.alone {
		life = sim.Scratch
	}
	for i := range parts {
		s, name := &stack{pre: tensor.Matrix{Cols: pre}}, fmt.Sprintf("stack %d for %d×%d", i, pre, post)
		sim.Value(c, name+" rows", &s.pre.Rows, sim.OneTrial)
		sim.Slice(c, name+" pre", &s.pre.Data, room*pre, life)
		c.Panels(name+" post", &s.post, room, post, life)
		c.Panels(name+" sum", &s.sum, pre, post, life)
		sim.Value(c, name+" summed", &s.summed, sim.OneTrial)
		g.stacks = append(g.stacks, s)
	}
	g.fillRows, g.stepRange = g.fill, g.step
	g.stepLines = func(lo, hi int) { g.step(lo*tensor.Line, hi*tensor.Line) }
	return g
}

// add queues the stacking of one sample, with the source's frame as pre and a
// gate for each trial. Wait for the pool before calling it again.
func (g *gradient) add(frame int64, post *tensor.Matrix, gates []float32) {
	if frame != g.frame {
		g.frame = frame
		clear(g.places)
	}
	g.post, g.gates = post, gates
	rows := g.Source.Frame(frame).Activity.Rows
	g.inPlace = g.alone && !slices.Contains(gates[:rows], 0)
	for !g.place(rows) {
		g.multiply(nil)
		g.Pool.Wait()
	}
	g.Pool.Go(rows, g.Source.Size+post.Cols*len(gates)/rows, g.fillRows)
}

// stackOf returns the stack for one of that many rows.
func (g *gradient) stackOf(row, rows int) *stack {
	if 2*row < rows {
		return g.stacks[0]
	}
	return g.stacks[len(g.stacks)-1]
}

// place finds a row of a stack for every row of pre that has an open gate, or
// reports that there is too little room.
func (g *gradient) place(rows int) bool {
	for _, s := range g.stacks {
		s.firstNew = s.pre.Rows
	}
	for first := 0; first < len(g.gates); first += rows {
		for row, gate := range g.gates[first : first+rows] {
			if s := g.stackOf(row, rows); gate != 0 && g.places[row] == 0 {
				if s.pre.Rows == s.post.Rows {
					for _, s := range g.stacks {
						s.pre.Rows = s.firstNew
					}
					return false
				}
				s.pre.Rows++
				g.places[row] = s.pre.Rows
			}
		}
	}
	return true
}

func (g *gradient) fill(lo, hi int) {
	pre, scale := &g.Source.Frame(g.frame).Activity, g.Scale(g.frame)
	for row := lo; row < hi; row++ {
		s, place := g.stackOf(row, pre.Rows), g.places[row]-1
		empty, factor := place >= s.firstNew, float32(1)
		if g.inPlace {
			factor = scale.At(row, 0)
		} else if empty {
			tensor.Scale(s.pre.Row(place), pre.Row(row), scale.At(row, 0))
		}
		for trial := row; trial < len(g.gates); trial += pre.Rows {
			switch gate := factor * g.gates[trial]; {
			case g.gates[trial] == 0:
			case empty:
				s.post.SetRow(place, g.post.Row(trial), gate)
				empty = false
			default:
				s.post.AddRow(place, g.post.Row(trial), gate)
			}
		}
	}
}

// multiply queues the emptying of each stack into its sum.
func (g *gradient) multiply(then func(lo, hi int)) {
	rest := g.Source.Frame(g.frame).Activity.Data
	for i, s := range g.stacks {
		pre := s.pre
		if g.inPlace {
			pre.Data, rest = rest, rest[pre.Rows*pre.Cols:]
		}
		g.Pool.Outer(tensor.Share{Part: i, Parts: len(g.stacks)}, &s.sum, &pre, &s.post, s.summed, then)
		s.pre.Rows, s.summed = 0, true
	}
	clear(g.places)
}

// finish queues the last products. A lone sum is descended as it is computed.
func (g *gradient) finish(rateFactor, decay float64) {
	g.keep = float32(1 - rateFactor*decay)
	g.stepper.Begin(rateFactor * g.RateFactor)
	if len(g.stacks) == 1 {
		g.multiply(g.stepRange)
	} else {
		g.multiply(nil)
	}
}

// descend queues what is left of the optimiser's step once finish has run.
func (g *gradient) descend() {
	if len(g.stacks) > 1 {
		g.Pool.Go(len(g.Weights.Data)/tensor.Line, 6*tensor.Line, g.stepLines)
	}
	for _, s := range g.stacks {
		s.summed = false
	}
	g.Version++
}

func (g *gradient) step(lo, hi int) {
	// Add into the sum that the same worker wrote.
	own, other := g.stacks[0].sum.Data[lo:hi], g.stacks[len(g.stacks)-1].sum.Data[lo:hi]
	if 2*lo >= len(g.Weights.Data) {
		own, other = other, own
	}
	if len(g.stacks) > 1 {
		tensor.Axpy(own, other, 1)
	}
	if g.keep < 1 {
		tensor.Scale(g.Weights.Data[lo:hi], g.Weights.Data[lo:hi], g.keep)
	}
	g.stepper.Step(g.Weights.Data[lo:hi], own, lo)
	if g.Bounded() {
		tensor.Clip(g.Weights.Data[lo:hi], g.Min, g.Max)
	}
}

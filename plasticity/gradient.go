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
	frame   int64 // the source's frame that stacked refers to
	stacked []int // for each row of that frame: its row in its stack plus one, or zero

	alone bool // whether every sample is descended by itself
	// inPlace is set if the sample under way is multiplied from its frame, with
	// the frame's scale moved into post.
	inPlace bool

	// For a projection that can be lesioned: the gates times its factor, and
	// whether it has delivered anything in the samples since the last step.
	lesionedGates []float32
	delivered     bool

	// The arguments of add.
	post  *tensor.Matrix
	gates []float32

	// These are bound once, so that a step allocates nothing.
	fillRows, stepRange, stepLines func(lo, hi int)
}

// stack holds the waiting factors of a part of the batch.
type stack struct {
	pre      tensor.Matrix
	post     tensor.Panels
	firstNew int       // the rows from here on are yet to be written
	sum      []float32 // by the places of the synapses
	summed   bool      // whether sum holds earlier products
}

func (s *stack) full() bool { return s.pre.Rows == s.post.Rows }

// newGradient makes room for up to that many calls of add between steps. With
// just one, nothing waits, and the stacks are scratch space.
func newGradient(p *sim.Projection, optimizer Optimizer, additions int) *gradient {
	g := &gradient{Projection: p, alone: additions == 1}
	moments := p.Part("optimizer").Internal().InLayout(p.Synapses)
	sim.Follow(moments, optimizer)
	g.stepper = optimizer.Build(moments, p.Synapses.Len())

	c := p.Part("gradient").Stored(sim.OneTrial)
	sim.Slice(c, "stacked", &g.stacked, p.MaxRows, sim.Unsaved)
	g.declareStacks(c, additions)
	if p.HasFactor() {
		sim.Slice(c, "lesioned gates", &g.lesionedGates, p.MaxRows, sim.Unsaved)
		sim.Value(c, "delivered", &g.delivered, sim.OneTrial)
	}
	c.OnReset(g.clear)
	c.Store(sim.OneTrial, g.save, g.load)
	g.fillRows = g.fill
	g.stepRange = g.step
	g.stepLines = func(lo, hi int) { g.step(lo*tensor.Line, hi*tensor.Line) }
	return g
}

// declareStacks chooses their number and their size. Both decide the order in
// which the gradient is summed, and with that the last bits of the weights.
func (g *gradient) declareStacks(c *sim.Component, additions int) {
	pre := g.Source.Size
	post := g.Target.Size
	rows := additions * g.MaxRows
	if g.Source.IsInput() {
		rows = g.MaxRows / 2
	}
	parts := 1
	if g.MaxRows >= 32 && rows*(pre+post) > 2*pre*post {
		parts = 2
	}
	worthwhile := max(stackRows, pre*post/(pre+post))
	room := max(g.MaxRows, min(worthwhile, additions*g.MaxRows))
	room = (room + parts - 1) / parts
	life := sim.Unsaved
	if g.alone {
		life = sim.Scratch
	}
	for i := range parts {
		s := &stack{pre: tensor.Matrix{Cols: pre}}
		name := fmt.Sprintf("stack %d for %d×%d", i, pre, post)
		sim.Slice(c, name+" pre", &s.pre.Data, room*pre, life)
		c.Panels(name+" post", &s.post, room, post, life)
		sim.Slice(c, name+" sum", &s.sum, g.Synapses.Len(), life)
		g.stacks = append(g.stacks, s)
	}
}

// clear drops all that has been added since the last step.
func (g *gradient) clear() {
	g.frame = 0
	clear(g.stacked)
	for _, s := range g.stacks {
		s.pre.Rows = 0
		s.summed = false
	}
}

// add queues the stacking of one sample, with the source's frame as pre and a
// gate for each trial. Wait for the pool before calling it again.
func (g *gradient) add(frame int64, post *tensor.Matrix, gates []float32) {
	if frame != g.frame {
		g.frame = frame
		clear(g.stacked)
	}
	g.post = post
	g.gates = gates
	rows := g.Source.Frame(frame).Activity.Rows
	g.inPlace = g.alone && !slices.Contains(gates[:rows], 0)
	for !g.assignRows(rows) {
		g.multiply(nil)
		g.Pool.Wait()
	}
	g.Pool.Go(rows, g.Source.Size+post.Cols*len(gates)/rows, g.fillRows)
}

// addLesioned is add for the given one of a sample's projections, which learns
// in each trial only as much as it has delivered.
func (g *gradient) addLesioned(s *sample, projection int, gates []float32) {
	scaled := g.lesionedGates[:len(gates)]
	for row, gate := range gates {
		factor := s.lesions.At(row, projection)
		scaled[row] = factor * gate
		g.delivered = g.delivered || factor != 0
	}
	if g.delivered {
		g.add(s.frames[projection], &s.post, scaled)
	}
}

// steps is false for a projection that is cut. Not even momentum or decay then moves its weights.
func (g *gradient) steps() bool { return g.delivered || !g.HasFactor() }

// stackOf returns the stack for one of that many rows.
func (g *gradient) stackOf(row, rows int) *stack {
	if 2*row < rows {
		return g.stacks[0]
	}
	return g.stacks[len(g.stacks)-1]
}

// assignRows finds a row of a stack for every row of pre that has an open gate.
// If there is too little room, it assigns none and returns false.
func (g *gradient) assignRows(rows int) bool {
	for _, s := range g.stacks {
		s.firstNew = s.pre.Rows
	}
	for first := 0; first < len(g.gates); first += rows {
		for row, gate := range g.gates[first : first+rows] {
			if gate == 0 || g.stacked[row] != 0 {
				continue
			}
			s := g.stackOf(row, rows)
			if s.full() {
				for _, s := range g.stacks {
					s.pre.Rows = s.firstNew
				}
				return false
			}
			s.pre.Rows++
			g.stacked[row] = s.pre.Rows
		}
	}
	return true
}

// fill writes the factors of some rows of pre into their stacks.
func (g *gradient) fill(lo, hi int) {
	pre := &g.Source.Frame(g.frame).Activity
	scale := g.Scale(g.frame)
	for row := lo; row < hi; row++ {
		s := g.stackOf(row, pre.Rows)
		at := g.stacked[row] - 1
		empty := at >= s.firstNew
		factor := float32(1)
		if g.inPlace {
			factor = scale.At(row, 0)
		} else if empty {
			tensor.Scale(s.pre.Row(at), pre.Row(row), scale.At(row, 0))
		}
		for trial := row; trial < len(g.gates); trial += pre.Rows {
			gate := g.gates[trial]
			switch {
			case gate == 0:
			case empty:
				s.post.SetRow(at, g.post.Row(trial), factor*gate)
				empty = false
			default:
				s.post.AddRow(at, g.post.Row(trial), factor*gate)
			}
		}
	}
}

// multiply queues the emptying of each stack into its sum.
func (g *gradient) multiply(then func(lo, hi int)) {
	rest := g.Source.Frame(g.frame).Activity.Data
	for i, s := range g.stacks {
		own := s.pre.Data
		if g.inPlace {
			s.pre.Data = rest
			rest = rest[s.pre.Rows*s.pre.Cols:]
		}
		g.Synapses.Accumulate(tensor.Share{Part: i, Parts: len(g.stacks)}, s.sum, &s.pre, &s.post, s.summed, then)
		s.pre.Data = own
		s.pre.Rows = 0
		s.summed = true
	}
	clear(g.stacked)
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
		g.Pool.Go(g.Synapses.Len()/tensor.Line, 6*tensor.Line, g.stepLines)
	}
	for _, s := range g.stacks {
		s.summed = false
	}
	g.delivered = false
	g.Version++
}

// step changes the weights at the places [lo, hi).
func (g *gradient) step(lo, hi int) {
	sum := g.stacks[0].sum[lo:hi]
	if len(g.stacks) > 1 {
		// Add into the sum that the same worker wrote.
		other := g.stacks[1].sum[lo:hi]
		if 2*lo >= len(g.stacks[0].sum) {
			sum, other = other, sum
		}
		tensor.Axpy(sum, other, 1)
	}
	weights := g.Synapses.Weights()[lo:hi]
	if g.keep < 1 {
		tensor.Scale(weights, weights, g.keep)
	}
	g.stepper.Step(weights, sum, lo)
	g.Synapses.Commit(lo, hi)
}

package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// reciprocal sends a projection's target back to its source, through the same
// weights: -(x·slope)·Wᵀ, which is the way down the gradient of ½|x|². Predictive
// coding needs this weight transport, and the IFF does not.
type reciprocal struct {
	*sim.Projection
	forward    *dense
	weights    dense // those of forward, transposed and negated
	transposed int64 // the version of forward that they are from, plus one
	slope      func(dst []float32, row int)
	gated      tensor.Matrix // x·slope

	gateLoop, transposeLoop func(lo, hi int)
}

func newReciprocal(forward *sim.Projection, weights *dense) error {
	source, target := forward.Target, forward.Source
	r := &reciprocal{forward: weights, slope: source.Signals[sim.SlopeSignal].Read}
	switch {
	case r.slope == nil || forward.Normalize || target.IsInput() || target.IgnoresDrive:
		return sim.Refuse("reciprocal", "needs activity, not normalised, from neurons that take a drive to neurons with a slope")
	case source.Dale:
		return sim.Refuse("reciprocal", "would give the neurons of %q weights of both signs, against Dale's law", source.Name)
	}
	c := forward.Part("reciprocal")
	c.Name = forward.Name + ".reciprocal"
	r.Projection = &sim.Projection{Component: c, Source: source, Target: target, Synapses: &r.weights, Delay: 1}
	r.weights.p = r.Projection
	forward.Reciprocal = r.Projection
	c.Panels("weights", &r.weights.Panels, source.Size, target.Size, sim.Unsaved)
	c.Matrix("gated", &r.gated, source.Size, sim.Unsaved)
	c.Matrix("drive", &r.Drive, target.Size, sim.OneTrial)
	source.WantActivity()
	target.Receive(r.Projection)
	r.gateLoop = r.gate
	r.transposeLoop = r.transpose
	c.Handle(sim.Deliver, target.Updates(), r.deliver)
	return nil
}

func (r *reciprocal) deliver(sim.Event) error {
	if r.transposed != r.forward.p.Version+1 {
		r.transposed = r.forward.p.Version + 1
		r.Pool.Go(r.Source.Size, 4*r.Target.Size, r.transposeLoop)
	}
	r.gated.Rows = r.Source.Latest().Activity.Rows
	r.Pool.Split(r.gated.Rows, 2*r.Source.Size, r.gateLoop)
	r.weights.multiply(&r.Drive, &r.gated)
	return nil
}

func (r *reciprocal) gate(lo, hi int) {
	for row := lo; row < hi; row++ {
		r.slope(r.gated.Row(row), row)
		tensor.Multiply(r.gated.Row(row), r.Source.Latest().Activity.Row(row))
	}
}

func (r *reciprocal) transpose(lo, hi int) {
	from := &r.forward.Panels
	to := &r.weights.Panels
	for i := lo; i < hi; i++ {
		for j := range to.Cols {
			to.Data[to.Index(i, j)] = -from.Data[from.Index(j, i)]
		}
	}
}

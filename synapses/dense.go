package synapses

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// dense stores a weight for every pair of neurons. It implements [sim.Synapses].
type dense struct {
	tensor.Panels
	p *sim.Projection
}

func newDense(p *sim.Projection, start *start) *dense {
	d := &dense{p: p}
	p.Synapses = d
	p.Saved = true
	p.Internal().Panels("weights", &d.Panels, p.Source.Size, p.Target.Size, sim.WholeRun)
	p.OnStart(func() {
		if p.NeedsStart("weights") {
			d.fill(start)
		}
	})
	return d
}

// fill draws the starting weights, each row from a key of its own.
func (d *dense) fill(start *start) {
	key := d.p.Key("weights")
	isOrthogonal := start.Distribution == "orthogonal"
	if isOrthogonal {
		orthogonal(&d.Panels, key, d.p.Pool)
	}
	root := math.Sqrt(float64(d.Rows)) // gives the values of an orthogonal matrix a variance of one
	d.p.Pool.Split(d.Rows, 64*d.Cols, func(lo, hi int) {
		row := make([]float32, d.Cols)
		for pre := lo; pre < hi; pre++ {
			rng := key.At(int64(pre)).Rand()
			if isOrthogonal {
				d.CopyRow(row, pre)
			}
			for post, value := range row {
				if isOrthogonal {
					row[post] = start.weight(pre, float64(value)*root, rng)
				} else {
					row[post] = start.draw(pre, rng)
				}
			}
			d.SetRow(pre, row, 1)
		}
	})
}

func (d *dense) Row(list []sim.Synapse, pre int) []sim.Synapse {
	for post := range d.Cols {
		list = append(list, sim.Synapse{Place: d.Index(pre, post), Post: post})
	}
	return list
}

func (d *dense) Weight(place int) float32 { return d.Data[place] }

func (d *dense) Weights() []float32 { return d.Data }

func (d *dense) Commit(lo, hi int) {
	if !d.p.Source.Dale {
		clip(d.Data[lo:hi], d.p, 0)
		return
	}
	// Each panel has the rows of the excitatory sources first.
	stride := d.Index(0, tensor.Line)
	excitatory := d.p.Source.Excitatory
	for panel := lo / stride * stride; panel < hi; panel += stride {
		first := max(lo, panel)
		end := min(hi, panel+stride)
		border := min(max(panel+excitatory*tensor.Line, first), end)
		clip(d.Data[first:border], d.p, 0)
		clip(d.Data[border:end], d.p, excitatory)
	}
}

// clip limits weights to the bounds of one source neuron, if it has any.
func clip(weights []float32, p *sim.Projection, pre int) {
	low, high := p.Bounds(pre)
	if low > -math.MaxFloat32 || high < math.MaxFloat32 {
		tensor.Clip(weights, low, high)
	}
}

func (d *dense) Accumulate(share tensor.Share, sum []float32, pre *tensor.Matrix, post *tensor.Panels, add bool, then func(lo, hi int)) {
	sums := tensor.Panels{Rows: d.Rows, Cols: d.Cols, Data: sum}
	d.p.Pool.Outer(share, &sums, pre, post, add, then)
}

func (d *dense) multiply(drive, activity *tensor.Matrix) {
	d.p.Pool.Product(drive, activity, &d.Panels)
}

func (d *dense) matrix() *tensor.Panels { return &d.Panels }

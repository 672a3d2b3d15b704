package analysis

import (
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	hiddenUnits = 32 // of which the last is a constant
	decoderRows = 30 // in one step of Adam
	decoderRate = 0.01
)

// decoder is a softmax classifier, linear or with one hidden layer of ReLUs,
// that learns from one pass over a stream. One goroutine at a time may use it.
type decoder struct {
	pool   *tensor.Pool
	layers []*dense
	input  *tensor.Matrix
	steps  float64
}

// dense is one layer of a decoder.
type dense struct {
	weights, gradient, back, packed *tensor.Panels
	mean, square                    []float32
	output, errors                  *tensor.Matrix
}

// newDecoder takes the sizes of its layers, from the features to the classes.
func newDecoder(key sim.Key, sizes ...int) *decoder {
	sizes[0]++ // for a constant feature
	d, rng := &decoder{pool: tensor.NewPool(1), input: tensor.NewMatrix(decoderRows, sizes[0])}, key.Rand()
	for i, out := range sizes[1:] {
		in, n := sizes[i], tensor.PanelsLen(sizes[i], out)
		l := &dense{
			weights: tensor.NewPanels(in, out), gradient: tensor.NewPanels(in, out), packed: tensor.NewPanels(decoderRows, out),
			mean: make([]float32, n), square: make([]float32, n),
			output: tensor.NewMatrix(decoderRows, out), errors: tensor.NewMatrix(decoderRows, out),
		}
		if i > 0 {
			l.back = tensor.NewPanels(out, in)
		}
		for j := 0; len(sizes) > 2 && j < in*out; j++ {
			l.weights.Data[l.weights.Index(j/out, j%out)] = float32(rng.NormFloat64() / math.Sqrt(float64(in)))
		}
		d.layers = append(d.layers, l)
	}
	return d
}

// pass takes n observations, whose features fill sets, and hands each batch's scores to use.
func (d *decoder) pass(n int, fill func(features []float32, i int), use func(scores *tensor.Matrix, first int)) {
	for first := 0; first < n; first += decoderRows {
		x := d.input
		x.Rows = min(decoderRows, n-first)
		for row := range x.Rows {
			fill(x.Row(row)[:x.Cols-1], first+row)
		}
		for i, l := range d.layers {
			if i > 0 {
				tensor.Clip(x.Values(), 0, math.MaxFloat32)
			}
			for row := range x.Rows {
				x.Row(row)[x.Cols-1] = 1
			}
			d.pool.Product(l.output, x, l.weights)
			x = l.output
		}
		use(x, first)
	}
}

// classify tells each observation's class.
func (d *decoder) classify(n int, fill func(features []float32, i int), tell func(i, class int)) {
	d.pass(n, fill, func(scores *tensor.Matrix, first int) {
		for row := range scores.Rows {
			tell(first+row, slices.Index(scores.Row(row), slices.Max(scores.Row(row))))
		}
	})
}

// learn trains on observations. The rate falls to zero with the share of the stream that is left.
func (d *decoder) learn(n int, fill func(features []float32, i int), truth func(i int) int, left float64) {
	d.pass(n, fill, func(scores *tensor.Matrix, first int) {
		top := d.layers[len(d.layers)-1].errors
		top.Rows = scores.Rows
		copy(top.Data, scores.Values())
		for row := range top.Rows {
			tensor.Softmax(top.Row(row))
			top.Row(row)[truth(first+row)]--
		}
		d.steps++
		rate := decoderRate * min(1, 2*left) * math.Sqrt(1-math.Pow(0.99, d.steps)) / (1 - math.Pow(0.9, d.steps))
		for i, l := range slices.Backward(d.layers) {
			x := d.input
			if i > 0 {
				x = d.layers[i-1].output
				d.backward(l, d.layers[i-1])
			}
			for row := range x.Rows {
				l.packed.SetRow(row, l.errors.Row(row), 1/float32(x.Rows))
			}
			d.pool.Outer(tensor.All, l.gradient, x, l.packed, false, nil)
			// Wide layers take smaller steps, as many inputs move together.
			tensor.Adam(l.weights.Data, l.gradient.Data, l.mean, l.square, float32(rate*min(2, 8/math.Sqrt(float64(x.Cols)))), 1e-6, 0.1, 0.01)
		}
	})
}

func (d *decoder) backward(l, below *dense) {
	for j := range l.back.Rows * l.back.Cols {
		out, in := j/l.back.Cols, j%l.back.Cols
		l.back.Data[l.back.Index(out, in)] = l.weights.Data[l.weights.Index(in, out)]
	}
	d.pool.Product(below.errors, l.errors, l.back)
	for j, activity := range below.output.Values() {
		if activity == 0 {
			below.errors.Data[j] = 0
		}
	}
}

package analysis

import (
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	hiddenUnits = 64 // of which the last is a constant
	decoderRows = 30 // in one step of Adam
	decoderRate = 0.01
	// Adam's running means keep these shares at each step.
	meanKept, squareKept = 0.9, 0.99
)

// features fills in those of observation i.
type features func(into []float32, i int)

// decoder is a softmax classifier of whitened features, linear or with one
// hidden layer of ReLUs, that learns from one pass over a stream. One goroutine
// at a time may use it.
type decoder struct {
	pool       *tensor.Pool
	whitener   *whitener
	raw, white *tensor.Matrix
	input      *tensor.Matrix // the whitened features, and a constant
	layers     []*dense
	steps      float64
}

// dense is one layer of a decoder.
type dense struct {
	weights, gradient, transposed, packedErrors *tensor.Panels
	mean, square                                []float32
	output, errors                              *tensor.Matrix
}

// newDecoder takes the sizes of its layers, of which the last has the classes.
func newDecoder(key sim.Key, w *whitener, sizes ...int) *decoder {
	d := &decoder{
		pool:     tensor.NewPool(1),
		whitener: w,
		raw:      tensor.NewMatrix(decoderRows, len(w.mean)),
		white:    tensor.NewMatrix(decoderRows, len(w.mean)),
		input:    tensor.NewMatrix(decoderRows, len(w.mean)+1),
	}
	rng := key.Rand()
	in := d.input.Cols
	for _, out := range sizes {
		l := newDense(in, out)
		if len(sizes) > 1 { // hidden units must start different
			for j := range in * out {
				l.weights.Data[l.weights.Index(j/out, j%out)] = float32(rng.NormFloat64() / math.Sqrt(float64(in)))
			}
		}
		d.layers = append(d.layers, l)
		in = out
	}
	return d
}

func newDense(in, out int) *dense {
	return &dense{
		weights:      tensor.NewPanels(in, out),
		gradient:     tensor.NewPanels(in, out),
		transposed:   tensor.NewPanels(out, in),
		packedErrors: tensor.NewPanels(decoderRows, out),
		mean:         make([]float32, tensor.PanelsLen(in, out)),
		square:       make([]float32, tensor.PanelsLen(in, out)),
		output:       tensor.NewMatrix(decoderRows, out),
		errors:       tensor.NewMatrix(decoderRows, out),
	}
}

// pass takes n observations, and hands each batch's scores to use.
func (d *decoder) pass(n int, fill features, use func(scores *tensor.Matrix, first int)) {
	for first := 0; first < n; first += decoderRows {
		d.raw.Rows = min(decoderRows, n-first)
		for row := range d.raw.Rows {
			fill(d.raw.Row(row), first+row)
		}
		d.whitener.apply(d.pool, d.white, d.raw)
		x := d.input
		x.Rows = d.raw.Rows
		for row := range x.Rows {
			copy(x.Row(row), d.white.Row(row))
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
func (d *decoder) classify(n int, fill features, tell func(i, class int)) {
	d.pass(n, fill, func(scores *tensor.Matrix, first int) {
		for row := range scores.Rows {
			tell(first+row, slices.Index(scores.Row(row), slices.Max(scores.Row(row))))
		}
	})
}

// learn trains on observations. The rate falls to zero with the share of the stream that is left.
func (d *decoder) learn(n int, fill features, truth func(i int) int, left float64) {
	d.pass(n, fill, func(scores *tensor.Matrix, first int) {
		top := d.layers[len(d.layers)-1].errors
		top.Rows = scores.Rows
		copy(top.Data, scores.Values())
		for row := range top.Rows {
			tensor.Softmax(top.Row(row))
			top.Row(row)[truth(first+row)]--
		}
		d.steps++
		unbiased := math.Sqrt(1-math.Pow(squareKept, d.steps)) / (1 - math.Pow(meanKept, d.steps))
		for i, l := range slices.Backward(d.layers) {
			x := d.input
			if i > 0 {
				x = d.layers[i-1].output
				d.backward(l, d.layers[i-1])
			}
			d.descend(l, x, decoderRate*min(1, 2*left)*unbiased)
		}
	})
}

// backward passes a layer's errors to the one below.
func (d *decoder) backward(l, below *dense) {
	for in := range l.weights.Rows {
		for out := range l.weights.Cols {
			l.transposed.Data[l.transposed.Index(out, in)] = l.weights.Data[l.weights.Index(in, out)]
		}
	}
	d.pool.Product(below.errors, l.errors, l.transposed)
	for j, activity := range below.output.Values() {
		if activity == 0 {
			below.errors.Data[j] = 0
		}
	}
}

// descend takes one step of Adam on a layer whose input was x.
func (d *decoder) descend(l *dense, x *tensor.Matrix, rate float64) {
	for row := range x.Rows {
		l.packedErrors.SetRow(row, l.errors.Row(row), 1/float32(x.Rows))
	}
	d.pool.Outer(tensor.All, l.gradient, x, l.packedErrors, false, nil)
	// Wide layers take smaller steps, as many inputs move together.
	rate *= min(2, 8/math.Sqrt(float64(x.Cols)))
	tensor.Adam(l.weights.Data, l.gradient.Data, l.mean, l.square, float32(rate), 1e-6, 1-meanKept, 1-squareKept)
}

func hit(class, truth int) float64 {
	if class == truth {
		return 1
	}
	return 0
}

package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/etasim/etasim/sim/tensor"
)

// maxComponents is how many principal components are kept.
const maxComponents = 24

// components are the leading principal components of a stream of vectors.
type components struct {
	size     int
	count    float64
	origin   []float32 // the first vector, from which all are counted so that no large mean cancels
	sums     []float64
	products *tensor.Panels
	shifted  *tensor.Matrix
	packed   *tensor.Panels

	// Set by solve.
	axes      *tensor.Panels // [neuron, component]
	centre    []float32      // the mean, on those axes
	variances []float64      // along those axes, descending
	// The sum of the variances of all components, and that of their squares.
	total, squares float64
}

func newComponents(size, maxRows int) *components {
	return &components{
		size: size, sums: make([]float64, size), products: tensor.NewPanels(size, size),
		shifted: tensor.NewMatrix(maxRows, size), packed: tensor.NewPanels(maxRows, size),
	}
}

// add takes in the first so many trials of x.
func (c *components) add(pool *tensor.Pool, x *tensor.Matrix, rows int) {
	if c.origin == nil {
		c.origin = append(c.origin, x.Row(0)...)
	}
	c.shifted.Rows, c.count = rows, c.count+float64(rows)
	for row := range rows {
		shifted := c.shifted.Row(row)
		copy(shifted, x.Row(row))
		tensor.Axpy(shifted, c.origin, -1)
		c.packed.SetRow(row, shifted, 1)
		for i, value := range shifted {
			c.sums[i] += float64(value)
		}
	}
	pool.Outer(tensor.All, c.products, c.shifted, c.packed, true, nil)
	pool.Wait()
}

func (c *components) solve() error {
	covariance := mat.NewDense(c.size, c.size, nil)
	for i := range c.size {
		row := covariance.RawRowView(i)
		for j := range row {
			row[j] = (float64(c.products.Data[c.products.Index(i, j)]) - c.sums[i]*c.sums[j]/c.count) / c.count
		}
		c.total, c.squares = c.total+row[i], c.squares+floats.Dot(row, row)
	}
	kept := min(c.size, maxComponents)
	variances, vectors, err := leading(covariance, kept)
	if err != nil {
		return err
	}
	c.variances, c.axes, c.centre = variances, tensor.NewPanels(c.size, kept), make([]float32, kept)
	for k := range kept {
		for i, weight := range vectors.RawRowView(k) {
			c.axes.Data[c.axes.Index(i, k)] = float32(weight)
			c.centre[k] += float32(weight * (float64(c.origin[i]) + c.sums[i]/c.count))
		}
	}
	c.products, c.shifted, c.packed = nil, nil, nil
	return nil
}

// project sets scores to the coordinates of x.
func (c *components) project(pool *tensor.Pool, scores, x *tensor.Matrix) {
	pool.Product(scores, x, c.axes)
	pool.Wait()
	for row := range scores.Rows {
		tensor.Axpy(scores.Row(row), c.centre, -1)
	}
}

// dimensions returns the participation ratio, (Σλ)²/Σλ².
func (c *components) dimensions() float64 {
	return c.total * c.total / max(c.squares, math.SmallestNonzeroFloat64)
}

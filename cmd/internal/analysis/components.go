package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/etasim/etasim/sim/tensor"
)

// maxComponents is how many principal components are kept.
const maxComponents = 24

// moments accumulates the mean and the covariance of a stream of vectors.
type moments struct {
	size     int
	count    float64
	origin   []float32 // the first vector, from which all are counted so that no large mean cancels
	sums     []float64
	products *tensor.Panels
	shifted  *tensor.Matrix
	packed   *tensor.Panels
}

func newMoments(size, maxRows int) *moments {
	return &moments{
		size:     size,
		sums:     make([]float64, size),
		products: tensor.NewPanels(size, size),
		shifted:  tensor.NewMatrix(maxRows, size),
		packed:   tensor.NewPanels(maxRows, size),
	}
}

// add takes in so many vectors, up to maxRows.
func (m *moments) add(pool *tensor.Pool, rows int, fill features) {
	m.shifted.Rows = rows
	m.count += float64(rows)
	for row := range rows {
		shifted := m.shifted.Row(row)
		fill(shifted, row)
		if m.origin == nil {
			m.origin = append(m.origin, shifted...)
		}
		tensor.Axpy(shifted, m.origin, -1)
		m.packed.SetRow(row, shifted, 1)
		for i, value := range shifted {
			m.sums[i] += float64(value)
		}
	}
	pool.Outer(tensor.All, m.products, m.shifted, m.packed, true, nil)
	pool.Wait()
}

// rowsOf takes a matrix' rows as features.
func rowsOf(x *tensor.Matrix) features {
	return func(into []float32, row int) { copy(into, x.Row(row)) }
}

func (m *moments) mean(i int) float64 { return float64(m.origin[i]) + m.sums[i]/m.count }

// covariance ends the stream, and frees its memory.
func (m *moments) covariance() *mat.Dense {
	covariance := mat.NewDense(m.size, m.size, nil)
	for i := range m.size {
		row := covariance.RawRowView(i)
		for j := range row {
			row[j] = (float64(m.products.Data[m.products.Index(i, j)]) - m.sums[i]*m.sums[j]/m.count) / m.count
		}
	}
	m.products, m.shifted, m.packed = nil, nil, nil
	return covariance
}

// components are the leading principal components of a stream of vectors.
type components struct {
	axes      *tensor.Panels // [neuron, component]
	centre    []float32      // the mean, on those axes
	variances []float64      // along those axes, descending
	// The sum of the variances of all components, and that of their squares.
	total, squares float64
}

// components ends the stream, and finds up to so many.
func (m *moments) components(most int) (*components, error) {
	covariance := m.covariance()
	kept := min(m.size, most)
	variances, vectors, err := leading(covariance, kept)
	if err != nil {
		return nil, err
	}
	c := &components{
		axes:      tensor.NewPanels(m.size, kept),
		centre:    make([]float32, kept),
		variances: variances,
		total:     mat.Trace(covariance),
		squares:   floats.Dot(covariance.RawMatrix().Data, covariance.RawMatrix().Data),
	}
	for k := range kept {
		for i, weight := range vectors.RawRowView(k) {
			c.axes.Data[c.axes.Index(i, k)] = float32(weight)
			c.centre[k] += float32(weight * m.mean(i))
		}
	}
	return c, nil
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

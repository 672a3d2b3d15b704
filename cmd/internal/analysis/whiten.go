package analysis

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/etasim/etasim/sim/tensor"
)

// outlier is the most standard deviations that a whitened feature counts for.
const outlier = 10

// whitener standardises features and takes out their correlations. A layer may
// tell the class by differences that are tiny beside its mean and beside what
// its neurons share, and one pass of gradient descent would never find those.
type whitener struct {
	mean      []float32
	transform *tensor.Panels
}

// whitener ends the stream of vectors, and returns what whitens them.
func (m *moments) whitener() *whitener {
	n := m.size
	covariance := m.covariance()
	// A feature that has hardly varied so far must not drown the others when it does.
	least := 1e-20 + 1e-3*math.Sqrt(mat.Trace(covariance)/float64(n))
	deviations := make([]float64, n)
	for i := range deviations {
		deviations[i] = max(math.Sqrt(max(covariance.At(i, i), 0)), least)
	}
	// As in ridge regression, weak directions are not raised all the way. The
	// ridge grows until it covers the rounding of the sums.
	var cholesky mat.Cholesky
	correlation := mat.NewSymDense(n, nil)
	for ridge := 1e-3 + 0.1*float64(n)/m.count; ridge < 1e9; ridge *= 10 {
		for i := range n {
			for j := range i {
				correlation.SetSym(i, j, covariance.At(i, j)/deviations[i]/deviations[j])
			}
			correlation.SetSym(i, i, 1+ridge)
		}
		if cholesky.Factorize(correlation) {
			break
		}
	}
	var inverse mat.TriDense
	_ = inverse.InverseTri(cholesky.RawU()) // the ridge bounds its condition
	w := &whitener{mean: make([]float32, n), transform: tensor.NewPanels(n, n)}
	for i := range n {
		w.mean[i] = float32(m.mean(i))
		for j := i; j < n; j++ {
			w.transform.Data[w.transform.Index(i, j)] = float32(inverse.At(i, j) / deviations[i])
		}
	}
	return w
}

// apply sets white to the whitened rows of x, which it centres in place.
func (w *whitener) apply(pool *tensor.Pool, white, x *tensor.Matrix) {
	for row := range x.Rows {
		tensor.Axpy(x.Row(row), w.mean, -1)
	}
	pool.Product(white, x, w.transform)
	pool.Wait()
	tensor.Clip(white.Values(), -outlier, outlier)
}

// whitenerOfScores is for coordinates on principal components, which are
// already centred and uncorrelated.
func whitenerOfScores(variances []float64) *whitener {
	n := len(variances)
	w := &whitener{mean: make([]float32, n), transform: tensor.NewPanels(n, n)}
	for i, variance := range variances {
		w.transform.Data[w.transform.Index(i, i)] = float32(1 / math.Sqrt(variance+1e-12))
	}
	return w
}

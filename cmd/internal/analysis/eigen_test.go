package analysis

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// White noise has the most crowded spectrum, and a few samples one that is mostly zero.
func TestLeadingEigenvectorsMatchAFullDecomposition(t *testing.T) {
	const n = 3 * krylovSize
	rng := rand.New(rand.NewPCG(1, 2))
	for _, samples := range []int{5, 2 * n} {
		x := mat.NewDense(n, samples, nil)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		var covariance mat.SymDense
		var full mat.EigenSym
		covariance.SymOuterK(1/float64(samples), x)
		values, vectors, err := leading(mat.DenseCopyOf(&covariance), maxComponents)
		if !full.Factorize(&covariance, false) || err != nil {
			t.Fatal("no decomposition:", err)
		}
		for k, value := range values {
			var residual mat.VecDense
			residual.MulVec(&covariance, vectors.RowView(k))
			residual.AddScaledVec(&residual, -value, vectors.RowView(k))
			if want := full.RawValues()[n-1-k]; math.Abs(value-want) > 1e-6 || residual.Norm(2) > 1e-4 || math.Abs(mat.Norm(vectors.RowView(k), 2)-1) > 1e-9 {
				t.Errorf("%d samples: value %d is %g, want %g; the residual is %g", samples, k, value, want, residual.Norm(2))
			}
		}
	}
}

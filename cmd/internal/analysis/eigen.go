package analysis

import (
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/etasim/etasim/sim"
)

// krylovSize is the size of the subspace in which eigenvectors are sought.
const krylovSize = 8 * maxComponents

// leading returns the largest eigenvalues of a covariance matrix, descending,
// with their vectors as rows. It solves within a Krylov subspace (Lanczos 1950),
// in O(n²) time, and so is exact for a matrix of up to krylovSize rows.
func leading(covariance *mat.Dense, count int) (values []float64, vectors *mat.Dense, err error) {
	n, _ := covariance.Dims()
	size, rng := min(n, krylovSize), sim.Seed(0).Rand()
	basis, reduced, image := mat.NewDense(size, n, nil), mat.NewSymDense(size, nil), mat.NewVecDense(n, nil)
	for k := range size {
		q := basis.RawRowView(k)
		// Where the subspace has closed, it goes on in a random direction.
		for copy(q, image.RawVector().Data); !orthonormalize(q, basis, k); {
			for i := range q {
				q[i] = rng.NormFloat64()
			}
		}
		image.MulVec(covariance, basis.RowView(k))
		for j := range k + 1 {
			reduced.SetSym(j, k, mat.Dot(basis.RowView(j), image))
		}
	}
	var eigen mat.EigenSym
	var within mat.Dense
	if !eigen.Factorize(reduced, true) {
		return nil, nil, errors.New("the principal components did not converge")
	}
	eigen.VectorsTo(&within)
	vectors = mat.NewDense(count, n, nil)
	for k := range count {
		image.MulVec(basis.T(), within.ColView(size-1-k))
		vectors.SetRow(k, image.RawVector().Data)
		values = append(values, max(eigen.RawValues()[size-1-k], 0))
	}
	return values, vectors, nil
}

// orthonormalize frees q of the first rows of a basis, twice for the sake of
// rounding, and reports whether a direction is left.
func orthonormalize(q []float64, basis *mat.Dense, rows int) bool {
	before := floats.Norm(q, 2)
	for j := range 2 * rows {
		earlier := basis.RawRowView(j % rows)
		floats.AddScaled(q, -floats.Dot(q, earlier), earlier)
	}
	after := floats.Norm(q, 2)
	floats.Scale(1/after, q)
	return after > 1e-10*before
}

package synapses

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// rowsAtOnce is how many rows take each reflection while it is in the nearest cache.
const rowsAtOnce = 4

// orthogonal draws a matrix uniformly from the orthogonal group, as a product
// of Householder reflections of growing size (Stewart 1980), in O(n³) time.
func orthogonal(n int, key sim.Key, pool *tensor.Pool) *tensor.Matrix {
	// Rows are padded to whole lines, so that the kernels need no masks.
	width := (n + tensor.Line - 1) / tensor.Line * tensor.Line
	q, normals, factors := tensor.NewMatrix(n, width), tensor.NewMatrix(n, width), make([]float32, n)
	pool.Split(n, 32*n, func(lo, hi int) {
		for k := lo; k < hi; k++ {
			rng, v := key.With("reflection").At(int64(k)).Rand(), normals.Row(k)[k:n]
			for i := range v {
				v[i] = float32(rng.NormFloat64())
			}
			// The reflection and the sign together take axis k to the direction of v.
			sign := float32(math.Copysign(1, float64(v[0])))
			v[0] += sign * float32(math.Sqrt(float64(tensor.Dot(v, v))))
			q.Row(k)[k], factors[k] = -sign, -2/tensor.Dot(v, v)
		}
	})
	pool.Split(n, n*n, func(lo, hi int) {
		for top := lo; top < hi; top += rowsAtOnce {
			bottom := min(top+rowsAtOnce, hi)
			for k := bottom - 1; k >= 0; k-- {
				from := k / tensor.Line * tensor.Line
				v := normals.Row(k)[from:]
				for r := max(top, k); r < bottom; r++ {
					row := q.Row(r)[from:]
					tensor.Axpy(row, v, factors[k]*tensor.Dot(row, v))
				}
			}
		}
	})
	return q
}

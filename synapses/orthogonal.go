package synapses

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// reflectionsAtOnce is how many reflections share two matrix products.
const reflectionsAtOnce = 48

// orthogonal turns a square matrix of zeros into a uniform draw from the
// orthogonal group: a product of Householder reflections of growing size
// (Stewart 1980). It takes O(n³) time.
func orthogonal(q *tensor.Panels, key sim.Key, pool *tensor.Pool) {
	n := q.Rows
	normals := tensor.NewMatrix(reflectionsAtOnce, n)
	images := tensor.NewMatrix(reflectionsAtOnce, n)
	changes := tensor.NewPanels(reflectionsAtOnce, n)
	for end := n; end > 0; end -= normals.Rows {
		normals.Rows = min(reflectionsAtOnce, end)
		pool.Split(normals.Rows, 32*n, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				axis := end - 1 - i
				q.Data[q.Index(axis, axis)] = drawReflection(normals.Row(i)[axis:], key.With("reflection").At(int64(axis)))
			}
		})
		pool.Product(images, normals, q)
		pool.Wait()
		for i := range normals.Rows {
			// Each reflection sees q with the changes of those before it.
			v := normals.Row(i)
			image := images.Row(i)
			for earlier := range i {
				tensor.Axpy(image, images.Row(earlier), tensor.Dot(v, normals.Row(earlier)))
			}
			tensor.Scale(image, image, -2/tensor.Dot(v, v))
			changes.SetRow(i, image, 1)
		}
		pool.Outer(tensor.All, q, normals, changes, true, nil)
		pool.Wait()
	}
}

// drawReflection sets v to the normal of a mirror, and returns a sign. Together
// they take the first axis to a uniformly random direction.
func drawReflection(v []float32, key sim.Key) (sign float32) {
	rng := key.Rand()
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	sign = float32(math.Copysign(1, float64(v[0])))
	v[0] += sign * float32(math.Sqrt(float64(tensor.Dot(v, v))))
	return -sign
}

package tensor

import "unsafe"

// Line is the number of float32 values in a cache line.
const Line = 16

// Alloc returns n zeros that start on a cache line.
func Alloc(n int) []float32 {
	values := make([]float32, n+Line)
	skip := int(-uintptr(unsafe.Pointer(&values[0])) / 4 % Line)
	return values[skip : skip+n : skip+n]
}

// Arena hands out the parts of one allocation, which the system can then back
// with huge pages. That spares products most misses of the address cache.
type Arena struct{ free []float32 }

// Footprint returns the bytes that an arena needs for a part of that many bytes.
func Footprint(bytes int64) int64 { return (bytes + 4*Line - 1) / (4 * Line) * (4 * Line) }

// NewArena allocates a sum of footprints. The pool's workers have the system
// provide it, which one thread would otherwise wait for in the first step.
func NewArena(bytes int64, pool *Pool) *Arena {
	a := &Arena{Alloc(int(bytes/4) + 1)}
	preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&a.free[0])), bytes))
	const page = 1 << 10
	pool.Split(ceilDiv(len(a.free), page), page, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			a.free[i*page] = 0
		}
	})
	return a
}

// Take returns that many zero bytes, which start on a cache line.
func (a *Arena) Take(bytes int64) unsafe.Pointer {
	part := unsafe.Pointer(&a.free[0])
	a.free = a.free[Footprint(bytes)/4:]
	return part
}

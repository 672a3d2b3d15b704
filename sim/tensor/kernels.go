package tensor

// kernels is one implementation of everything that has assembly.
type kernels struct {
	name   string
	panels int // of the widest tile
	tiles  [tileRows][tilePanels]tileKernel

	scale, axpy func(dst, x []float32, a float32)
	mix         func(dst, x, y, z []float32, a, b, c float32)
	multiply    func(dst, x []float32)
	dot         func(x, y []float32) float32
	sum         func(x []float32) float32
	clip        func(dst []float32, low, high float32)
	widen       func(dst []float32, bytes []uint8)
	flush       func(dst []float32)
	spread      func(dst, x []float32, panel int, a float32, add bool)

	leaky   func(dst, old, u []float32, keep, above, below float32)
	step    func(dst, u []float32, above, below float32)
	sigmoid func(dst, u []float32)

	rmsprop func(w, g, v []float32, rate, epsilon, vGain float32)
	adam    func(w, g, m, v []float32, rate, epsilon, mGain, vGain float32)

	membrane func(list []int32, cells *cellSlices, m *membraneSettings, lo, hi int, now float32, first int32, dense bool) int
	sample   func(list []int32, counts []float32, limits []int32, key0, key1 uint32, first int32, dense bool) int
	prefetch func(columns []uint16)
	gathers  []gatherKernel // by the number of panels
}

var plain = kernels{
	name: "go", panels: 1,
	tiles: [tileRows][tilePanels]tileKernel{{tileGo(1)}, {tileGo(2)}, {tileGo(3)}, {tileGo(4)}, {tileGo(5)}, {tileGo(6)}},
	scale: scaleGo, axpy: axpyGo, mix: mixGo, multiply: multiplyGo, dot: dotGo, sum: sumGo,
	clip: clipGo, flush: flushGo, widen: widenGo, spread: spreadGo,
	leaky: leakyGo, step: stepGo, sigmoid: sigmoidGo,
	rmsprop: rmspropGo, adam: adamGo,
	membrane: membraneGo, sample: sampleGo, prefetch: func([]uint16) {}, gathers: []gatherKernel{gatherGo},
}

// supported lists the sets that this processor runs, fastest first.
var (
	supported = append(accelerated(), plain)
	active    = supported[0]
)

// Kernel names the set of kernels in use: "avx512", "avx2", "neon" or "go". Sets round
// differently, so runs agree bit for bit only under the same one. The setting
// GODEBUG=cpu.avx512f=off selects AVX2 on a processor that has both.
func Kernel() string { return active.name }

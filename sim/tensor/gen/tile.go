package main

import "fmt"

const (
	tileRows = 6
	// ahead is how many steps early a tile asks for its operands.
	ahead = 12
)

// tile computes c (+)= a·b for one tile, which stays in registers throughout.
// See tileKernel in package tensor for the parameters.
func tile(set isa, rows, panels int) *kernel {
	k := newKernel(set, fmt.Sprintf("tile%dx%d", rows, panels), "func(c, a, b []float32, steps, cRow, cPanel, aRow, aStep, bPanel, last, soon int, add bool)")
	sums := make([][]register, rows)
	for r := range sums {
		sums[r] = k.zeros(panels * set.parts())
	}
	// The tile's lines of c arrive while it is computed.
	k.eachSum(sums, func(_, _ register, at place) {
		if at.offset == 0 {
			k.emit(instruction{op: prefetch, at: at})
		}
	})
	k.accumulate(sums)
	k.unlessZero(k.integer("add"), func() {
		k.eachSum(sums, func(sum, lanes register, at place) {
			k.set(sum, add, sum, k.fresh(vector, instruction{op: load, at: at, limit: lanes}))
		})
	})
	k.eachSum(sums, func(sum, lanes register, at place) {
		k.emit(instruction{op: store, from: []register{sum}, at: at, limit: lanes})
	})
	return k
}

// strided returns that many places, at most six, from the start of a slice and
// a parameter apart. They share their base.
func (k *kernel) strided(slice, distance string, n int) []place {
	base, stride := k.base(slice), k.bytesOf(distance)
	places := []place{{base: base}}
	for i := 1; i < n; i++ {
		if i == 3 || i == 5 {
			places = append(places, place{base: base, index: k.pointer(place{base: stride, index: stride, scale: i - 1}), scale: 1})
		} else {
			places = append(places, place{base: base, index: stride, scale: i})
		}
	}
	return places
}

// accumulate emits the loop over the shared dimension.
func (k *kernel) accumulate(sums [][]register) {
	a, b := k.strided("a", "aRow", len(sums)), k.strided("b", "bPanel", len(sums[0])/k.parts())
	aStep, soon, end := k.bytesOf("aStep"), k.bytesOf("soon"), k.integer("steps")
	k.emit(instruction{op: scaleWord, to: end, number: 6})
	k.point(end, place{base: end, index: b[0].base, scale: 1})
	k.while(b[0].base, end, func() {
		var columns []register
		for _, panel := range b {
			for part := range k.parts() {
				columns = append(columns, k.fetch(load, panel.plus(4*k.lanes*part)))
			}
			k.emit(instruction{op: prefetch, at: panel.plus(4 * line * ahead)})
		}
		k.emit(instruction{op: prefetch, at: place{base: a[0].base, index: aStep, scale: 8}})
		// Where a is transposed, this is for the tiles further down.
		k.emit(instruction{op: prefetchFar, at: a[0].plus(4 * (line + line/2))})
		k.emit(instruction{op: prefetchFar, at: place{base: b[0].base, index: soon, scale: 1}})
		for r, row := range sums {
			value := k.fetch(broadcast, a[r])
			for v, sum := range row {
				k.plusTimes(sum, columns[v], value)
			}
		}
		k.point(a[0].base, place{base: a[0].base, index: aStep, scale: 1})
		k.point(b[0].base, b[0].plus(4*line))
	})
}

// eachSum visits every vector of the tile with its place in c. Those of the
// last panel come with a limit.
func (k *kernel) eachSum(sums [][]register, visit func(sum, lanes register, at place)) {
	width := len(sums[0])
	c, cRow, last, limits := k.strided("c", "cPanel", width/k.parts()), k.bytesOf("cRow"), k.integer("last"), make([]register, width)
	for part := range k.parts() {
		limits[width-k.parts()+part] = k.within(last, part)
	}
	for _, row := range sums {
		for v, sum := range row {
			visit(sum, limits[v], c[v/k.parts()].plus(4*k.lanes*(v%k.parts())))
		}
		k.point(c[0].base, place{base: c[0].base, index: cRow, scale: 1})
	}
}

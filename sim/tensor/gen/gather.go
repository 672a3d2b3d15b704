package main

import "fmt"

// gather adds rows of panels. See gatherKernel in package tensor for the parameters.
func gather(set isa, panels int) *kernel {
	s := &stream{kernel: newKernel(set, fmt.Sprint("gather", panels), "func(dst, b, counts []float32, list []int32, bPanel, last int, keep, jump float32)")}
	sums, b, counts, bPanel, next := s.zeros(panels*set.parts()), s.base("b"), s.base("counts"), s.bytesOf("bPanel"), s.base("list")
	s.while(next, s.pointer(place{base: next, index: s.length("list"), scale: 4}), func() {
		row := s.fresh(word, instruction{op: loadIndex, at: place{base: next}})
		amount := s.fetch(broadcast, place{base: counts, index: row, scale: 4})
		s.emit(instruction{op: scaleWord, to: row, number: 6})
		for i, sum := range sums {
			if s.part = i % set.parts(); i == 0 {
				s.point(row, place{base: row, index: b, scale: 1})
			} else if s.part == 0 {
				s.point(row, place{base: row, index: bPanel, scale: 1})
			}
			s.plusTimes(sum, s.load(place{base: row}), amount)
		}
		s.point(next, place{base: next, offset: 4})
	})
	dst, last, keep, jump := place{base: s.base("dst")}, s.integer("last"), s.scalar("keep"), s.scalar("jump")
	for s.part = range sums {
		if part := s.part - len(sums) + set.parts(); part >= 0 {
			s.limit = s.within(last, part)
		}
		s.set(sums[s.part], times, sums[s.part], jump)
		s.store(s.plusTimes(sums[s.part], s.load(dst), keep), dst)
	}
	return s.kernel
}

func prefetchColumns(set isa) *kernel {
	k := newKernel(set, "prefetch", "func(columns []uint16)")
	next := k.base("columns")
	k.while(next, k.pointer(place{base: next, index: k.length("columns"), scale: 2}), func() {
		k.emit(instruction{op: prefetch, at: place{base: next}})
		k.point(next, place{base: next, offset: 4 * line})
	})
	return k
}

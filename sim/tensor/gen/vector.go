package main

import "math"

// tiny must equal tensor.Tiny.
const tiny = 1e-20

func scale(set isa) *kernel {
	s := begin(set, "scale", "func(dst, x []float32, a float32)", "dst")
	dst, x, a := s.slice("dst"), s.slice("x"), s.scalar("a")
	return s.each(func() { s.store(s.apply(times, s.load(x), a), dst) })
}

// widen takes whole lines only.
func widen(set isa) *kernel {
	s := begin(set, "widen", "func(dst []float32, bytes []uint8)", "dst")
	dst, bytes := s.slice("dst"), s.slice("bytes")
	bytes.scale = 1
	return s.groups(1, func() { s.store(s.apply(float, s.fetch(loadBytes, bytes.plus(s.lanes*s.part))), dst) })
}

// plusTimes adds a·b to sum, and returns that register.
func (k *kernel) plusTimes(sum, a, b register) register {
	k.set(sum, addTimes, a, b)
	return sum
}

func axpy(set isa) *kernel {
	s := begin(set, "axpy", "func(dst, x []float32, a float32)", "dst")
	dst, x, a := s.slice("dst"), s.slice("x"), s.scalar("a")
	return s.each(func() { s.store(s.plusTimes(s.load(dst), s.load(x), a), dst) })
}

func mix(set isa) *kernel {
	s := begin(set, "mix", "func(dst, x, y, z []float32, a, b, c float32)", "dst")
	dst, x, y, z := s.slice("dst"), s.slice("x"), s.slice("y"), s.slice("z")
	a, b, c := s.scalar("a"), s.scalar("b"), s.scalar("c")
	return s.each(func() {
		s.store(s.plusTimes(s.plusTimes(s.apply(times, s.load(x), a), s.load(y), b), s.load(z), c), dst)
	})
}

func multiply(set isa) *kernel {
	s := begin(set, "multiply", "func(dst, x []float32)", "dst")
	dst, x := s.slice("dst"), s.slice("x")
	return s.each(func() { s.store(s.apply(times, s.load(x), s.load(dst)), dst) })
}

func clip(set isa) *kernel {
	s := begin(set, "clip", "func(dst []float32, low, high float32)", "dst")
	dst, low, high := s.slice("dst"), s.scalar("low"), s.scalar("high")
	return s.each(func() { s.store(s.clipped(s.load(dst), low, high), dst) })
}

// clipped limits v. A NaN passes through.
func (k *kernel) clipped(v, low, high register) register {
	return k.apply(least, k.apply(most, v, low), high)
}

func flush(set isa) *kernel {
	s := begin(set, "flush", "func(dst []float32)", "dst")
	dst, flushed := s.slice("dst"), s.flusher()
	return s.each(func() { s.store(flushed(s.load(dst)), dst) })
}

type unary func(register) register

// flusher returns a function that emits the zeroing of tiny values.
func (k *kernel) flusher() unary {
	magnitude, bound := k.bits(math.MaxInt32), k.constant(tiny)
	return func(v register) register {
		return k.apply(choose, k.test(greater, bound, k.apply(and, v, magnitude)), k.apply(zero), v)
	}
}

// spread writes a·x, plus what is there if add is set, to one row of panels.
func spread(set isa) *kernel {
	s := begin(set, "spread", "func(dst, x []float32, panel int, a float32, add bool)", "x")
	dst, x, panel, a, adding := place{base: s.base("dst")}, s.slice("x"), s.bytesOf("panel"), s.scalar("a"), s.integer("add")
	return s.each(func() {
		sum := s.apply(zero)
		s.unlessZero(adding, func() { s.set(sum, move, s.load(dst)) })
		s.store(s.plusTimes(sum, s.load(x), a), dst)
		if s.part == s.parts()-1 {
			s.point(dst.base, place{base: dst.base, index: panel, scale: 1})
		}
	})
}

func dot(set isa) *kernel {
	s := begin(set, "dot", "func(x, y []float32) float32", "x")
	x, y := s.slice("x"), s.slice("y")
	return s.reduce(func(sum register) { s.plusTimes(sum, s.load(x), s.load(y)) })
}

func sum(set isa) *kernel {
	s := begin(set, "sum", "func(x []float32) float32", "x")
	x := s.slice("x")
	return s.reduce(func(sum register) { s.set(sum, add, sum, s.load(x)) })
}

// reduce keeps four lines of partial sums, to hide the latency of an addition.
func (s *stream) reduce(accumulate func(sum register)) *kernel {
	const lines = 4
	sums := s.zeros(lines * s.parts())
	body := func() { accumulate(sums[s.part]) }
	s.groups(lines, body)
	s.each(body)
	for n := len(sums) / 2; n > 0; n /= 2 {
		for i := range n {
			s.set(sums[i], add, sums[i], sums[i+n])
		}
	}
	s.answer(sums[0])
	return s.kernel
}

func (k *kernel) zeros(n int) []register {
	vectors := make([]register, n)
	for i := range vectors {
		vectors[i] = k.apply(zero)
	}
	return vectors
}

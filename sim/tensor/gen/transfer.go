package main

import "math"

func leaky(set isa) *kernel {
	s := begin(set, "leaky", "func(dst, old, u []float32, keep, above, below float32)", "dst")
	dst, old, u, keep, slope := s.slice("dst"), s.slice("old"), s.slice("u"), s.scalar("keep"), s.sides()
	return s.each(func() {
		drive := s.load(u)
		s.store(s.plusTimes(s.apply(times, drive, slope(drive)), s.load(old), keep), dst)
	})
}

func step(set isa) *kernel {
	s := begin(set, "step", "func(dst, u []float32, above, below float32)", "dst")
	dst, u, side := s.slice("dst"), s.slice("u"), s.sides()
	return s.each(func() { s.store(side(s.load(u)), dst) })
}

// sides returns a function that picks the parameter "above" or "below" by a sign.
func (k *kernel) sides() unary {
	above, below, origin := k.scalar("above"), k.scalar("below"), k.apply(zero)
	return func(u register) register { return k.apply(choose, k.test(greater, u, origin), above, below) }
}

// sigmoid takes exp(-u) as 2ⁿ·2ᶠ, with n whole and |f| ≤ ½, and 2ᶠ from its
// Taylor series. Limiting n keeps the result a normal number.
func sigmoid(set isa) *kernel {
	const degree, bound = 6, 60
	s := begin(set, "sigmoid", "func(dst, u []float32)", "dst")
	dst, u := s.slice("dst"), s.slice("u")
	terms, term := make([]register, degree+1), 1.0
	for i := range terms {
		terms[i] = s.constant(float32(term))
		term *= math.Ln2 / float64(i+1)
	}
	one, toBase2, low, high := terms[0], s.constant(-math.Log2E), s.constant(-bound), s.constant(bound)
	return s.each(func() {
		exponent := s.clipped(s.apply(times, s.load(u), toBase2), low, high)
		n := s.apply(round, exponent)
		f, power := s.apply(subtract, exponent, s.apply(float, n)), terms[degree]
		for i := degree - 1; i >= 0; i-- {
			power = s.plusTimes(s.apply(move, terms[i]), power, f)
		}
		whole := s.apply(addInt, s.shifted(left, n, 23), one)
		s.store(s.apply(over, one, s.plusTimes(s.apply(move, one), power, whole)), dst)
	})
}

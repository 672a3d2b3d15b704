package formula

import (
	"math"

	"github.com/etasim/etasim/internal/equations/machine"
)

// The functions below are made of the machine's operations, so they have the same
// bits on every processor. Each is within a few roundings of float32.

// rounder rounds what it is added to, up to 2²², to a whole number, which the lowest bits then hold.
const rounder = 3 << 22

// exponentBias is the exponent that float32 stores for the number 1.
const exponentBias = 127

// polynomial returns Σ coefficient(k)·xᵏ over so many terms, by Horner's rule.
func (l *lowering) polynomial(x *value, terms int, coefficient func(k float64) float64) *value {
	p := l.number(coefficient(float64(terms - 1)))
	for k := terms - 2; k >= 0; k-- {
		p = operate(machine.MulAdd, p, x, l.number(coefficient(float64(k))))
	}
	return p
}

// reduce returns x - n·period, without the cancellation of computing that at once.
func (l *lowering) reduce(x, n *value, period float64) *value {
	x = operate(machine.MulAdd, n, l.number(-head(period)), x)
	return operate(machine.MulAdd, n, l.number(head(period)-period), x)
}

// exponential writes eˣ as 2ⁿ·(1 + r·series), with r = x - n·ln 2 at most ln 2 / 2.
// Below -87.7, 2ⁿ is zero, and above 88.4 it is infinite.
func (l *lowering) exponential(x *value, limit float64) (power, r, series *value) {
	x = l.with(machine.Least, l.with(machine.Most, x, -88), limit)
	biased := l.with(machine.MulAdd, x, math.Log2E, rounder+exponentBias)
	r = l.reduce(x, l.with(machine.Add, biased, -rounder-exponentBias), math.Ln2)
	series = l.polynomial(r, 7, func(k float64) float64 { return 1 / math.Gamma(k+2) })
	return operate(machine.Power, biased), r, series
}

func (l *lowering) exp(x *value) *value {
	power, r, series := l.exponential(x, 89)
	return operate(machine.Times, operate(machine.MulAdd, series, r, l.number(1)), power)
}

func (l *lowering) expm1(x *value) *value {
	power, r, series := l.exponential(x, 88)
	return operate(machine.MulAdd, operate(machine.Times, series, r), power, l.with(machine.Add, power, -1))
}

// log writes x as 2ⁿ·m, with m between √½ and √2, and ln m as 2·artanh((m-1)/(m+1)).
func (l *lowering) log(x *value) *value {
	biased := l.with(machine.Least, operate(machine.Exponent, l.with(machine.Times, x, math.Sqrt2)), 2*exponentBias-1)
	m := operate(machine.Times, operate(machine.Power, l.with(machine.MulAdd, biased, -1, rounder+2*exponentBias)), x)
	s := operate(machine.Over, l.with(machine.Add, m, -1), l.with(machine.Add, m, 1))
	series := l.polynomial(operate(machine.Times, s, s), 5, func(k float64) float64 { return 2 / (2*k + 1) })
	whole := l.with(machine.Times, l.with(machine.Add, biased, -exponentBias), math.Ln2)
	// √x - ∞ is -∞ at zero, and NaN below.
	outside := l.with(machine.Add, operate(machine.Root, x), math.Inf(-1))
	return l.keep(operate(machine.MulAdd, series, s, whole), x, outside)
}

// nearest rounds x, which must be below 2²² in size.
func (l *lowering) nearest(x *value) *value {
	return l.with(machine.Add, l.with(machine.Add, x, rounder), -rounder)
}

func (l *lowering) floor(x *value) *value {
	const whole = 1 << 23 // from which all values are whole numbers
	shift := l.keep(l.number(whole), x, l.number(-whole))
	n := operate(machine.Minus, operate(machine.Add, x, shift), shift)
	n = operate(machine.Minus, n, operate(machine.Above, n, x))
	return l.keep(n, l.with(machine.Below, operate(machine.Abs, x), whole), x)
}

// sine returns sin(x + turns·π), as ±sin r with r at most π/2.
func (l *lowering) sine(x *value, turns float64) *value {
	n := l.nearest(l.with(machine.MulAdd, x, 1/math.Pi, turns))
	r := l.reduce(x, l.with(machine.Add, n, -turns), math.Pi)
	half := l.with(machine.Times, n, 0.5)
	sign := l.with(machine.MulAdd, operate(machine.Abs, operate(machine.Minus, half, l.nearest(half))), -4, 1)
	series := l.polynomial(operate(machine.Times, r, r), 6, func(k float64) float64 { return math.Pow(-1, k) / math.Gamma(2*k+2) })
	return operate(machine.Times, operate(machine.Times, series, r), sign)
}

// atan halves the angle twice, which leaves it below π/8.
func (l *lowering) atan(x *value) *value {
	const huge = 1e15
	x = l.with(machine.Least, l.with(machine.Most, x, -huge), huge)
	for range 2 {
		hypotenuse := operate(machine.Root, operate(machine.MulAdd, x, x, l.number(1)))
		x = operate(machine.Over, x, l.with(machine.Add, hypotenuse, 1))
	}
	series := l.polynomial(operate(machine.Times, x, x), 9, func(k float64) float64 { return 4 * math.Pow(-1, k) / (2*k + 1) })
	return operate(machine.Times, series, x)
}

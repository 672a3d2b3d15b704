package machine

import (
	"math"
	"unsafe"
)

// interpretGo is the interpreter in plain Go. It takes one lane at a time.
func interpretGo(code []uint32, vectors *[2]uintptr, scalars []float32, list []int32, lo, hi int, first int32) (listed int, poison float32) {
	var lane int
	place := func(offset uint32) *float32 {
		v := (*vector)(unsafe.Add(unsafe.Pointer(vectors), offset))
		return (*float32)(unsafe.Add(v.base, uintptr(4*lane)&v.mask))
	}
	for lane = lo; lane < hi; lane++ {
		var x float32
		for i := code; Op(i[0]/4) != end; i = i[4:] {
			operand := func(n int, scalarForm uint32) float32 {
				if i[0]&scalarForm != 0 {
					return scalars[i[n]/4]
				}
				return *place(i[n])
			}
			op := Op(i[0] / 4)
			if op == List && !(x > 0) {
				break
			}
			switch op {
			case Store:
				*place(i[1]) = x
			case Commit:
				*place(i[1]) = x
				poison += x - x
			case List:
				list[listed] = first + int32(lane)
				listed++
			case Power, Exponent, Root, Abs:
				x = unary(op, x)
			case Keep:
				x = choose(operand(1, scalarA) > scalars[i[3]/4], x, operand(2, scalarB))
			case MulAdd, AddMul, Random:
				x = ternary(op, x, operand(1, scalarA), operand(2, scalarB), uint32(first)+uint32(lane))
			default:
				x = binary(op, x, operand(1, scalarA))
			}
		}
	}
	return listed, poison
}

func unary(op Op, x float32) float32 {
	bits := math.Float32bits(x)
	switch op {
	case Power:
		return math.Float32frombits(bits << 23)
	case Exponent:
		return float32(bits >> 23)
	case Root:
		return float32(math.Sqrt(float64(x)))
	}
	return math.Float32frombits(bits & math.MaxInt32)
}

func binary(op Op, x, a float32) float32 {
	switch op {
	case Times:
		return x * a
	case Add:
		return x + a
	case Minus:
		return x - a
	case From:
		return a - x
	case Over:
		return x / a
	case Under:
		return a / x
	case Least:
		return choose(a < x, a, x)
	case Most:
		return choose(a > x, a, x)
	case Above:
		return choose(x > a, 1, 0)
	case Below:
		return choose(x < a, 1, 0)
	case AtLeast:
		return choose(x >= a, 1, 0)
	case AtMost:
		return choose(x <= a, 1, 0)
	}
	return a
}

func ternary(op Op, x, a, b float32, lane uint32) float32 {
	switch op {
	case MulAdd:
		return fused(x, a, b)
	case AddMul:
		return fused(a, b, x)
	}
	bits := scramble(scramble(lane+math.Float32bits(a)) ^ math.Float32bits(b))
	return float32(bits>>8) / (1 << 24)
}

func choose(condition bool, a, b float32) float32 {
	if condition {
		return a
	}
	return b
}

// fused returns a·b + c, rounded once. The product is exact in float64. An inexact
// sum is moved to its odd neighbour, from which float32 rounds as from the exact
// one (Boldo and Melquiond 2008).
func fused(a, b, c float32) float32 {
	product := float64(float64(a) * float64(b))
	sum := product + float64(c)
	part := sum - product
	lost := (product - (sum - part)) + (float64(c) - part)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

// scramble is the permutation that [tensor.Sampler] uses.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x21f0aaad
	x = (x ^ x>>15) * 0x735a2d97
	return x ^ x>>15
}

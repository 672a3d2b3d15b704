package formula

import (
	"math"
	"slices"
)

// maxMerged is the most terms of a sum that another sum takes over. It keeps
// sums that build on one another from growing without bound.
const maxMerged = 8

type term struct {
	weight float64
	node   *Node
}

// Add returns the sum of its arguments.
func (g *Graph) Add(args ...*Node) *Node {
	terms := make([]term, len(args))
	for i, arg := range args {
		terms[i] = term{1, arg}
	}
	return g.weighted(0, terms...)
}

// Sub returns a - b.
func (g *Graph) Sub(a, b *Node) *Node { return g.weighted(0, term{1, a}, term{-1, b}) }

// Affine returns factor·a + offset.
func (g *Graph) Affine(factor float64, a *Node, offset float64) *Node {
	return g.weighted(offset, term{factor, a})
}

// Scale returns factor·a.
func (g *Graph) Scale(factor float64, a *Node) *Node { return g.Affine(factor, a, 0) }

// weighted returns offset + Σ terms, with like terms merged.
func (g *Graph) weighted(offset float64, terms ...term) *Node {
	var flat []term
	for _, t := range terms {
		switch {
		case t.weight == 0:
		case t.node.op == constant:
			offset += t.weight * t.node.number
		case t.node.op == sum && len(t.node.args) <= maxMerged:
			offset += t.weight * t.node.number
			for i, arg := range t.node.args {
				flat = append(flat, term{t.weight * t.node.weights[i], arg})
			}
		default:
			flat = append(flat, t)
		}
	}
	slices.SortStableFunc(flat, func(a, b term) int { return a.node.id - b.node.id })
	n := Node{op: sum, number: offset}
	for len(flat) > 0 {
		merged := term{node: flat[0].node}
		for len(flat) > 0 && flat[0].node == merged.node {
			merged.weight += flat[0].weight
			flat = flat[1:]
		}
		if merged.weight != 0 {
			n.args = append(n.args, merged.node)
			n.weights = append(n.weights, merged.weight)
		}
	}
	if len(n.args) == 1 && n.weights[0] == 1 && offset == 0 {
		return n.args[0]
	}
	return g.folded(n)
}

// factored splits a formula into a constant factor and the rest.
func factored(n *Node) term {
	if n.op == sum && len(n.args) == 1 && n.number == 0 {
		return term{n.weights[0], n.args[0]}
	}
	return term{1, n}
}

// Mul returns a·b.
func (g *Graph) Mul(a, b *Node) *Node {
	switch {
	case a.op == constant:
		return g.Scale(a.number, b)
	case b.op == constant:
		return g.Scale(b.number, a)
	}
	first := factored(a)
	second := factored(b)
	if first.node.id > second.node.id {
		first, second = second, first
	}
	return g.Scale(first.weight*second.weight, g.apply(product, first.node, second.node))
}

// Div returns a/b. Where it can, it multiplies by the reciprocal.
func (g *Graph) Div(a, b *Node) *Node {
	switch {
	case a.op == constant && b.op == constant:
		return g.Number(a.number / b.number)
	case b.op == constant:
		return g.Scale(1/b.number, a)
	case a.Varies == Always && b.Varies != Always:
		return g.Mul(a, g.Div(g.Number(1), b))
	}
	over := factored(a)
	if a.op == constant {
		over = term{a.number, g.Number(1)}
	}
	under := factored(b)
	factor := over.weight / under.weight
	if under.node.op == quotient {
		return g.Scale(factor, g.Div(g.Mul(over.node, under.node.args[1]), under.node.args[0]))
	}
	return g.Scale(factor, g.apply(quotient, over.node, under.node))
}

// Quotient returns a/b by a true division, which is exact where the result is a whole number.
func (g *Graph) Quotient(a, b *Node) *Node { return g.apply(quotient, a, b) }

// Rounded returns a as one number, whose terms are not merged with others.
func (g *Graph) Rounded(a *Node) *Node {
	if a.op == rounded || len(a.args) == 0 {
		return a
	}
	return g.apply(rounded, a)
}

// Held returns a, which [Graph.Substitute] then leaves as it is.
func (g *Graph) Held(a *Node) *Node { return g.apply(held, a) }

// Where returns a where the condition is positive, and b elsewhere.
func (g *Graph) Where(condition, a, b *Node) *Node {
	switch {
	case a == b || condition.op == constant && condition.number > 0:
		return a
	case condition.op == constant:
		return b
	}
	return g.apply(where, condition, a, b)
}

// Min returns the lesser of a and a bound. If a is NaN, so is the result.
func (g *Graph) Min(a, bound *Node) *Node {
	if bound.Is(math.Inf(1)) {
		return a
	}
	return g.apply(least, a, bound)
}

// Max returns the greater of a and a bound. If a is NaN, so is the result.
func (g *Graph) Max(a, bound *Node) *Node {
	if bound.Is(math.Inf(-1)) {
		return a
	}
	return g.apply(most, a, bound)
}

// Above returns 1 where a > b, and 0 elsewhere.
func (g *Graph) Above(a, b *Node) *Node { return g.apply(above, a, b) }

// AtLeast returns 1 where a ≥ b, and 0 elsewhere.
func (g *Graph) AtLeast(a, b *Node) *Node { return g.apply(atLeast, a, b) }

// Not returns the opposite of a truth.
func (g *Graph) Not(a *Node) *Node { return g.Affine(-1, a, 1) }

// Abs returns |a|.
func (g *Graph) Abs(a *Node) *Node { return g.apply(abs, a) }

// Floor returns the greatest whole number that is not above a.
func (g *Graph) Floor(a *Node) *Node { return g.apply(floor, a) }

// Sqrt returns √a.
func (g *Graph) Sqrt(a *Node) *Node { return g.apply(sqrt, a) }

// Exp returns eᵃ.
func (g *Graph) Exp(a *Node) *Node { return g.apply(exp, a) }

// Expm1 returns eᵃ - 1. On the machine it stops growing at 1e38.
func (g *Graph) Expm1(a *Node) *Node { return g.apply(expm1, a) }

// Log returns the natural logarithm.
func (g *Graph) Log(a *Node) *Node { return g.apply(log, a) }

// Sin returns the sine.
func (g *Graph) Sin(a *Node) *Node { return g.apply(sin, a) }

// Cos returns the cosine.
func (g *Graph) Cos(a *Node) *Node { return g.apply(cos, a) }

// Atan returns the inverse tangent.
func (g *Graph) Atan(a *Node) *Node { return g.apply(atan, a) }

// Pow returns aᵇ.
func (g *Graph) Pow(a, b *Node) *Node {
	const largestByProducts = 64
	exponent, isConstant := b.Constant()
	switch {
	case a.Varies|b.Varies != Always:
		return g.External("pow", func(x []float64) float64 { return math.Pow(x[0], x[1]) }, a, b)
	case !isConstant:
		return g.Where(g.Abs(b), g.Exp(g.Mul(b, g.Log(a))), g.Number(1))
	case math.Abs(exponent) > largestByProducts || 2*exponent != math.Floor(2*exponent):
		return g.Exp(g.Scale(exponent, g.Log(a)))
	case exponent < 0:
		return g.Div(g.Number(1), g.Pow(a, g.Number(-exponent)))
	case exponent == 0:
		return g.Number(1)
	case exponent == 0.5:
		return g.Sqrt(a)
	case math.Mod(exponent, 2) != 0:
		return g.Mul(a, g.Pow(a, g.Number(exponent-1)))
	}
	half := g.Pow(a, g.Number(exponent/2))
	return g.Mul(half, half)
}

// Integral returns ∫exp(rate·s) ds from 0 to h, which is h at a rate of zero.
func (g *Graph) Integral(rate, h *Node) *Node {
	if rate.Is(0) {
		return h
	}
	// This moves zero, and is lost in the rounding of any other rate.
	const nudge = 1e-20
	rate = g.Rounded(g.Affine(1, g.Rounded(rate), nudge))
	return g.Div(g.Expm1(g.Mul(rate, h)), rate)
}

// Normal returns a random number from the standard normal distribution (Box and Muller 1958).
func (g *Graph) Normal(label string, varies Varies) *Node {
	radius := g.Sqrt(g.Scale(-2, g.Log(g.Not(g.Uniform(label+" radius", varies)))))
	return g.Mul(radius, g.Sin(g.Affine(math.Pi, g.Uniform(label+" angle", varies), -math.Pi/2)))
}

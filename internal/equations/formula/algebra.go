package formula

import (
	"maps"
	"slices"
)

// Substitute returns some formulas with inputs replaced, all at once.
func (g *Graph) Substitute(values map[*Node]*Node, roots ...*Node) []*Node {
	done := maps.Clone(values)
	if done == nil {
		return roots
	}
	var visit func(n *Node) *Node
	visit = func(n *Node) *Node {
		if done[n] != nil {
			return done[n]
		}
		done[n] = n
		if n.op == held || g.full {
			return n
		}
		args := make([]*Node, len(n.args))
		for i, arg := range n.args {
			args[i] = visit(arg)
		}
		if !slices.Equal(args, n.args) {
			done[n] = g.rebuild(n, args)
		}
		return done[n]
	}
	replaced := make([]*Node, len(roots))
	for i, root := range roots {
		replaced[i] = visit(root)
	}
	return replaced
}

// rebuild returns a node like n with other arguments.
func (g *Graph) rebuild(n *Node, args []*Node) *Node {
	switch n.op {
	case sum:
		terms := make([]term, len(args))
		for i, arg := range args {
			terms[i] = term{n.weights[i], arg}
		}
		return g.weighted(n.number, terms...)
	case product:
		return g.Mul(args[0], args[1])
	case where:
		return g.Where(args[0], args[1], args[2])
	}
	return g.folded(Node{op: n.op, Name: n.Name, function: n.function, args: args})
}

// Line is slope·x + intercept, for some input x that neither depends on.
type Line struct{ Slope, Intercept *Node }

// Linear writes a formula as a line in the input x, and reports whether it can.
func (g *Graph) Linear(root, x *Node) (Line, bool) {
	zero := g.Number(0)
	lines := map[*Node]Line{x: {g.Number(1), zero}}
	linear := true
	var visit func(n *Node) Line
	visit = func(n *Node) Line {
		line, known := lines[n]
		if known {
			return line
		}
		line = Line{zero, n}
		args := make([]Line, len(n.args))
		depends := false
		for i := 0; i < len(args) && n.op != held; i++ {
			args[i] = visit(n.args[i])
			depends = depends || !args[i].Slope.Is(0)
		}
		if depends && linear {
			line, linear = g.combine(n, args)
		}
		lines[n] = line
		return line
	}
	line := visit(root)
	return line, linear
}

// combine returns the line of a node, given those of its arguments, and whether it has one.
func (g *Graph) combine(n *Node, args []Line) (Line, bool) {
	slopes := make([]*Node, len(args))
	intercepts := make([]*Node, len(args))
	for i, arg := range args {
		slopes[i] = arg.Slope
		intercepts[i] = arg.Intercept
	}
	line := Line{Intercept: g.rebuild(n, intercepts)}
	switch {
	case n.op == sum:
		line.Slope = g.rebuild(&Node{op: sum, weights: n.weights}, slopes)
	case n.op == rounded:
		line.Slope = slopes[0]
	case n.op == product && slopes[0].Is(0):
		line.Slope = g.Mul(n.args[0], slopes[1])
	case n.op == product && slopes[1].Is(0):
		line.Slope = g.Mul(slopes[0], n.args[1])
	case n.op == quotient && slopes[1].Is(0):
		line.Slope = g.Div(slopes[0], n.args[1])
	case n.op == where && slopes[0].Is(0):
		line.Slope = g.Where(n.args[0], slopes[1], slopes[2])
	default:
		return Line{n, n}, false
	}
	return line, true
}

// Pair is a term of a sum that is a product, or of another sum of pairs.
type Pair struct{ First, Second *Node }

// Expansion says how [Graph.Expand] takes a formula apart.
type Expansion struct {
	// Leaf returns the pairs of a formula that need not be taken apart, or nil.
	Leaf func(*Node) []Pair
	// Join returns the product of two Second parts, and One is the Second part that changes no other.
	Join func(a, b *Node) *Node
	One  *Node
}

// maxPairs limits an expansion.
const maxPairs = 16

// Expand multiplies out the sums and products of a formula, down to the leaves.
// Pairs with one Second part are merged. It returns nil if something else lies
// in the way, or there are too many pairs.
func (g *Graph) Expand(root *Node, e Expansion) []Pair {
	done := map[*Node][]Pair{}
	var visit func(n *Node) []Pair
	visit = func(n *Node) []Pair {
		pairs, known := done[n]
		if known {
			return pairs
		}
		pairs = e.Leaf(n)
		if pairs == nil {
			pairs = g.multiplyOut(n, e, visit)
		}
		done[n] = pairs
		return pairs
	}
	return visit(root)
}

func (g *Graph) multiplyOut(n *Node, e Expansion, visit func(*Node) []Pair) (pairs []Pair) {
	add := func(first, second *Node) {
		i := slices.IndexFunc(pairs, func(p Pair) bool { return p.Second == second })
		if i < 0 {
			pairs = append(pairs, Pair{first, second})
		} else {
			pairs[i].First = g.Add(pairs[i].First, first)
		}
	}
	args := n.args
	if n.op == quotient {
		reciprocal := g.Div(g.Number(1), args[1])
		if e.Leaf(reciprocal) == nil {
			return nil
		}
		args = []*Node{args[0], reciprocal}
	}
	if slices.ContainsFunc(args, func(arg *Node) bool { return visit(arg) == nil }) {
		return nil
	}
	switch n.op {
	case rounded:
		return visit(args[0])
	case sum:
		if n.number != 0 {
			add(g.Number(n.number), e.One)
		}
		for i, arg := range args {
			for _, p := range visit(arg) {
				add(g.Scale(n.weights[i], p.First), p.Second)
			}
		}
	case product, quotient:
		for _, p := range visit(args[0]) {
			for _, q := range visit(args[1]) {
				add(g.Mul(p.First, q.First), e.Join(p.Second, q.Second))
			}
		}
	}
	if len(pairs) > maxPairs {
		return nil
	}
	return pairs
}

// Package formula holds arithmetic as a graph, simplifies it as it is built, and
// either evaluates it in float64 or compiles it for package machine.
//
// Equal formulas are one node, so a subexpression is computed once. Constant
// factors are drawn out of products and merged in weighted sums, so units and
// parameters cost nothing at run time.
package formula

import (
	"encoding/binary"
	"math"
)

// Varies says what a formula's value depends on. What varies in one way only is
// computed outside the machine, in float64.
type Varies uint8

// The ways in which a value varies.
const (
	Never  Varies = 0
	ByLane Varies = 1 // between neurons, but not in time
	ByTime Varies = 2 // in time, but not between neurons
	Always        = ByLane | ByTime
)

type op uint8

const (
	constant op = iota
	input
	random
	external // a Go function of the arguments
	sum      // number + Σ weights·arguments
	product
	quotient
	rounded // its argument, which simplification does not look into
	held    // its argument, which substitution does not look into
	where   // the second argument where the first is positive, and else the third
	least
	most
	above
	atLeast
	abs
	floor
	sqrt
	exp
	expm1
	log
	sin
	cos
	atan
)

// Node is a formula.
type Node struct {
	// Name is that of an input, or the label of a random number.
	Name   string
	Varies Varies

	op       op
	id       int
	args     []*Node
	weights  []float64
	number   float64
	function func([]float64) float64
}

// Constant returns a formula's value, and whether it is constant.
func (n *Node) Constant() (float64, bool) { return n.number, n.op == constant }

// Is reports whether a formula is that constant.
func (n *Node) Is(value float64) bool { return n.op == constant && n.number == value }

// IsInput reports whether a formula is just an input.
func (n *Node) IsInput() bool { return n.op == input }

// IsRandom reports whether a formula is just a random number.
func (n *Node) IsRandom() bool { return n.op == random }

// MaxNodes limits a graph, and so the time and memory that any model takes to compile.
const MaxNodes = 100_000

// Graph makes nodes. One that is full makes only zeros; see [Graph.Full].
type Graph struct {
	nodes map[string]*Node
	full  bool
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{nodes: map[string]*Node{}} }

// Full reports whether the graph has reached [MaxNodes], which voids its formulas.
func (g *Graph) Full() bool { return g.full }

// Number returns a constant.
func (g *Graph) Number(value float64) *Node {
	if value == 0 {
		value = 0 // and not -0
	}
	return g.intern(Node{op: constant, number: value})
}

// Input returns a value that is supplied by name.
func (g *Graph) Input(name string, varies Varies) *Node {
	return g.intern(Node{op: input, Name: name, Varies: varies})
}

// Uniform returns a random number in [0, 1). Those with different labels are independent.
func (g *Graph) Uniform(label string, varies Varies) *Node {
	return g.intern(Node{op: random, Name: label, Varies: varies})
}

// External returns a function of arguments that do not vary [Always]. The name
// must differ between functions.
func (g *Graph) External(name string, function func([]float64) float64, args ...*Node) *Node {
	return g.folded(Node{op: external, Name: name, function: function, args: args})
}

func (g *Graph) apply(o op, args ...*Node) *Node { return g.folded(Node{op: o, args: args}) }

// folded returns a node, or its value if its arguments are constant.
func (g *Graph) folded(n Node) *Node {
	for _, arg := range n.args {
		n.Varies |= arg.Varies
	}
	if n.Varies != Never {
		return g.intern(n)
	}
	values := make([]float64, len(n.args))
	for i, arg := range n.args {
		values[i] = arg.number
	}
	return g.Number(n.compute(values))
}

// intern returns the one node that equals n.
func (g *Graph) intern(n Node) *Node {
	key := append([]byte{byte(n.op), byte(n.Varies)}, n.Name...)
	key = binary.LittleEndian.AppendUint64(append(key, 0), math.Float64bits(n.number))
	for _, arg := range n.args {
		key = binary.LittleEndian.AppendUint32(key, uint32(arg.id))
	}
	for _, weight := range n.weights {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(weight))
	}
	known := g.nodes[string(key)]
	if known != nil {
		return known
	}
	if len(g.nodes) >= MaxNodes {
		g.full = true
		return &Node{}
	}
	n.id = len(g.nodes)
	g.nodes[string(key)] = &n
	return &n
}

// walk visits every node of some formulas once, arguments first.
func walk(roots []*Node, visit func(*Node)) {
	seen := map[*Node]bool{}
	var from func(n *Node)
	from = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.args {
			from(arg)
		}
		visit(n)
	}
	for _, root := range roots {
		from(root)
	}
}

// Leaves returns the inputs and random numbers that some formulas depend on.
func Leaves(roots ...*Node) (leaves []*Node) {
	walk(roots, func(n *Node) {
		if n.op == input || n.op == random {
			leaves = append(leaves, n)
		}
	})
	return leaves
}

// Finite reports whether all constants within a formula fit float32. Only a bound may be infinite.
func Finite(root *Node) bool {
	fits := func(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }
	finite := fits(root.number)
	walk([]*Node{root}, func(n *Node) {
		isBound := n.op == least || n.op == most || n.op == above || n.op == atLeast
		for _, arg := range n.args {
			finite = finite && (fits(arg.number) || isBound && math.IsInf(arg.number, 0) && arg.op == constant)
		}
		for _, weight := range n.weights {
			finite = finite && fits(weight)
		}
	})
	return finite
}

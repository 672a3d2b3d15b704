package equations

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/internal/schema"
)

type (
	graph = formula.Graph
	node  = formula.Node
)

// plainFunctions take and give a plain number.
var plainFunctions = map[string]func(g *graph, x *node) *node{
	"exp": (*graph).Exp, "expm1": (*graph).Expm1, "log": (*graph).Log,
	"sin": (*graph).Sin, "cos": (*graph).Cos, "arctan": (*graph).Atan, "floor": (*graph).Floor,
	"exprel": func(g *graph, x *node) *node { return g.Integral(x, g.Number(1)) },
	"log10":  func(g *graph, x *node) *node { return g.Scale(math.Log10E, g.Log(x)) },
	"log1p":  log1p,
	"tan":    func(g *graph, x *node) *node { return g.Div(g.Sin(x), g.Cos(x)) },
	"arcsin": arcsin,
	"arccos": func(g *graph, x *node) *node { return g.Affine(-1, arcsin(g, x), math.Pi/2) },
	"sinh":   func(g *graph, x *node) *node { return g.Scale(0.5, g.Sub(g.Expm1(x), g.Expm1(g.Scale(-1, x)))) },
	"cosh":   func(g *graph, x *node) *node { return g.Scale(0.5, g.Add(g.Exp(x), g.Exp(g.Scale(-1, x)))) },
	"tanh":   tanh,
	"ceil":   ceil,
	"int":    func(g *graph, x *node) *node { return g.Where(x, g.Floor(x), ceil(g, x)) },
}

func ceil(g *graph, x *node) *node { return g.Scale(-1, g.Floor(g.Scale(-1, x))) }

func tanh(g *graph, x *node) *node {
	const saturated = 20
	rise := g.Expm1(g.Scale(2, g.Min(x, g.Number(saturated))))
	return g.Div(rise, g.Affine(1, rise, 2))
}

// log1p corrects for the rounding of 1 + x (Goldberg 1991, theorem 4).
func log1p(g *graph, x *node) *node {
	u := g.Rounded(g.Affine(1, x, 1))
	kept := g.Affine(1, u, -1)
	return g.Where(g.Abs(kept), g.Div(g.Mul(g.Log(u), x), kept), x)
}

func arcsin(g *graph, x *node) *node {
	return g.Atan(g.Div(x, g.Sqrt(g.Mul(g.Affine(-1, x, 1), g.Affine(1, x, 1)))))
}

// arities has the number of arguments of the other functions.
var arities = map[string]int{"rand": 0, "randn": 0, "abs": 1, "sign": 1, "sqrt": 1, "min": 2, "max": 2, "clip": 3}

func (c *checker) call(n *ast.CallNode) Value {
	name := c.at(n.Callee).text()
	arity, known := arities[name]
	if plainFunctions[name] != nil {
		arity, known = 1, true
	}
	if !known {
		all := slices.AppendSeq(slices.Collect(maps.Keys(arities)), maps.Keys(plainFunctions))
		return c.fail(c.at(n.Callee), "%v", schema.Unknown("function", name, slices.Sorted(slices.Values(all))))
	}
	if len(n.Arguments) != arity {
		return c.fail(c.at(n.Callee), "%s is given %d arguments, and takes %d", name, len(n.Arguments), arity)
	}
	outer := c.exact
	c.exact = name == "floor" || name == "ceil" || name == "int"
	args := make([]Value, arity)
	for i, argument := range n.Arguments {
		args[i] = c.value(argument)
	}
	c.exact = outer
	switch {
	case arity == 0:
		return c.draw(name)
	case plainFunctions[name] == nil:
		return c.dimensioned(name, n.Arguments, args)
	case args[0].Dimension != Plain:
		at := c.extent(n.Arguments[0])
		return c.fail(at, "%s takes a plain number, but %v is %s", name, at, args[0].described())
	case name == "int" && args[0].Truth:
		return Value{Node: args[0].Node}
	}
	return Value{Node: plainFunctions[name](c.Graph, args[0].Node)}
}

// draw labels a random number by where it stands, so that a change elsewhere leaves it as it is.
func (c *checker) draw(function string) Value {
	c.draws++
	label := fmt.Sprint(c.key, " ", c.title, " ", c.draws)
	if function == "rand" {
		return Value{Node: c.Uniform(label, c.random)}
	}
	return Value{Node: c.Normal(label, c.random)}
}

// dimensioned applies a function whose arguments may have units.
func (c *checker) dimensioned(name string, arguments []ast.Node, args []Value) Value {
	result := Value{Dimension: args[0].Dimension, anyDimension: args[0].anyDimension}
	for i := 1; i < len(args); i++ {
		result = c.common(arguments[0], arguments[i], result, args[i])
	}
	x := args[0].Node
	switch name {
	case "abs":
		result.Node = c.Abs(x)
	case "sign":
		return Value{Node: c.Sub(c.Above(x, c.Number(0)), c.Above(c.Number(0), x))}
	case "sqrt":
		return Value{Node: c.Sqrt(x), Dimension: Plain.times(result.Dimension, 0.5)}
	case "min":
		result.Node = c.Min(x, args[1].Node)
	case "max":
		result.Node = c.Max(x, args[1].Node)
	case "clip":
		result.Node = c.Min(c.Max(x, args[1].Node), args[2].Node)
	}
	return result
}

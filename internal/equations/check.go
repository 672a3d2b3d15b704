package equations

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/etasim/etasim/internal/equations/formula"
)

// Value is a formula with its dimension.
type Value struct {
	*formula.Node
	Dimension
	// Truth is set for a condition, which is 1 or 0.
	Truth bool
	// anyDimension is set for 0 and inf, which need no unit.
	anyDimension bool
}

// Fits reports whether a value can stand where one of a dimension is wanted.
func (v Value) Fits(d Dimension) bool { return v.anyDimension || v.Dimension == d }

// checker turns one expression into a formula, and checks its units. After an
// error it goes on with zeros.
type checker struct {
	*System
	expression
	title  string         // of the line, for messages
	random formula.Varies // how rand() varies here
	draws  int
	locals map[string]*local
	exact  bool // set where a quotient is about to be rounded
}

func (c *checker) fail(at span, format string, args ...any) Value {
	if c.title != "" {
		format = "in " + c.title + ": " + format
	}
	c.note(at.refuse(format, args...))
	return c.zero()
}

// check returns the value of the whole expression.
func (c *checker) check() Value {
	v := c.value(c.root)
	_, isConstant := v.Constant()
	isBound := isConstant && v.anyDimension && c.random == formula.ByLane // a parameter may be inf
	if !isBound && !formula.Finite(v.Node) {
		return c.fail(c.span, "%v is not a finite number, or too large a one; is something divided by zero?", c.span)
	}
	return v
}

func (c *checker) value(n ast.Node) Value {
	if c.err != nil {
		return c.zero()
	}
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return c.word(c.at(n))
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.CallNode:
		return c.call(n)
	}
	return c.fail(c.span, "cannot read %v", c.span)
}

var quantity = regexp.MustCompile(`^([\d.]+)(?:[eE]([-+]?\d+))? ?(.*)$`)

// word returns the value of a name, a number, or a number with a unit. It shifts
// the decimal exponent before it rounds, so that 0.07s is exactly 70ms.
func (c *checker) word(at span) Value {
	match := quantity.FindStringSubmatch(at.text())
	if match == nil {
		return c.name(at)
	}
	u, known := findUnit(match[3], true)
	if match[3] != "" && !known {
		return c.fail(at, "%q in %v is not a unit; to multiply, write *", match[3], at)
	}
	exponent, _ := strconv.ParseInt(match[2], 10, 16) // zero if absent, and at its limit if huge
	number, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", match[1], int(exponent)+u.shift()), 64)
	return Value{Node: c.Number(number), Dimension: u.Dimension, anyDimension: number == 0 && match[3] == ""}
}

func (c *checker) unary(n *ast.UnaryNode) Value {
	x := c.value(n.Node)
	switch n.Operator {
	case "not":
		if !x.Truth {
			return c.fail(c.at(n), "not applies to %v, which is no condition; put the comparison in parentheses", c.extent(n.Node))
		}
		x.Node = c.Not(x.Node)
	case "-":
		x.Node = c.Scale(-1, x.Node)
		x.Truth = false
	}
	return x
}

// common returns a value of the dimension that two operands must share.
func (c *checker) common(first, second ast.Node, a, b Value) Value {
	if a.anyDimension {
		return Value{Dimension: b.Dimension, anyDimension: b.anyDimension}
	}
	if !b.Fits(a.Dimension) {
		c.fail(c.extent(second), "%v is %s, but %v is %s", c.extent(second), b.described(), c.extent(first), a.described())
	}
	return Value{Dimension: a.Dimension}
}

func (c *checker) binary(n *ast.BinaryNode) Value {
	a := c.value(n.Left)
	b := c.value(n.Right)
	switch n.Operator {
	case "*":
		return Value{Node: c.Mul(a.Node, b.Node), Dimension: a.times(b.Dimension, 1)}
	case "/":
		if b.Is(0) {
			return c.fail(c.extent(n.Right), "divides by %v, which is zero", c.extent(n.Right))
		}
		if c.exact {
			return Value{Node: c.Quotient(a.Node, b.Node), Dimension: a.times(b.Dimension, -1)}
		}
		return Value{Node: c.Div(a.Node, b.Node), Dimension: a.times(b.Dimension, -1)}
	case "**", "^":
		return c.power(n, a, b)
	case "and", "or":
		return c.logic(n, a, b)
	}
	result := c.common(n.Left, n.Right, a, b)
	switch n.Operator {
	case "+":
		result.Node = c.Add(a.Node, b.Node)
	case "-":
		result.Node = c.Sub(a.Node, b.Node)
	case "%":
		whole := c.Floor(c.Quotient(a.Node, b.Node))
		if c.at(n).text() == "/" {
			return Value{Node: whole}
		}
		result.Node = c.Sub(a.Node, c.Mul(whole, b.Node))
	default:
		return Value{Node: c.compare(n.Operator, a.Node, b.Node), Truth: true}
	}
	return result
}

func (c *checker) compare(operator string, a, b *formula.Node) *formula.Node {
	switch operator {
	case ">":
		return c.Above(a, b)
	case "<":
		return c.Above(b, a)
	case ">=":
		return c.AtLeast(a, b)
	case "<=":
		return c.AtLeast(b, a)
	}
	equal := c.Mul(c.AtLeast(a, b), c.AtLeast(b, a))
	if operator == "!=" {
		return c.Not(equal)
	}
	return equal
}

func (c *checker) logic(n *ast.BinaryNode, a, b Value) Value {
	switch {
	case !a.Truth:
		return c.fail(c.extent(n.Left), "%v is no condition", c.extent(n.Left))
	case !b.Truth:
		return c.fail(c.extent(n.Right), "%v is no condition", c.extent(n.Right))
	case n.Operator == "or":
		return Value{Node: c.Max(a.Node, b.Node), Truth: true}
	}
	return Value{Node: c.Mul(a.Node, b.Node), Truth: true}
}

func (c *checker) power(n *ast.BinaryNode, base, exponent Value) Value {
	power, isConstant := exponent.Constant()
	switch {
	case exponent.Dimension != Plain:
		return c.fail(c.extent(n.Right), "the exponent %v is %s, and must be a plain number", c.extent(n.Right), exponent.described())
	case base.Dimension == Plain:
		return Value{Node: c.Pow(base.Node, exponent.Node)}
	case !isConstant || !(math.Abs(power) < 100):
		return c.fail(c.extent(n.Right), "%v is %s, so its exponent must be a small constant", c.extent(n.Left), base.described())
	}
	return Value{Node: c.Pow(base.Node, exponent.Node), Dimension: Plain.times(base.Dimension, power)}
}

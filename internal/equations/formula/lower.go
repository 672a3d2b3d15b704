package formula

import (
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations/machine"
)

// value is one of the machine's operations on other values, or else an operand.
// The first argument is the one that the operation has in the accumulator.
type value struct {
	op   machine.Op
	args []*value
	at   *machine.Operand // where it is in memory, if it is
	uses int              // that are still to come
}

func operate(op machine.Op, args ...*value) *value { return &value{op: op, args: args} }

// lowering turns the nodes of one stage into values.
type lowering struct {
	*compiler
	values map[*Node]*value
}

func (l *lowering) lower(n *Node) *value {
	v := l.values[n]
	if v == nil {
		v = l.translate(n)
		l.values[n] = v
	}
	return v
}

func (l *lowering) translate(n *Node) *value {
	switch {
	case n.op == constant:
		return l.number(n.number)
	case n.Varies == ByTime:
		return l.moment(n)
	case n.Varies == ByLane || n.op == input:
		return l.vector(n)
	case n.op == random:
		return l.random(n)
	case n.op == sum:
		return l.sum(n)
	case n.op == where:
		return l.where(n.args[0], l.lower(n.args[1]), l.lower(n.args[2]))
	}
	x := make([]*value, len(n.args))
	for i, arg := range n.args {
		x[i] = l.lower(arg)
	}
	switch n.op {
	case rounded, held:
		return x[0]
	case floor, exp, expm1, log, sin, cos, atan:
		return l.function(n.op, x[0])
	}
	return operate(direct[n.op], x...)
}

var direct = map[op]machine.Op{
	product: machine.Times, quotient: machine.Over, least: machine.Least, most: machine.Most,
	above: machine.Above, atLeast: machine.AtLeast, abs: machine.Abs, sqrt: machine.Root,
}

// where spares the comparison of a condition such as x > 3 its own instruction.
func (l *lowering) where(condition *Node, a, b *value) *value {
	if condition.op == above && condition.args[1].Varies&ByLane == 0 {
		return operate(machine.Keep, a, l.lower(condition.args[0]), b, l.lower(condition.args[1]))
	}
	return l.keep(a, l.lower(condition), b)
}

// keep returns a where the condition is positive, and b elsewhere.
func (l *lowering) keep(a, condition, b *value) *value {
	return operate(machine.Keep, a, condition, b, l.number(0))
}

// sum adds the terms that vary in one way only outside the machine. The others
// follow, from the newest to the oldest. So a variable, which is older than
// the terms of its change, comes last, and the change is not rounded away.
func (l *lowering) sum(n *Node) *value {
	outside := [...]*Node{ByLane: {op: sum, Varies: ByLane}, ByTime: {op: sum, Varies: ByTime}}
	var terms []term
	for i, arg := range slices.Backward(n.args) {
		if arg.Varies == Always {
			terms = append(terms, term{n.weights[i], arg})
			continue
		}
		part := outside[arg.Varies]
		part.args = append(part.args, arg)
		part.weights = append(part.weights, n.weights[i])
	}
	offset := n.number
	var total *value
	for _, part := range outside[ByLane:] {
		if part.args != nil {
			part.number = offset
			offset = 0
			total = plus(l.lower(part), total)
		}
	}
	if offset != 0 {
		total = l.number(offset)
	}
	for i, t := range terms {
		x := l.lower(t.node)
		switch {
		case t.weight == 1:
			total = plus(x, total)
		case t.weight == -1 && total != nil:
			total = operate(machine.Minus, total, x)
		case total == nil && i+1 < len(terms) && terms[i+1].weight == t.weight:
			return l.factoredSum(terms)
		default:
			total = plus(operate(machine.Times, x, l.number(t.weight)), total)
		}
	}
	return total
}

// factoredSum adds terms of which the first few share a weight, and multiplies those once.
func (l *lowering) factoredSum(terms []term) *value {
	weight := terms[0].weight
	var total *value
	for len(terms) > 0 && terms[0].weight == weight {
		total = plus(l.lower(terms[0].node), total)
		terms = terms[1:]
	}
	total = operate(machine.Times, total, l.number(weight))
	for _, t := range terms {
		total = plus(operate(machine.Times, l.lower(t.node), l.number(t.weight)), total)
	}
	return total
}

// plus returns a + b, where b may be nil.
func plus(a, b *value) *value {
	if b == nil {
		return a
	}
	return operate(machine.Add, a, b)
}

// countUses counts how often each value is needed.
func countUses(v *value) {
	v.uses++
	if v.uses > 1 {
		return
	}
	for _, arg := range v.args {
		countUses(arg)
	}
}

// fuse turns the sum of a product that nothing else needs into one operation.
func (v *value) fuse() {
	for i := 0; v.op == machine.Add && i < 2; i++ {
		factors := v.args[i]
		if factors.op == machine.Times && factors.uses == 1 && factors.at == nil {
			v.op = machine.MulAdd
			v.args = []*value{factors.args[0], factors.args[1], v.args[1-i]}
		}
	}
}

// with applies an operation to x and some constants.
func (l *lowering) with(op machine.Op, x *value, constants ...float64) *value {
	v := operate(op, x)
	for _, c := range constants {
		v.args = append(v.args, l.number(c))
	}
	return v
}

func (l *lowering) function(o op, x *value) *value {
	switch o {
	case floor:
		return l.floor(x)
	case exp:
		return l.exp(x)
	case expm1:
		return l.expm1(x)
	case log:
		return l.log(x)
	case sin:
		return l.sine(x, 0)
	case cos:
		return l.sine(x, 0.5)
	}
	return l.atan(x)
}

// head returns a constant's leading bits, whose products with small whole numbers are exact.
func head(c float64) float64 {
	return float64(math.Float32frombits(math.Float32bits(float32(c)) &^ 0xfff))
}

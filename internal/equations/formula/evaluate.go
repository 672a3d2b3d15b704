package formula

import (
	"math"

	"github.com/etasim/etasim/internal/equations/machine"
	"github.com/etasim/etasim/sim"
)

// compute returns a node's value, given those of its arguments.
func (n *Node) compute(x []float64) float64 {
	switch n.op {
	case constant, sum:
		total := n.number
		for i, weight := range n.weights {
			total += float64(weight * x[i]) // rounded, as not every processor would fuse it
		}
		return total
	case external:
		return n.function(x)
	case product:
		return x[0] * x[1]
	case quotient:
		return x[0] / x[1]
	case rounded, held:
		return x[0]
	case where:
		return choose(x[0] > 0, x[1], x[2])
	case least:
		return choose(x[1] < x[0], x[1], x[0])
	case most:
		return choose(x[1] > x[0], x[1], x[0])
	case above:
		return choose(x[0] > x[1], 1, 0)
	case atLeast:
		return choose(x[0] >= x[1], 1, 0)
	}
	return functions[n.op](x[0])
}

var functions = [...]func(float64) float64{
	abs: math.Abs, floor: math.Floor, sqrt: math.Sqrt, exp: math.Exp, expm1: math.Expm1,
	log: math.Log, sin: math.Sin, cos: math.Cos, atan: math.Atan,
}

func choose(condition bool, a, b float64) float64 {
	if condition {
		return a
	}
	return b
}

// Evaluator computes some formulas in float64, on one thread at a time.
type Evaluator struct {
	steps   []evaluation
	roots   []int // among the steps
	values  []float64
	args    []float64
	results []float64
}

// evaluation is a node, and the steps that compute its arguments.
type evaluation struct {
	*Node
	from   []int
	stream int64 // of a random number
}

// NewEvaluator prepares to compute some formulas.
func NewEvaluator(roots ...*Node) *Evaluator {
	e := &Evaluator{results: machine.Private[float64](len(roots))}
	steps := map[*Node]int{}
	mostArgs := 0
	walk(roots, func(n *Node) {
		step := evaluation{Node: n, stream: streamOf(n)}
		for _, arg := range n.args {
			step.from = append(step.from, steps[arg])
		}
		steps[n] = len(e.steps)
		e.steps = append(e.steps, step)
		mostArgs = max(mostArgs, len(n.args))
	})
	for _, root := range roots {
		e.roots = append(e.roots, steps[root])
	}
	e.values = machine.Private[float64](len(e.steps))
	e.args = machine.Private[float64](mostArgs)
	return e
}

// streamOf returns the number that sets a random number's key apart from others.
func streamOf(n *Node) int64 { return int64(sim.Key(0).With(n.Name)) }

// Inputs gives the values of inputs, by name.
type Inputs func(name string) float64

// Evaluate returns the value of each formula. They are valid until the next call.
func (e *Evaluator) Evaluate(inputs Inputs, key sim.Key) []float64 {
	for i := range e.steps {
		step := &e.steps[i]
		switch step.op {
		case input:
			e.values[i] = inputs(step.Name)
		case random:
			e.values[i] = key.At(step.stream).Uniform()
		default:
			args := e.args[:len(step.from)]
			for j, from := range step.from {
				args[j] = e.values[from]
			}
			e.values[i] = step.compute(args)
		}
	}
	for i, root := range e.roots {
		e.results[i] = e.values[root]
	}
	return e.results
}

package formula

import (
	"math"

	"github.com/etasim/etasim/internal/equations/machine"
	"github.com/etasim/etasim/sim"
)

// Runner runs a program, on one thread at a time. Bind its vectors, call At, and then Run.
type Runner struct {
	*Program
	*machine.Machine
	evaluator *Evaluator
}

// NewRunner returns a runner of the program.
func (p *Program) NewRunner() *Runner {
	r := &Runner{Program: p, Machine: machine.New(&p.code), evaluator: NewEvaluator(p.moments...)}
	for bits, number := range p.constants {
		r.Scalars[number] = math.Float32frombits(bits)
	}
	return r
}

// DependsOnMoment reports whether the program needs [Runner.At].
func (p *Program) DependsOnMoment() bool { return len(p.moments)+len(p.streams) > 0 }

// At sets the inputs that vary [ByTime], and the key of the random numbers.
func (r *Runner) At(inputs Inputs, key sim.Key) {
	for i, value := range r.evaluator.Evaluate(inputs, key) {
		r.Scalars[r.momentAt[i]] = float32(value)
	}
	for i, stream := range r.streams {
		bits := key.At(stream)
		r.Scalars[r.streamAt[i]] = math.Float32frombits(uint32(bits))
		r.Scalars[r.streamAt[i]+1] = math.Float32frombits(uint32(bits >> 32))
	}
}

package neurons

import (
	"slices"
	"sync/atomic"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// boundProgram is a program with a population's matrices as its vectors.
type boundProgram struct {
	*formula.Program
	cells    *equationCells
	matrices []*tensor.Matrix // nil for the result, which goes to the block's Activity
	workers  []worker
}

// worker is a runner, which one thread at a time may claim.
type worker struct {
	*formula.Runner
	busy atomic.Bool
	_    [2 * tensor.Line]float32 // keeps workers on separate cache lines
}

func (c *equationCells) bind(program *formula.Program) *boundProgram {
	p := &boundProgram{Program: program, cells: c, workers: make([]worker, c.population.Pool.Workers())}
	for _, n := range program.Vectors {
		switch {
		case n.Name == resultInput:
			p.matrices = append(p.matrices, nil)
		case n.IsInput() && c.exists(n.Name):
			p.matrices = append(p.matrices, c.matrices[n.Name])
		default:
			p.matrices = append(p.matrices, c.tabulate(n))
		}
	}
	for i := range p.workers {
		p.workers[i].Runner = program.NewRunner()
	}
	return p
}

// tabulate computes a formula that does not change in time, for each neuron.
func (c *equationCells) tabulate(n *formula.Node) *tensor.Matrix {
	m := tensor.NewMatrix(1, c.population.Size)
	evaluator := formula.NewEvaluator(n)
	key := c.population.Key("parameters")
	for neuron := range m.Data {
		inputs := func(name string) float64 {
			switch {
			case name == indexInput:
				return float64(neuron)
			case c.Lists[name] != nil:
				return c.Lists[name][neuron]
			}
			return 0 // a drive that no projection gives
		}
		m.Data[neuron] = float32(evaluator.Evaluate(inputs, key.At(int64(neuron)))[0])
	}
	return m
}

// least returns the least value that a formula, which does not change in time, has in any neuron.
func (c *equationCells) least(n *formula.Node) float64 {
	value, isConstant := n.Constant()
	if isConstant {
		return value
	}
	return float64(slices.Min(c.tabulate(n).Data))
}

// claim returns a free worker. It tries first the one whose memory the thread of that block has used before.
func (p *boundProgram) claim(b *sim.Block) *worker {
	if len(p.workers) == 1 {
		return &p.workers[0]
	}
	population := p.cells.population
	rows := max(population.Latest().Rows, 1)
	for i := (b.Row*population.Size + (b.Lo+b.Hi)/2) * len(p.workers) / (rows * population.Size); ; i++ {
		w := &p.workers[i%len(p.workers)]
		if w.busy.CompareAndSwap(false, true) {
			return w
		}
	}
}

// run runs the program on a block, with t at so many steps.
func (p *boundProgram) run(b *sim.Block, steps int64) (listed int, finite bool) {
	w := p.claim(b)
	for number, m := range p.matrices {
		if m == nil {
			w.Bind(number, b.Activity)
		} else {
			w.Bind(number, b.Of(m))
		}
	}
	if p.DependsOnMoment() {
		p.setMoment(w, b.Row, steps)
	}
	listed, finite = w.Run(b.Hi-b.Lo, b.Lo, b.Spikes)
	if len(p.workers) > 1 {
		w.busy.Store(false)
	}
	return listed, finite
}

func (p *boundProgram) setMoment(w *worker, row int, steps int64) {
	c := p.cells
	population := c.population
	inputs := func(name string) float64 {
		switch name {
		case phaseInput:
			return float64(c.phase())
		case equations.TimeInput:
			return float64(population.Time(sim.Tick(steps) * population.Period))
		}
		return float64(population.Levels[c.modulators[name]].At(row, 0))
	}
	var key sim.Key
	if p.IsRandom() {
		key = population.Moment(c.key).At(int64(row % max(population.Trial().Stimuli, 1)))
	}
	w.At(inputs, key)
}

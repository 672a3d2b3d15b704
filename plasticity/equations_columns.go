package plasticity

import (
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
)

// column holds a value for each source, target or synapse.
type column struct {
	scope  scope
	values []float32
	stride int // from one trial's values to the next's, or zero if trials share them
	// read, if set, fetches a trial's values from the neurons.
	read func(dst []float32, row int)
}

func (c *column) row(row int) []float32 { return c.values[row*c.stride:] }

// capacity returns a bound on the number of values of a scope, which is known while building.
func (m *synapseModel) capacity(of scope) int {
	switch of {
	case perSource:
		return m.projection.Source.Size
	case perTarget:
		return m.projection.Target.Size
	}
	return m.projection.Synapses.Len()
}

// length returns the number of values of a scope.
func (m *synapseModel) length(of scope) int {
	if of == perSynapse {
		return m.outgoing.count()
	}
	return m.capacity(of)
}

// declareState declares the values of an input for so many trials. They are saved
// as a row for each trial, with synapses in order of source, then target.
func declareState[T sim.Number](m *synapseModel, name string, values *[]T, of scope, rows int, life sim.Lifetime) {
	c := m.component
	stride := m.capacity(of)
	sim.Slice(c, name, values, rows*stride, sim.Unsaved)
	if life == sim.OneTrial {
		c.OnReset(func() { clear(*values) })
	}
	save := func(a *sim.Arrays) {
		length := m.length(of)
		saved := sim.Export[T](a, name, rows, length)
		for row := range rows {
			copy(saved[row*length:][:length], (*values)[row*stride:])
		}
	}
	load := func(a *sim.Arrays) {
		length := m.length(of)
		saved, found := sim.Import[T](a, name, rows, length)
		for row := 0; found && row < rows; row++ {
			copy((*values)[row*stride:], saved[row*length:][:length])
		}
	}
	c.Store(life, save, load)
}

func (m *synapseModel) declareVariables() {
	perTrial := func(input *formula.Node, of scope) {
		c := &column{scope: of, stride: m.capacity(of)}
		declareState(m, input.Name, &c.values, of, m.component.MaxRows, sim.OneTrial)
		m.columns[input] = c
		m.decaying = append(m.decaying, c)
	}
	for _, v := range m.Variables {
		if v == m.weight {
			continue
		}
		perTrial(v.Node, m.scopes[v.Node])
		if v.Remainder != nil {
			perTrial(v.Remainder, m.scopes[v.Node])
		}
	}
	weights := &column{scope: perPlace}
	m.columns[m.weight.Node] = weights
	m.component.OnStart(func() { weights.values = m.projection.Synapses.Weights() })
	if m.weight.Remainder != nil && m.learns {
		remainders := &column{scope: perSynapse}
		declareState(m, m.weight.Remainder.Name, &remainders.values, perSynapse, 1, sim.WholeRun)
		m.columns[m.weight.Remainder] = remainders
	}
}

// column returns the column of one of a program's vectors, or nil if the vector
// belongs to the pass alone. It declares those of signals and of fixed formulas.
func (m *synapseModel) column(n *formula.Node) *column {
	signal, isSignal := m.signals[n.Name]
	if m.columns[n] != nil || !isSignal && n.Varies != formula.ByLane {
		return m.columns[n]
	}
	c := &column{scope: m.scopeOf(n)}
	m.columns[n] = c
	m.component.Reserve(4 * int64(m.capacity(c.scope)))
	if isSignal {
		c.read = signal.reader()
	}
	m.component.OnStart(func() {
		c.values = make([]float32, m.length(c.scope))
		if !isSignal {
			m.tabulate(n, c)
		}
	})
	return c
}

// tabulate computes a formula that does not change in time.
func (m *synapseModel) tabulate(n *formula.Node, c *column) {
	evaluator := formula.NewEvaluator(n)
	key := m.component.Key("parameters")
	for lane := range c.values {
		inputs := func(name string) float64 {
			switch {
			case c.scope != perSynapse:
				return float64(lane)
			case name == sourceInput:
				return float64(m.outgoing.indices[perSource][lane])
			}
			return float64(m.outgoing.indices[perTarget][lane])
		}
		c.values[lane] = float32(evaluator.Evaluate(inputs, key.At(int64(lane)))[0])
	}
}

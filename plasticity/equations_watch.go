package plasticity

import (
	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

// newReader returns a pass whose result is a variable's present value, times a
// factor. It changes nothing, so reading cannot affect a run.
func (m *synapseModel) newReader(v *equations.Variable, factor float64) *pass {
	value := v.Node
	for _, a := range m.catchingUp().Assignments {
		if a.To == v.Node {
			value = a.Value
		}
	}
	return m.newPass("read", perSynapse, m.result(m.Scale(factor, value)))
}

// read returns the results for the synapses from first on, and before end: as many as a batch holds.
func (p *pass) read(row, first, end int) []float32 {
	var at indices
	for s := perSource; s <= perPlace; s++ {
		at[s] = p.model.outgoing.indices[s][first:]
	}
	n := min(end-first, batchLanes)
	p.begin(row)
	p.run(&at, n)
	return p.result[:n]
}

// current returns the present weight at a place.
func (m *synapseModel) current(place int) float64 {
	if m.synapseAt == nil {
		m.synapseAt = make([]int32, m.capacity(perPlace))
		for synapse, place := range m.outgoing.indices[perPlace] {
			m.synapseAt[place] = int32(synapse)
		}
	}
	synapse := int(m.synapseAt[place])
	return float64(m.peek.read(0, synapse, synapse+1)[0])
}

// watch offers a variable to a recorder.
func (m *synapseModel) watch(name string) (sim.SynapseVariable, error) {
	v := m.Variable(name)
	if v == nil {
		return sim.SynapseVariable{}, schema.Unknown("variable", name, m.Names()[:len(m.Variables)])
	}
	unit, factor := v.Shown()
	reader := m.newReader(v, factor)
	each := func(row, pre int, visit func(post int, value float32)) {
		end := int(m.outgoing.starts[pre+1])
		for first := int(m.outgoing.starts[pre]); first < end; first += batchLanes {
			for i, value := range reader.read(row, first, end) {
				visit(int(m.outgoing.indices[perTarget][first+i]), value)
			}
		}
	}
	return sim.SynapseVariable{Unit: unit, Each: each}, nil
}

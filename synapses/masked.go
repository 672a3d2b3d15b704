package synapses

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// masked is a dense matrix in which only some pairs are synapses. The others
// have a weight of zero, and keep it. It implements [sim.Synapses].
type masked struct {
	dense
	mask  []float32 // by place: 1 for a synapse, and otherwise 0
	count int
}

func newMasked(p *sim.Projection, wiring Wiring, start *start) *masked {
	m := &masked{dense: dense{p: p, Panels: tensor.Panels{Rows: p.Source.Size, Cols: p.Target.Size}}}
	p.Synapses = m
	p.Saved = true
	sim.Slice(p.Component, "mask", &m.mask, m.Len(), sim.Unsaved)
	sim.Slice(p.Internal().InLayout(m), "weights", &m.Data, m.Len(), sim.WholeRun)
	w := newWirer(p, wiring, start)
	p.OnStart(func() { m.wire(w) })
	return m
}

func (m *masked) wire(w *wirer) {
	draws := m.p.NeedsStart("weights")
	w.eachTarget(tensor.Line, func(target int, sources, _ []int32) {
		for _, source := range sources {
			m.mask[m.Index(int(source), target)] = 1
		}
		if draws {
			w.drawWeights(target, sources, func(i int, weight float32) { m.Data[m.Index(int(sources[i]), target)] = weight })
		}
	})
	for _, present := range m.mask {
		m.count += int(present)
	}
}

func (m *masked) Shape() []int { return []int{m.count} }

func (m *masked) Runs(visit func(place, index, n int)) {
	var row []sim.Synapse
	index := 0
	for pre := range m.Rows {
		row = m.Row(row[:0], pre)
		for _, s := range row {
			visit(s.Place, index, 1)
			index++
		}
	}
}

func (m *masked) Row(list []sim.Synapse, pre int) []sim.Synapse {
	for post := range m.Cols {
		place := m.Index(pre, post)
		if m.mask[place] != 0 {
			list = append(list, sim.Synapse{Place: place, Post: post})
		}
	}
	return list
}

func (m *masked) Commit(lo, hi int) {
	m.dense.Commit(lo, hi)
	tensor.Multiply(m.Data[lo:hi], m.mask[lo:hi])
}

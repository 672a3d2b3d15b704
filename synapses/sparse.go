package synapses

import (
	"math/rand/v2"
	"runtime"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// declareSparse stores a weight for each synapse only if they can differ.
func (d *Projection) declareSparse(p *sim.Projection, w Wiring) {
	s := &tensor.Sparse{Rows: p.Source.Size, Cols: p.Target.Size}
	p.Sparse, p.MostSynapses = s, w.Most
	sim.Slice(p.Component, "columns", &s.Columns, w.Most, sim.Unsaved)
	if p.Plastic {
		sim.Slice(p.Component, "weights", &s.Weights, w.Most, sim.WholeRun)
	} else if d.Deviation.Value != 0 || w.Weights != nil {
		sim.Slice(p.Component, "weights", &s.Weights, w.Most, sim.Unsaved)
	}
	p.Reserve(16 * int64(s.Rows) * int64(min(p.Target.MaxSegments(), s.Cols/tensor.MaxWidth+runtime.GOMAXPROCS(0))))
	p.OnStart(func() { d.wire(p, w) })
}

// wire draws the synapses twice: to count those of each row, and to put them in
// place. That needs no memory beyond the result, and each segment is one task.
func (d *Projection) wire(p *sim.Projection, w Wiring) {
	s, weight := p.Sparse, d.scaler(p, float64(w.Synapses)/float64(p.Target.Size))
	s.Segments, s.Width, s.Weight = p.Target.Segments, p.Target.Width, weight(0)
	// next is by segment, then row, which keeps tasks off each other's cache lines.
	next, weights := make([]int, s.Segments*s.Rows), p.Key("weights")
	drawAll(p, w, func(segment, _ int, sources []int32) {
		for _, source := range sources {
			next[segment*s.Rows+int(source)]++
		}
	})
	_, oneToOne := d.Connect.(*OneToOne)
	s.Diagonal = oneToOne && s.Weights == nil
	s.Starts = make([]int, len(next)+1)
	for i := range next {
		place := &next[i%s.Segments*s.Rows+i/s.Segments]
		s.Starts[i+1], *place = s.Starts[i]+*place, s.Starts[i]
	}
	drawAll(p, w, func(segment, target int, sources []int32) {
		next, given := next[segment*s.Rows:], w.Weights[target]
		var rng *rand.Rand
		if s.Weights != nil {
			rng = weights.At(int64(target)).Rand()
		}
		for i, source := range sources {
			synapse := next[source]
			next[source], s.Columns[synapse] = synapse+1, uint16(target-segment*s.Width)
			if given != nil {
				s.Weights[synapse] = float32(given[i].Value)
			} else if rng != nil {
				s.Weights[synapse] = weight(d.draw(rng))
			}
		}
	})
}

// drawAll visits each segment's targets in order.
func drawAll(p *sim.Projection, w Wiring, visit func(segment, target int, sources []int32)) {
	s, key := p.Sparse, p.Key("wiring")
	p.Pool.Split(s.Segments, 8*w.Synapses/s.Segments, func(lo, hi int) {
		sources, marks := []int32{}, make([]bool, s.Rows)
		for target := lo * s.Width; target < min(hi*s.Width, s.Cols); target++ {
			sources = w.Sources(sources[:0], target, key.At(int64(target)), marks)
			visit(target/s.Width, target, sources)
		}
	})
}

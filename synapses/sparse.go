package synapses

import (
	"runtime"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// sparse stores synapses in compressed rows, one for each source and delay. The targets
// are cut into the segments of their population, so that a target takes two
// bytes and threads can serve their own. Places are in order of row, then
// target, however the targets are cut. It implements [sim.Synapses].
type sparse struct {
	p               *sim.Projection
	places          int
	delays          int // the rows of each source
	segments, width int
	starts          []uint32 // the first place of each segment of each row, and the end
	columns         []uint16 // each synapse's target, counted from the start of its segment
	weights         []float32
	weight          float32 // of all synapses, while weights is nil
	diagonal        bool    // set while the matrix is that weight times the identity

	products
}

func newSparse(p *sim.Projection, wiring Wiring, start *start, delays *spread) *sparse {
	s := &sparse{p: p, delays: 1, places: (wiring.Most + tensor.Line - 1) / tensor.Line * tensor.Line}
	if delays != nil {
		s.delays = delays.count
	}
	p.Synapses = s
	p.Saved = p.Plastic
	s.bindProducts()
	sim.Slice(p.Component, "columns", &s.columns, s.places, sim.Unsaved)
	if p.Plastic {
		sim.Slice(p.Stored(sim.WholeRun), "weights", &s.weights, s.places, sim.Unsaved)
	} else if start.varies() || wiring.listed.Weights != nil {
		sim.Slice(p.Component, "weights", &s.weights, s.places, sim.Unsaved)
	}
	p.Internal().Store(sim.WholeRun, s.save, s.load)
	segments := min(p.Target.MaxSegments(), p.Target.Size/tensor.MaxWidth+runtime.GOMAXPROCS(0))
	p.Reserve(8 * int64(p.Source.Size*s.delays) * int64(segments)) // for starts, and for its counts while wiring
	w := newWirer(p, wiring, start)
	p.OnStart(func() { s.wire(w, delays) })
	return s
}

// save leaves out fixed weights, which follow from the seed as the wiring does.
func (s *sparse) save(a *sim.Arrays) {
	if s.p.Saved {
		copy(sim.Export[float32](a, "weights", s.count()), s.weights)
	}
}

// load also takes weights for a fixed projection, which a trunk may have trained.
func (s *sparse) load(a *sim.Arrays) {
	if weights, found := sim.Import[float32](a, "weights", s.count()); found {
		copy(s.Weights(), weights)
		s.p.Saved = true
	}
}

// wire draws the synapses twice: to count those of each row, and to put them in
// place. That needs no memory beyond the result, and each segment is one task.
func (s *sparse) wire(w *wirer, delays *spread) {
	s.segments, s.width = s.p.Target.Segments()
	rows := s.p.Source.Size * s.delays
	// rowsOf returns the row of each of a target's synapses.
	rowsOf := func(_ int, sources, _ []int32) []int32 { return sources }
	if delays != nil {
		delays.prepare()
		rowsOf = func(target int, sources, room []int32) []int32 {
			delays.of(room, target)
			for i, source := range sources {
				room[i] += source * int32(s.delays)
			}
			return room
		}
	}
	// next holds counts, and then the next free places. It is by segment, then
	// row, which keeps tasks off each other's cache lines.
	next := sim.Large[uint32](s.segments * rows)
	w.eachTarget(s.width, func(target int, sources, room []int32) {
		counts := next[target/s.width*rows:]
		for _, row := range rowsOf(target, sources, room) {
			counts[row]++
		}
	})
	s.starts = sim.Large[uint32](len(next) + 1)
	for i := range next {
		row, segment := i/s.segments, i%s.segments
		s.starts[i+1] = s.starts[i] + next[segment*rows+row]
		next[segment*rows+row] = s.starts[i]
	}
	draws := s.weights != nil && (!s.p.Plastic || s.p.NeedsStart("weights"))
	w.eachTarget(s.width, func(target int, sources, places []int32) {
		free := next[target/s.width*rows:]
		column := uint16(target % s.width)
		for i, row := range rowsOf(target, sources, places) {
			place := free[row]
			free[row] = place + 1
			s.columns[place] = column
			places[i] = int32(place)
		}
		if draws {
			w.drawWeights(target, sources, func(i int, weight float32) { s.weights[uint32(places[i])] = weight })
		}
	})
	s.weight = w.start.mean()
	s.diagonal = w.identity && s.weights == nil
}

// count returns the number of synapses, which is zero until they are drawn.
func (s *sparse) count() int {
	if s.starts == nil {
		return 0
	}
	return int(s.starts[len(s.starts)-1])
}

// span returns the places of one segment of a row.
func (s *sparse) span(row, segment int) (lo, hi int) {
	i := row*s.segments + segment
	return int(s.starts[i]), int(s.starts[i+1])
}

// rowStart returns the first place of a source, or the end after the last.
func (s *sparse) rowStart(pre int) int { return int(s.starts[pre*s.delays*s.segments]) }

func (s *sparse) Len() int { return s.places }

func (s *sparse) Shape() []int { return []int{s.count()} }

func (s *sparse) Runs(visit func(place, index, n int)) { visit(0, 0, s.count()) }

func (s *sparse) Row(list []sim.Synapse, pre int) []sim.Synapse {
	for row := pre * s.delays; row < (pre+1)*s.delays; row++ {
		for segment := range s.segments {
			lo, hi := s.span(row, segment)
			for place := lo; place < hi; place++ {
				list = append(list, sim.Synapse{Place: place, Post: segment*s.width + int(s.columns[place])})
			}
		}
	}
	return list
}

func (s *sparse) Weight(place int) float32 {
	if s.weights == nil {
		return s.weight
	}
	return s.weights[place]
}

// Weights gives each synapse a weight of its own, if they have shared one so far.
func (s *sparse) Weights() []float32 {
	if s.weights == nil {
		s.weights = make([]float32, s.places)
		tensor.Fill(s.weights, s.weight)
		s.diagonal = false
	}
	return s.weights
}

func (s *sparse) Commit(lo, hi int) {
	excitatory := s.p.Source.Excitatory
	border := min(max(s.rowStart(excitatory), lo), hi)
	clip(s.weights[lo:border], s.p, 0)
	clip(s.weights[border:hi], s.p, excitatory)
}

package synapses

import (
	"hash/crc32"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/etasim/etasim/sim"
)

// wirer draws a projection's synapses. Wiring is not saved, since it can be huge
// and follows from the seed. A checksum makes sure that a run goes on with the same.
type wirer struct {
	Wiring
	p        *sim.Projection
	start    *start
	checksum atomic.Uint64
}

func newWirer(p *sim.Projection, wiring Wiring, start *start) *wirer {
	w := &wirer{Wiring: wiring, p: p, start: start}
	save := func(a *sim.Arrays) { sim.Export[uint64](a, "wiring checksum")[0] = w.checksum.Load() }
	load := func(a *sim.Arrays) {
		saved, found := sim.Import[uint64](a, "wiring checksum")
		_, hasWeights := sim.Import[float32](a, "weights", sim.AnyLength)
		// An arm may wire a fixed projection anew, as nothing was learned in it.
		if found && saved[0] != w.checksum.Load() && (hasWeights || !a.Adopted) {
			a.Refuse("projection %q now joins other neurons than it did in the saved state", p.Name)
		}
	}
	p.Internal().Store(sim.WholeRun, save, load)
	if listed := wiring.listed; listed.Weights != nil && !p.Plastic || listed.Delays != nil {
		sim.Unchanged(p.Component, "the list of the synapses of "+p.Name, listed.Weights, listed.Delays)
	}
	if wiring.Prepare != nil {
		p.OnStart(func() { wiring.Prepare(p.Key("shared wiring")) })
	}
	return w
}

// eachTarget calls visit with the sources of every target and room for as many
// numbers, and sets the checksum. A group of width targets is visited in order, by one thread.
func (w *wirer) eachTarget(width int, visit func(target int, sources, spare []int32)) {
	key := w.p.Key("wiring")
	targets := w.p.Target.Size
	groups := (targets + width - 1) / width
	w.checksum.Store(0)
	w.p.Pool.Split(groups, 8*w.Synapses/groups, func(lo, hi int) {
		var sources, spare []int32
		var checksum uint64
		marks := make([]bool, w.p.Source.Size)
		for target := lo * width; target < min(hi*width, targets); target++ {
			sources = w.Sources(sources[:0], target, key.At(int64(target)), marks)
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(sources))), 4*len(sources))
			checksum += uint64(sim.Key(crc32.ChecksumIEEE(bytes)).At(int64(target)))
			spare = slices.Grow(spare[:0], len(sources))
			visit(target, sources, spare[:len(sources)])
		}
		w.checksum.Add(checksum)
	})
}

// drawWeights calls set with the starting weight of each of a target's synapses.
func (w *wirer) drawWeights(target int, sources []int32, set func(i int, weight float32)) {
	if w.listed.Weights != nil {
		for i, synapse := range w.listed.onto(target) {
			set(i, float32(w.listed.Weights[synapse]))
		}
		return
	}
	rng := w.p.Key("weights").At(int64(target)).Rand()
	for i, source := range sources {
		set(i, w.start.draw(int(source), rng))
	}
}

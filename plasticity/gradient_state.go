package plasticity

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// A gradient that has not yet been descended is saved as its terms, so that it
// goes on to the same bits. Each part of the batch can have the arrays
//
//	part N/sum                the products so far, in the shape of the weights
//	part N/pre, part N/post   the factors that wait, a row for each term
//
// With those, "frame" is the source's latest frame among the terms, and "terms"
// has for each of its rows the term that holds it, counted from 1.

// maxParts is the most parts that a batch is summed in.
const maxParts = 2

func (g *gradient) save(a *sim.Arrays) {
	for i, s := range g.stacks {
		part := fmt.Sprintf("part %d/", i)
		if s.summed {
			sum := sim.Export[float32](a, part+"sum", g.Synapses.Shape()...)
			g.Synapses.Runs(func(place, index, n int) { copy(sum[index:index+n], s.sum[place:]) })
		}
		if s.pre.Rows == 0 {
			continue
		}
		copy(sim.Export[float32](a, part+"pre", s.pre.Rows, s.pre.Cols), s.pre.Values())
		post := sim.Export[float32](a, part+"post", s.pre.Rows, s.post.Cols)
		for row := range s.pre.Rows {
			s.post.CopyRow(post[row*s.post.Cols:], row)
		}
	}
	if slices.Max(g.stacked) > 0 {
		sim.Export[int64](a, "frame")[0] = g.frame
		copy(sim.Export[int](a, "terms", len(g.stacked)), g.stacked)
	}
}

func (g *gradient) load(a *sim.Arrays) {
	g.clear()
	g.inPlace = false
	asSaved := true // whether every term is in the row that it was saved from
	for i := range maxParts {
		part := fmt.Sprintf("part %d/", i)
		s := g.stacks[min(i, len(g.stacks)-1)]
		if sum, found := sim.Import[float32](a, part+"sum", g.Synapses.Shape()...); found {
			if !s.summed {
				clear(s.sum)
			}
			g.Synapses.Runs(func(place, index, n int) { tensor.Axpy(s.sum[place:place+n], sum[index:], 1) })
			s.summed = true
		}
		pre, _ := sim.Import[float32](a, part+"pre", sim.AnyLength, s.pre.Cols)
		post, _ := sim.Import[float32](a, part+"post", len(pre)/s.pre.Cols, s.post.Cols)
		for row := range len(post) / s.post.Cols {
			if s.full() {
				g.multiply(nil)
				g.Pool.Wait()
			}
			asSaved = asSaved && i < len(g.stacks) && s.pre.Rows == row
			s.post.SetRow(s.pre.Rows, post[row*s.post.Cols:], 1)
			s.pre.Rows++
			copy(s.pre.Row(s.pre.Rows-1), pre[row*s.pre.Cols:])
		}
	}
	frame, found := sim.Import[int64](a, "frame")
	terms, _ := sim.Import[int](a, "terms", len(g.stacked))
	if found && asSaved {
		g.frame = frame[0]
		copy(g.stacked, terms)
	}
}

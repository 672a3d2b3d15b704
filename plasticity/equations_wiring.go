package plasticity

import (
	"slices"

	"github.com/etasim/etasim/sim"
)

// perPlace is the scope of the weights, which a projection stores in an order of its own.
const perPlace = perSynapse + 1

// indices says for some synapses where their values of each scope are. Synapses
// are numbered in order of source, then target.
type indices [perPlace + 1][]int32

// contacts lists a projection's synapses neuron by neuron.
type contacts struct {
	indices
	starts []int32 // of each neuron's synapses, and the end
}

// contactBytes is the most that the lists take for a synapse, in both directions.
const contactBytes = 32

// outgoingContacts lists the synapses by source.
func outgoingContacts(p *sim.Projection) *contacts {
	c := &contacts{starts: make([]int32, p.Source.Size+1)}
	for s := perSource; s <= perPlace; s++ {
		c.indices[s] = make([]int32, 0, p.Synapses.Len())
	}
	var row []sim.Synapse
	for pre := range p.Source.Size {
		row = p.Synapses.Row(row[:0], pre)
		for _, synapse := range row {
			c.indices[perSource] = append(c.indices[perSource], int32(pre))
			c.indices[perTarget] = append(c.indices[perTarget], int32(synapse.Post))
			c.indices[perSynapse] = append(c.indices[perSynapse], int32(c.count()))
			c.indices[perPlace] = append(c.indices[perPlace], int32(synapse.Place))
		}
		c.starts[pre+1] = int32(c.count())
	}
	if slices.Equal(c.indices[perPlace], c.indices[perSynapse]) {
		c.indices[perPlace] = c.indices[perSynapse]
	}
	return c
}

func (c *contacts) count() int { return len(c.indices[perSynapse]) }

// incoming lists the same synapses by target.
func (c *contacts) incoming(targets int) *contacts {
	in := &contacts{starts: make([]int32, targets+1)}
	for _, post := range c.indices[perTarget] {
		in.starts[post+1]++
	}
	for post := range targets {
		in.starts[post+1] += in.starts[post]
	}
	for s := perSource; s <= perPlace; s++ {
		in.indices[s] = make([]int32, c.count())
		next := slices.Clone(in.starts)
		for synapse, post := range c.indices[perTarget] {
			in.indices[s][next[post]] = c.indices[s][synapse]
			next[post]++
		}
	}
	return in
}

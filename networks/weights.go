package networks

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim"
)

// Projection returns a projection by its name, or nil.
func (n *Network) Projection(name string) *sim.Projection {
	i := slices.IndexFunc(n.Projections, func(p *sim.Projection) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	return n.Projections[i]
}

// Weights returns a copy of a projection's weights: for each source, those of
// its synapses in order. If every pair is joined, that is [pre][post].
func (n *Network) Weights(projection string) [][]float32 {
	p := n.Projection(projection)
	rest := p.Export()
	rows := make([][]float32, p.Source.Size)
	var synapses []sim.Synapse
	for pre := range rows {
		synapses = p.Synapses.Row(synapses[:0], pre)
		rows[pre] = slices.Clip(rest[:len(synapses)])
		rest = rest[len(synapses):]
	}
	return rows
}

// learningRoles are those of the components whose learned state goes with the weights.
var learningRoles = []string{populationRole, projectionRole, modulatorRole, plasticityRole}

// Learned returns what the network's models have learned besides the weights,
// such as a neuron's own threshold, by the names of those variables.
// [sim.Engine.SetLearned] is its inverse.
func (n *Network) Learned() map[string]*array.Array {
	return n.Engine.Learned(learningRoles...)
}

// CopyWeights takes the weights, and all else that was learned, from a network
// with the same populations and projections.
func (n *Network) CopyWeights(from *Network) {
	for i, p := range n.Projections {
		source := from.Projections[i]
		if !source.Saved {
			continue
		}
		weights := p.Synapses.Weights()
		copy(weights, source.Synapses.Weights())
		if source.Current != nil {
			for place := range weights {
				weights[place] = float32(source.Current(place))
			}
		}
		p.Saved = true
		p.Version++
	}
	if err := n.SetLearned(from.Learned()); err != nil {
		panic("networks: CopyWeights between networks that differ: " + err.Error())
	}
}

// ExpectWeights tells a network that has not started which projections will be
// given their weights. It then draws none for them.
func (n *Network) ExpectWeights(projections []string) {
	for _, p := range n.Projections {
		if slices.Contains(projections, p.Name) {
			p.Expect("weights")
		}
	}
}

// Stored names the projections whose weights an archive holds, and a fork takes over.
func (n *Network) Stored() (names []string) {
	for _, p := range n.stored() {
		names = append(names, p.Name)
	}
	return names
}

// stored lists the projections whose weights are saved with a run.
func (n *Network) stored() []*sim.Projection {
	return slices.DeleteFunc(slices.Clone(n.Projections), func(p *sim.Projection) bool { return !p.Saved })
}

// WeightsHash returns the SHA-256 of the weights that WriteWeights writes, as
// little-endian float32 in that order.
func (n *Network) WeightsHash() string {
	hash := sha256.New()
	for _, p := range n.stored() {
		hash.Write(array.BytesOf(p.Export()))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

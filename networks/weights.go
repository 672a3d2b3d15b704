package networks

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/etasim/etasim/sim"
)

// Projection returns a projection by its name, or nil.
func (n *Network) Projection(name string) *sim.Projection {
	if i := slices.IndexFunc(n.Projections, func(p *sim.Projection) bool { return p.Name == name }); i >= 0 {
		return n.Projections[i]
	}
	return nil
}

// Weights returns a copy of a projection's weights: for each source, those of
// its synapses in order. For a dense projection that is [pre][post].
func (n *Network) Weights(projection string) [][]float32 {
	p := n.Projection(projection)
	rows := make([][]float32, p.Source.Size)
	for pre := range rows {
		if p.Sparse == nil {
			rows[pre] = make([]float32, p.Target.Size)
			p.Weights.CopyRow(rows[pre], pre)
		} else {
			p.Each(pre, func(_ int, weight float64) { rows[pre] = append(rows[pre], float32(weight)) })
		}
	}
	return rows
}

// CopyWeights takes the weights of a network with the same projections.
func (n *Network) CopyWeights(from *Network) {
	for i, p := range n.Projections {
		copy(p.Weights.Data, from.Projections[i].Weights.Data)
		if p.Version++; p.Plastic && p.Sparse != nil {
			copy(p.Sparse.Weights, slices.Concat(from.Weights(p.Name)...))
		}
	}
}

// stored lists the projections that a file of weights can hold. Those that are
// sparse and fixed follow from the description, and may be huge.
func (n *Network) stored() []*sim.Projection {
	return slices.DeleteFunc(slices.Clone(n.Projections), func(p *sim.Projection) bool { return p.Sparse != nil && !p.Plastic })
}

// WeightsHash returns the SHA-256 of the weights that WriteWeights writes, as
// little-endian float32 in that order.
func (n *Network) WeightsHash() string {
	hash := sha256.New()
	for _, p := range n.stored() {
		for _, row := range n.Weights(p.Name) {
			_ = binary.Write(hash, binary.LittleEndian, row) // a hash takes anything
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

package analysis

import "github.com/etasim/etasim/networks/experiment"

// Bytes estimates the memory that analysing one part of an experiment takes.
func Bytes(x *experiment.Experiment, part *experiment.Part) int64 {
	if !x.Description.Analysis.Enabled || x.Description.Data == nil {
		return 0
	}
	const (
		// Two sums of products in float32, and a covariance in float64.
		perPair = 2*4 + 8
		// The activity of a batch at each sample, and the decoders' inputs and weights.
		perNeuron = 40 << 10
	)
	total := part.Bytes // for the untrained twin
	for _, layer := range x.Network.Readout {
		size := int64(layer.Size)
		total += perPair*size*size + perNeuron*size
	}
	return total
}

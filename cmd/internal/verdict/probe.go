package verdict

import (
	"slices"

	"github.com/etasim/etasim/networks/experiment"
)

// The groups of stimuli, and the name for the mean over layers.
const (
	All      = "all"
	Novel    = "novel"
	Familiar = "familiar"
)

// Probe is a row of probes.parquet: one layer's response to one group of
// held-out stimuli, at one point of one arm. The baseline, just before the
// fork, has no arm.
type Probe struct {
	Seed  int64  `parquet:"seed"`
	Arm   string `parquet:"arm,dict"`
	Dose  string `parquet:"dose,dict"`
	Stage string `parquet:"stage,dict"`
	// Trials counts the stimuli since the fork.
	Trials int64  `parquet:"trials"`
	Group  string `parquet:"group,dict"`
	Layer  string `parquet:"layer,dict"`
	// Expected and Unexpected are the mean surprise at the true label, and at a wrong one.
	Expected    float64 `parquet:"expected"`
	Unexpected  float64 `parquet:"unexpected"`
	Suppression float64 `parquet:"suppression"`
	// Accuracy is that of the whole network, whatever the layer.
	Accuracy float64 `parquet:"accuracy"`
	Weights  string  `parquet:"weights_sha256,dict"`
}

// Measure returns a score's rows, each with the identifying fields of at.
func Measure(at Probe, score *experiment.Score, layers []string, novel []int) (rows []Probe) {
	groups := []string{All}
	if len(novel) > 0 {
		groups = append(groups, Novel, Familiar)
	}
	for _, at.Group = range groups {
		expected, unexpected, n, correct := make([]float64, len(layers)+1), make([]float64, len(layers)+1), 0.0, 0.0
		for i, truth := range score.Truth {
			if at.Group != All && (at.Group == Novel) != slices.Contains(novel, truth) {
				continue
			}
			if n++; score.Chosen[i] == truth {
				correct++
			}
			for layer := range layers {
				e, u := float64(score.Expected.At(i, layer)), float64(score.Unexpected.At(i, layer))
				expected[layer], expected[len(layers)] = expected[layer]+e, expected[len(layers)]+e/float64(len(layers))
				unexpected[layer], unexpected[len(layers)] = unexpected[layer]+u, unexpected[len(layers)]+u/float64(len(layers))
			}
		}
		for i, layer := range append(slices.Clip(layers), All) {
			at.Layer, at.Expected, at.Unexpected, at.Accuracy = layer, expected[i]/n, unexpected[i]/n, correct/n
			at.Suppression = (at.Unexpected - at.Expected) / (at.Unexpected + at.Expected)
			rows = append(rows, at)
		}
	}
	return rows
}

package verdict

import "slices"

// The groups of stimuli. All also names the mean over layers.
const (
	All      = "all"
	Novel    = "novel"
	Familiar = "familiar"
)

// Probe is a row of probes.parquet: one layer's response to one group of
// held-out stimuli, at one point of one arm. The baseline, just before the
// fork, has no arm. In the layer [All], each measure is the mean of the layers'.
type Probe struct {
	Seed  int64  `parquet:"seed"`
	Arm   string `parquet:"arm,dict"`
	Dose  string `parquet:"dose,dict"`
	Stage string `parquet:"stage,dict"`
	// Trials counts the stimuli since the fork.
	Trials int64  `parquet:"trials"`
	Group  string `parquet:"group,dict"`
	Layer  string `parquet:"layer,dict"`
	// Expected and Unexpected are the mean surprise in the readout window, at
	// the true label and at a wrong one.
	Expected    float64 `parquet:"expected"`
	Unexpected  float64 `parquet:"unexpected"`
	Suppression float64 `parquet:"suppression"`
	// These three are norms of activity, as the paper plots them: just after the
	// label has reached the layer, and at the end of the stimulus.
	EarlyUnexpected float64 `parquet:"early_unexpected_rms"`
	LateUnexpected  float64 `parquet:"late_unexpected_rms"`
	LateExpected    float64 `parquet:"late_expected_rms"`
	// Accuracy is that of the whole network, whatever the layer.
	Accuracy float64 `parquet:"accuracy"`
	Weights  string  `parquet:"weights_sha256,dict"`
}

// Suppression returns the index of two responses: 1 if only the unexpected
// stimulus evokes any, and 0 if they are equal, as in a silent layer.
func Suppression(expected, unexpected float64) float64 {
	if expected == unexpected {
		return 0
	}
	return (unexpected - expected) / (unexpected + expected)
}

// Endpoints returns the probes on which arms are compared, as means over
// layers: the baselines, and the last probe of the stage for each seed and
// condition. Probes must be in order of time.
func Endpoints(probes []Probe, stage string) []Probe {
	return slices.DeleteFunc(endpointsByLayer(probes, stage), func(p Probe) bool { return p.Layer != All })
}

func endpointsByLayer(probes []Probe, stage string) (endpoints []Probe) {
	group := All
	if slices.ContainsFunc(probes, func(p Probe) bool { return p.Group == Novel }) {
		group = Novel
	}
	type place struct {
		condition
		seed  int64
		layer string
	}
	index := map[place]int{}
	for _, p := range probes {
		isBaseline := p.Arm == ""
		if p.Group != group || !isBaseline && p.Stage != stage {
			continue
		}
		at := place{condition{p.Arm, p.Dose}, p.Seed, p.Layer}
		if i, seen := index[at]; seen {
			endpoints[i] = p
			continue
		}
		index[at] = len(endpoints)
		endpoints = append(endpoints, p)
	}
	return endpoints
}

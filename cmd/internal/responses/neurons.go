package responses

import (
	"slices"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/sim/tensor"
)

// NeuronContrast is a row of the table "neuron_contrasts": whether one neuron
// tells the two conditions of a contrast apart.
type NeuronContrast struct {
	verdict.Place
	Contrast string  `parquet:"contrast,dict"`
	Layer    string  `parquet:"layer,dict"`
	Neuron   int32   `parquet:"neuron"`
	First    float32 `parquet:"first"`
	Second   float32 `parquet:"second"`
	// P is that of a permutation test, and Q the least false discovery rate at
	// which the neuron is found in its layer.
	P float32 `parquet:"p"`
	Q float32 `parquet:"q"`
	// Found is "higher" or "lower", in the first condition, or empty.
	Found string `parquet:"found,dict"`
}

// ErrorNeuron is a row of the table "error_neurons": whether one neuron signals
// one kind of prediction error.
type ErrorNeuron struct {
	verdict.Place
	Error  string `parquet:"error,dict"`
	Layer  string `parquet:"layer,dict"`
	Neuron int32  `parquet:"neuron"`
	// P is the largest among the contrasts in which it must be higher.
	P     float32 `parquet:"p"`
	Q     float32 `parquet:"q"`
	Found bool    `parquet:"found"`
}

// signature lists the contrasts in all of which a neuron must be higher to
// signal a kind of error. One alone would not do, since the stimulus and the
// expectation each drive neurons by themselves.
type signature struct {
	kind      string
	contrasts []string
}

// A positive error is a stimulus that was not predicted, and a negative one a
// prediction without its stimulus (Keller and Mrsic-Flogel 2018). The first
// signature of a kind that a playback has the contrasts for is used.
var signatures = []signature{
	{"positive", []string{"oddball", "deviance"}},
	{"positive", []string{"mismatch"}},
	{"negative", []string{"omission", "absence"}},
}

// layerTests are those of one layer, by their contrast.
type layerTests map[string]*shuffler

func (tests layerTests) errorNeurons(like ErrorNeuron, rate float64) (rows []ErrorNeuron) {
	for _, s := range signatures {
		var all []*shuffler
		for _, contrast := range s.contrasts {
			all = append(all, tests[contrast])
		}
		if slices.Contains(all, nil) || like.Error == s.kind {
			continue
		}
		like.Error = s.kind
		p := settle(all, rate, true)
		for neuron, q := range adjust(p) {
			like.Neuron = int32(neuron)
			like.P = float32(p[neuron])
			like.Q = float32(q)
			like.Found = q <= rate
			rows = append(rows, like)
		}
	}
	return rows
}

// testNeurons returns a row for each neuron of a layer.
func (c comparison) testNeurons(like NeuronContrast, activity *tensor.Matrix, test *shuffler, rate float64) (rows []NeuronContrast) {
	first := neuronMeans(activity, c.first)
	second := neuronMeans(activity, c.second)
	p := settle([]*shuffler{test}, rate, false)
	for neuron, q := range adjust(p) {
		row := like
		row.Neuron = int32(neuron)
		row.First = float32(first[neuron])
		row.Second = float32(second[neuron])
		row.P = float32(p[neuron])
		row.Q = float32(q)
		switch {
		case q > rate:
		case first[neuron] > second[neuron]:
			row.Found = string(verdict.Higher)
		default:
			row.Found = string(verdict.Lower)
		}
		rows = append(rows, row)
	}
	return rows
}

func countNeurons(row *verdict.Contrast, neurons []NeuronContrast) {
	for _, n := range neurons {
		row.Neurons++
		switch verdict.Direction(n.Found) {
		case verdict.Higher:
			row.Higher++
		case verdict.Lower:
			row.Lower++
		}
	}
}

// neuronMeans returns each neuron's mean over classes of its mean over their trials.
func neuronMeans(activity *tensor.Matrix, classes [][]int) []float64 {
	means := make([]float64, activity.Cols)
	for _, trials := range classes {
		weight := 1 / float64(len(trials)*len(classes))
		for _, trial := range trials {
			for neuron, value := range activity.Row(trial) {
				means[neuron] += weight * float64(value)
			}
		}
	}
	return means
}

package responses

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// draws is how many partial recordings are made of a network, to see how they vary.
const draws = 200

// Recordings lists each number of neurons of a table with each number of trials.
func Recordings(table experiment.Power) (recordings []verdict.Recording) {
	for _, neurons := range table.Neurons {
		for _, trials := range table.Trials {
			recordings = append(recordings, verdict.Recording{Neurons: int64(neurons), Trials: int64(trials)})
		}
	}
	return recordings
}

// Draw is one recording of a layer: some of its neurons, in some of the trials.
// The zero value records everything.
type Draw struct {
	neurons []int
	trials  int
	// key draws the trials. It is the same in all layers, which are recorded together.
	key sim.Key
}

// Mean averages over the recorded trials of a condition, with each class alike.
// A trial counts with a function of the mean square of the recorded neurons.
func (d Draw) Mean(condition string, activity *tensor.Matrix, classes [][]int, of func(meanSquare float64) float64) (mean float64) {
	if d.trials == 0 {
		values := rmsByTrial(activity)
		for trial, rms := range values {
			values[trial] = of(rms * rms)
		}
		mean, _ = meanOf(values, classes)
		return mean
	}
	key := d.key.With(condition)
	firstClass := key.With("class").Below(len(classes))
	for i := range d.trials {
		trials := classes[(firstClass+i)%len(classes)]
		row := activity.Row(trials[key.At(int64(i)).Below(len(trials))])
		sum := 0.0
		for _, neuron := range d.neurons {
			sum += float64(row[neuron] * row[neuron])
		}
		mean += of(sum/float64(len(d.neurons))) / float64(d.trials)
	}
	return mean
}

// Layer is one that can be recorded, with a measure of any draw from it.
type Layer struct {
	Name    string
	Size    int
	Measure func(Draw) float64
}

// Spread returns how partial recordings move a measure, in each layer and in
// their mean. Neurons are drawn without replacement, and trials with it. Each
// draw has the same neurons in every arm of a seed, and other trials.
func Spread(at verdict.Place, measure string, layers []Layer, recordings []verdict.Recording) (rows []verdict.Spread) {
	key := sim.Seed(at.Seed).With("recordings")
	for _, recording := range recordings {
		add := func(layer string, errors []float64) {
			row := verdict.Spread{Place: at, Measure: measure, Layer: layer, Neurons: recording.Neurons, Recorded: recording.Trials}
			row.Bias, row.Variance = stat.MeanVariance(errors, nil)
			row.Errors = errors
			rows = append(rows, row)
		}
		ofAll := make([]float64, draws)
		for _, layer := range layers {
			whole := layer.Measure(Draw{})
			random := key.With(layer.Name).Rand()
			errors := make([]float64, draws)
			for i := range errors {
				neurons := random.Perm(layer.Size)[:min(layer.Size, int(recording.Neurons))]
				errors[i] = layer.Measure(Draw{neurons, int(recording.Trials), key.With(at.Arm).At(int64(i))}) - whole
				ofAll[i] += errors[i] / float64(len(layers))
			}
			add(layer.Name, errors)
		}
		add(verdict.All, ofAll)
	}
	return rows
}

// SpreadOfContrasts returns how partial recordings move the indices of a playback.
func SpreadOfContrasts(p *experiment.Playback, at verdict.Place, recordings []verdict.Recording) (rows []verdict.Spread) {
	for _, c := range comparisons(p) {
		var layers []Layer
		for _, layer := range c.responding(p.Layers) {
			layers = append(layers, Layer{layer.Name, layer.Activity.Cols, func(d Draw) float64 {
				first := d.Mean(c.First, layer.Activity, c.first, math.Sqrt)
				second := d.Mean(c.Second, layer.Activity, c.second, math.Sqrt)
				return verdict.Suppression(second, first)
			}})
		}
		if len(layers) > 0 {
			rows = append(rows, Spread(at, c.Name, layers, recordings)...)
		}
	}
	return rows
}

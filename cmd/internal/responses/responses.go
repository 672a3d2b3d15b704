// Package responses measures one network's responses to sequences: by condition,
// by layer and by neuron. Package verdict then judges them across seeds.
package responses

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Tables hold the measures of one or more playbacks.
type Tables struct {
	Courses         []Course           `json:"courses"`
	Contrasts       []verdict.Contrast `json:"contrasts"`
	Neurons         []Neuron           `json:"neurons"`
	NeuronContrasts []NeuronContrast   `json:"neuron_contrasts"`
	ErrorNeurons    []ErrorNeuron      `json:"error_neurons"`
}

// Add appends the rows of other tables.
func (t *Tables) Add(other Tables) {
	t.Courses = append(t.Courses, other.Courses...)
	t.Contrasts = append(t.Contrasts, other.Contrasts...)
	t.Neurons = append(t.Neurons, other.Neurons...)
	t.NeuronContrasts = append(t.NeuronContrasts, other.NeuronContrasts...)
	t.ErrorNeurons = append(t.ErrorNeurons, other.ErrorNeurons...)
}

// Course is a row of the table "responses": a layer's activity at one time of
// the trials of one condition.
type Course struct {
	verdict.Place
	Condition string  `parquet:"condition,dict"`
	Layer     string  `parquet:"layer,dict"`
	Time      float64 `parquet:"time_ms"`
	RMS       float64 `parquet:"rms"`
}

// Neuron is a row of the table "neurons": one neuron's response in one condition.
type Neuron struct {
	verdict.Place
	Condition string  `parquet:"condition,dict"`
	Layer     string  `parquet:"layer,dict"`
	Neuron    int32   `parquet:"neuron"`
	Count     int32   `parquet:"count"` // of trials
	Mean      float32 `parquet:"mean"`
	Deviation float32 `parquet:"deviation"`
}

// Measure returns the tables of one playback.
func Measure(p *experiment.Playback, at verdict.Place, falseDiscoveryRate float64) (t Tables) {
	for _, condition := range p.Conditions {
		trials := pooled(trialsByClass(p, condition))
		for _, layer := range p.Layers {
			for sample, rms := range layer.Courses[condition] {
				t.Courses = append(t.Courses, Course{at, condition, layer.Name, p.Times[sample], rms})
			}
			t.Neurons = append(t.Neurons, describeNeurons(Neuron{Place: at, Condition: condition, Layer: layer.Name}, layer.Activity, trials)...)
		}
	}
	compared := comparisons(p)
	var contrasts [][]verdict.Contrast
	for _, c := range compared {
		contrasts = append(contrasts, c.measureLayers(p.Layers, at))
	}
	key := sim.Seed(at.Seed).With("permutations")
	for _, layer := range p.Layers {
		tests := layerTests{}
		for i, c := range compared {
			tests[c.Name] = newShuffler(layer.Activity, c, key.With(c.Name).With(layer.Name))
			like := NeuronContrast{Place: at, Contrast: c.Name, Layer: layer.Name}
			neurons := c.testNeurons(like, layer.Activity, tests[c.Name], falseDiscoveryRate)
			if own := slices.IndexFunc(contrasts[i], func(row verdict.Contrast) bool { return row.Layer == layer.Name }); own >= 0 {
				countNeurons(&contrasts[i][own], neurons)
				countNeurons(&contrasts[i][len(contrasts[i])-1], neurons)
			}
			t.NeuronContrasts = append(t.NeuronContrasts, neurons...)
		}
		t.ErrorNeurons = append(t.ErrorNeurons, tests.errorNeurons(ErrorNeuron{Place: at, Layer: layer.Name}, falseDiscoveryRate)...)
	}
	t.Contrasts = slices.Concat(contrasts...)
	return t
}

func describeNeurons(like Neuron, activity *tensor.Matrix, trials []int) (rows []Neuron) {
	values := make([]float64, len(trials))
	like.Count = int32(len(trials))
	for neuron := range activity.Cols {
		for i, trial := range trials {
			values[i] = float64(activity.At(trial, neuron))
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		like.Neuron = int32(neuron)
		like.Mean = float32(mean)
		like.Deviation = float32(deviation)
		rows = append(rows, like)
	}
	return rows
}

func trialsByClass(p *experiment.Playback, condition string) map[int][]int {
	trials := map[int][]int{}
	for i, trial := range p.Trials {
		if trial.Condition == condition {
			trials[trial.Class] = append(trials[trial.Class], i)
		}
	}
	return trials
}

func pooled(byClass map[int][]int) []int {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(byClass))...)))
}

// comparison is a contrast with its trials. They are split by the class of their
// stimulus, each class counts alike, and one that a condition lacks is left out.
// So a difference is never that between two stimuli, unless no class is in both.
type comparison struct {
	experiment.Contrast
	first, second [][]int // for each class
	matched       bool
}

// comparisons returns those of the contrasts whose conditions both have trials.
func comparisons(p *experiment.Playback) (found []comparison) {
	for _, contrast := range p.Contrasts {
		c := comparison{Contrast: contrast}
		first := trialsByClass(p, c.First)
		second := trialsByClass(p, c.Second)
		if len(first) == 0 || len(second) == 0 {
			continue
		}
		for _, class := range slices.Sorted(maps.Keys(first)) {
			if second[class] != nil {
				c.first = append(c.first, first[class])
				c.second = append(c.second, second[class])
				c.matched = true
			}
		}
		if !c.matched {
			c.first = [][]int{pooled(first)}
			c.second = [][]int{pooled(second)}
			// A blank is meant to be set against stimuli.
			c.matched = first[data.Blank] != nil || second[data.Blank] != nil
		}
		found = append(found, c)
	}
	return found
}

// meanOf returns the mean over classes of the trials' mean, and its variance.
func meanOf(values []float64, classes [][]int) (mean, variance float64) {
	n := float64(len(classes))
	for _, trials := range classes {
		var own []float64
		for _, trial := range trials {
			own = append(own, values[trial])
		}
		m, v := stat.MeanVariance(own, nil)
		mean += m / n
		variance += v / float64(len(own)) / (n * n)
	}
	return mean, variance
}

// rmsByTrial returns a layer's response in each trial.
func rmsByTrial(activity *tensor.Matrix) []float64 {
	rms := make([]float64, activity.Rows)
	for trial := range rms {
		row := activity.Row(trial)
		rms[trial] = math.Sqrt(float64(tensor.Dot(row, row)) / float64(len(row)))
	}
	return rms
}

// responding leaves out the layers that are silent in both conditions, and so have no index.
func (c comparison) responding(layers []experiment.LayerResponses) []experiment.LayerResponses {
	trials := slices.Concat(slices.Concat(c.first, c.second)...)
	return slices.DeleteFunc(slices.Clone(layers), func(layer experiment.LayerResponses) bool {
		rms := rmsByTrial(layer.Activity)
		return !slices.ContainsFunc(trials, func(trial int) bool { return rms[trial] > 0 })
	})
}

// measureLayers returns a row for each layer that responds, and then their mean.
func (c comparison) measureLayers(layers []experiment.LayerResponses, at verdict.Place) (rows []verdict.Contrast) {
	layers = c.responding(layers)
	if len(layers) == 0 {
		return nil
	}
	like := verdict.Contrast{Place: at, Contrast: c.Name, FirstCondition: c.First, SecondCondition: c.Second, Matched: c.matched}
	like.Fewest = int64(min(len(slices.Concat(c.first...)), len(slices.Concat(c.second...))))
	all := like
	all.Layer = verdict.All
	// By the delta method, an index varies as the mean of these values does.
	allOfFirst := make([]float64, layers[0].Activity.Rows)
	allOfSecond := make([]float64, layers[0].Activity.Rows)
	share := 1 / float64(len(layers))
	for _, layer := range layers {
		rms := rmsByTrial(layer.Activity)
		row := like
		row.Layer = layer.Name
		row.First, _ = meanOf(rms, c.first)
		row.Second, _ = meanOf(rms, c.second)
		row.Index = verdict.Suppression(row.Second, row.First)

		sum := row.First + row.Second
		square := max(sum*sum, math.SmallestNonzeroFloat32)
		ofFirst := floats.ScaleTo(make([]float64, len(rms)), 2*row.Second/square, rms)
		ofSecond := floats.ScaleTo(make([]float64, len(rms)), 2*row.First/square, rms)
		row.Low, row.High = c.interval(row.Index, ofFirst, ofSecond)
		rows = append(rows, row)

		all.First += share * row.First
		all.Second += share * row.Second
		all.Index += share * row.Index
		floats.AddScaled(allOfFirst, share, ofFirst)
		floats.AddScaled(allOfSecond, share, ofSecond)
	}
	all.Low, all.High = c.interval(all.Index, allOfFirst, allOfSecond)
	return append(rows, all)
}

// interval returns the 95% interval of an index over trials. It is NaN if a class has just one.
func (c comparison) interval(index float64, ofFirst, ofSecond []float64) (low, high float64) {
	const z = 1.959964
	_, first := meanOf(ofFirst, c.first)
	_, second := meanOf(ofSecond, c.second)
	half := z * math.Sqrt(first+second)
	i := verdict.Interval{Mean: index, Low: index - half, High: index + half}.Within(verdict.Indices)
	return i.Low, i.High
}

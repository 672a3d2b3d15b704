package responses

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// cell is so many trials of one condition and class.
type cell struct {
	condition     string
	class, trials int
}

// playback returns one layer whose responses come from a function.
func playback(cells []cell, contrasts []experiment.Contrast, neurons int, response func(c cell, neuron int) float64) *experiment.Playback {
	activity := &tensor.Matrix{Cols: neurons}
	p := &experiment.Playback{Contrasts: contrasts, Layers: []experiment.LayerResponses{{Name: "layer", Activity: activity}}}
	for _, c := range cells {
		for range c.trials {
			p.Trials = append(p.Trials, experiment.MeasuredTrial{Condition: c.condition, Class: c.class})
			for neuron := range neurons {
				activity.Data = append(activity.Data, float32(response(c, neuron)))
			}
			activity.Rows++
		}
	}
	return p
}

func contrast(name, first, second string) experiment.Contrast {
	return experiment.Contrast{Name: name, First: first, Second: second}
}

// Ten neurons of each kind are planted among 100. Ten more follow the stimulus and
// ten the expectation, which makes them higher in one contrast of each signature.
// The rest prefer a class, and half of those are silent in most trials.
func TestPlantedErrorNeuronsAreFoundAtTheStatedRate(t *testing.T) {
	const neurons, studies, rate = 100, 30, 0.1
	cells := []cell{
		{"standard", 0, 60}, {"standard", 1, 20}, {"deviant", 0, 5}, {"deviant", 1, 15}, {"control", 0, 12}, {"control", 1, 8}, {"control", 2, 20},
		{"present", 0, 60}, {"omission", data.Blank, 15}, {"blank", data.Blank, 15},
	}
	contrasts := []experiment.Contrast{
		contrast("oddball", "deviant", "standard"), contrast("deviance", "deviant", "control"),
		contrast("omission", "omission", "blank"), contrast("absence", "omission", "present"),
	}
	random := rand.New(rand.NewPCG(1, 2))
	response := func(c cell, neuron int) float64 {
		raised := []bool{
			c.condition == "deviant",
			c.condition == "omission",
			c.condition == "deviant" || c.condition == "control",
			c.condition != "control" && c.condition != "blank",
		}
		switch group := neuron / 10; {
		case group < len(raised) && raised[group]:
			return 2 + random.NormFloat64()
		case group < len(raised):
			return random.NormFloat64()
		case group%2 == 0 && random.Float64() > 0.05:
			return 0
		}
		return random.ExpFloat64() * float64(1+3*max(c.class, 0))
	}
	planted := map[string]int32{"positive": 0, "negative": 1}
	var falseShare, foundShare, falseInContrast float64
	for study := range int64(studies) {
		tables := Measure(playback(cells, contrasts, neurons, response), verdict.Place{Seed: study}, rate)
		for kind, group := range planted {
			var right, wrong float64
			for _, n := range tables.ErrorNeurons {
				if n.Error == kind && n.Found && n.Neuron/10 == group {
					right++
				} else if n.Error == kind && n.Found {
					wrong++
				}
			}
			falseShare += wrong / max(right+wrong, 1) / (2 * studies)
			foundShare += right / 10 / (2 * studies)
		}
		var found, wrong float64
		for _, n := range tables.NeuronContrasts {
			if n.Contrast == "oddball" && n.Found != "" {
				found++
				if group := n.Neuron / 10; group != 0 && group != 2 {
					wrong++
				}
			}
		}
		falseInContrast += wrong / max(found, 1) / studies
	}
	t.Logf("%.3f of the error neurons are found; false discoveries are %.3f of them, and %.3f in one contrast", foundShare, falseShare, falseInContrast)
	// In one contrast, 80 of 100 are null, so Benjamini and Hochberg give at most 0.08.
	if foundShare < 0.95 || falseShare > rate || falseInContrast > rate || falseInContrast < 0.03 {
		t.Error("want nearly all found, and false discoveries just below the rate")
	}
}

func TestALoneNeuronIsFoundInAWideLayer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	p := playback([]cell{{"a", 0, 15}, {"b", 0, 15}}, []experiment.Contrast{contrast("c", "a", "b")}, 300, func(c cell, neuron int) float64 {
		if neuron == 7 && c.condition == "b" {
			return 5 + random.Float64()
		}
		return float64(neuron % 2) // the others never vary
	})
	for _, n := range Measure(p, verdict.Place{}, 0.05).NeuronContrasts {
		if n.Neuron == 7 && n.Found != "lower" || n.Neuron != 7 && n.P != 1 {
			t.Errorf("got %+v", n)
		}
	}
}

func TestAContrastComparesLikeStimuli(t *testing.T) {
	loudness := func(c cell, _ int) float64 {
		return map[string]float64{"a": 3, "b": 1}[c.condition] * float64(1+c.class)
	}
	for _, c := range []struct {
		cells   []cell
		index   float64
		matched bool
	}{
		{[]cell{{"a", 0, 9}, {"a", 1, 2}, {"b", 0, 2}, {"b", 1, 9}, {"b", 2, 9}}, 0.5, true},
		{[]cell{{"a", 0, 5}, {"b", 2, 5}}, 0, false},
	} {
		got := Measure(playback(c.cells, []experiment.Contrast{contrast("c", "a", "b")}, 4, loudness), verdict.Place{}, 0.05).Contrasts[0]
		if math.Abs(got.Index-c.index) > 1e-6 || got.Matched != c.matched {
			t.Errorf("got %+v, want the index %g", got, c.index)
		}
	}
}

// What one large recording says of small ones must hold for small ones drawn afresh.
func TestIntervalsAndPartialRecordingsMatchSimulation(t *testing.T) {
	const studies, neurons, trials = 400, 10, 20
	random := rand.New(rand.NewPCG(5, 6))
	record := func(neurons, trials int) *experiment.Playback {
		gains := make([]float64, neurons)
		for i := range gains {
			gains[i] = 1 + 2*random.Float64()
		}
		return playback([]cell{{"a", 0, trials}, {"b", 0, trials}}, []experiment.Contrast{contrast("c", "a", "b")}, neurons, func(c cell, neuron int) float64 {
			if c.condition == "a" {
				return gains[neuron] * random.ExpFloat64()
			}
			return random.ExpFloat64()
		})
	}
	index := func(p *experiment.Playback) verdict.Contrast {
		return comparisons(p)[0].measureLayers(p.Layers, verdict.Place{})[0]
	}
	large := record(400, 400)
	spread := SpreadOfContrasts(large, verdict.Place{}, []verdict.Recording{{Neurons: neurons, Trials: trials}})[0]
	predicted := index(large).Index + spread.Bias
	var mean, variance float64
	for range studies {
		got := index(record(neurons, trials)).Index
		mean += got / studies
		variance += (got - predicted) * (got - predicted) / studies
	}
	if math.Abs(mean-predicted) > 0.02 || math.Abs(math.Log(variance/spread.Variance)) > 0.3 {
		t.Errorf("predicted %.3f with the variance %.5f, and got %.3f with %.5f", predicted, spread.Variance, mean, variance)
	}

	covered := 0.0
	for range studies {
		same := index(playback([]cell{{"a", 0, 40}, {"b", 0, 40}}, []experiment.Contrast{contrast("c", "a", "b")}, 3,
			func(cell, int) float64 { return random.ExpFloat64() }))
		if same.Low < 0 && 0 < same.High {
			covered += 1.0 / studies
		}
	}
	if covered < 0.91 || covered > 0.98 {
		t.Errorf("%.3f of the 95%% intervals hold the true index", covered)
	}
}

// Layer 2 is silenced in the arm, and layer 1 responds as in the reference.
func TestASilentLayerHasNoIndexAndChangesNoMean(t *testing.T) {
	layer := func(name string, first float64) experiment.LayerResponses {
		l := playback([]cell{{"a", 0, 3}, {"b", 0, 3}}, nil, 2, func(c cell, _ int) float64 {
			return map[string]float64{"a": first, "b": min(first, 1)}[c.condition]
		}).Layers[0]
		l.Name = name
		return l
	}
	var rows []verdict.Contrast
	for seed := range int64(3) {
		for arm, second := range map[string]float64{"intact": 9, "off": 0} {
			p := playback([]cell{{"a", 0, 3}, {"b", 0, 3}}, []experiment.Contrast{contrast("c", "a", "b")}, 2, func(cell, int) float64 { return 0 })
			if silent := Measure(p, verdict.Place{}, 0.05).Contrasts; len(silent) > 0 {
				t.Fatalf("a silent network has %+v", silent)
			}
			p.Layers = []experiment.LayerResponses{layer("layer1", 3), layer("layer2", second)}
			rows = append(rows, Measure(p, verdict.Place{Seed: seed, Arm: arm, Endpoint: true}, 0.05).Contrasts...)
		}
	}
	for _, f := range verdict.JudgeContrasts(rows, "intact") {
		if f.Arm == "off" && (f.Layer == "layer2" || math.Abs(f.Index.Mean-0.5) > 1e-6 || f.Difference.Mean != 0) {
			t.Errorf("got %+v", f)
		}
	}
}

// Neurons differ here, and trials do not, so recording the same ones in a sham arm costs nothing.
func TestAnAnimalInEveryArmKeepsItsNeurons(t *testing.T) {
	p := playback([]cell{{"a", 0, 5}, {"b", 0, 5}}, []experiment.Contrast{contrast("c", "a", "b")}, 40, func(c cell, neuron int) float64 {
		return map[string]float64{"a": float64(neuron), "b": 10}[c.condition]
	})
	pilot := verdict.Pilot{Reference: "intact", Target: 0.8, Recordings: []verdict.Recording{{Neurons: 2, Trials: 5}}}
	for seed := range int64(3) {
		for _, arm := range []string{"intact", "sham"} {
			at := verdict.Place{Seed: seed, Arm: arm, Endpoint: true}
			pilot.Contrasts = append(pilot.Contrasts, Measure(p, at, 0.05).Contrasts...)
			pilot.Spreads = append(pilot.Spreads, SpreadOfContrasts(p, at, pilot.Recordings)...)
		}
	}
	needs := pilot.Needs()
	last := needs[len(needs)-1]
	if last.Question != verdict.ChangeOf || last.Neurons != 2 || *last.Seeds != 2 || *last.Animals < 50 {
		t.Errorf("got %+v, with %d seeds and %d animals", last, *last.Seeds, *last.Animals)
	}
}

package lesions_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/etasim/etasim/conformance"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// iff returns the settings of a small network with two layers, and some more.
func iff(t *testing.T, more ...string) []string {
	return slices.Concat(testkit.Blobs(t, 40, 6, 3), []string{"network.layers=[20, 18]", "train.batch=10", "train.epochs=1", "network.scale.forward=2"}, more)
}

// surprises runs an experiment to its end, and returns those of its test.
func surprises(t *testing.T, x *experiment.Experiment) []float32 {
	t.Helper()
	test, err := x.Run(t.Context())
	testkit.Must(t, err)
	return test.Surprise.Values()
}

func TestALesionEqualsZeroedWeightsInTrainingAndInTheTest(t *testing.T) {
	for _, neuron := range []string{"rate", "lif"} {
		common := iff(t, "network.neuron="+neuron, "plasticity.iff.decay=0.01")
		cut := testkit.Start(t, 2, "mnist", append(slices.Clip(common), `disruption.cut={kind="lesion", projections="backward"}`)...)
		zeroed := testkit.Start(t, 2, "mnist", append(slices.Clip(common), "network.scale.backward=0", "network.rate_factor.backward=0")...)
		intact := testkit.Start(t, 2, "mnist", common...)
		weights := cut.Network.Projection("layer1.backward").Export()
		got := surprises(t, cut)
		if !slices.Equal(got, surprises(t, zeroed)) || slices.Equal(got, surprises(t, intact)) {
			t.Errorf("%s: the lesion is not as zeroed weights are, or does nothing", neuron)
		}
		if !slices.Equal(weights, cut.Network.Projection("layer1.backward").Export()) {
			t.Errorf("%s: the lesion has not kept the weights", neuron)
		}
	}
}

func TestLiftingADisruptionRestoresTheSameBits(t *testing.T) {
	for _, neuron := range []string{"rate", "lif"} {
		common := iff(t, "network.neuron="+neuron, "trial.negatives=uniform", `train.stages=["first", "second"]`, "stage={first={plasticity=false}, second={}}")
		intact := testkit.Start(t, 1, "mnist", common...)
		want := surprises(t, intact)
		for _, table := range []string{`kind="lesion", projections="forward"`, `kind="inhibit", populations="layer1"`, `kind="stimulate", populations="layer2"`} {
			with := func(keys string) *experiment.Experiment {
				return testkit.Start(t, 1, "mnist", append(slices.Clip(common), fmt.Sprintf("disruption.d={%s, %s}", table, keys))...)
			}
			if !slices.Equal(surprises(t, with(`stages="first"`)), want) {
				t.Errorf("%s, %s: the effect outlasts its stage", neuron, table)
			}
			probed := with(`during="probe", stages="second"`)
			if slices.Equal(surprises(t, probed), want) || probed.Network.WeightsHash() != intact.Network.WeightsHash() {
				t.Errorf("%s, %s: spares the test, or reaches training", neuron, table)
			}
			trained := with(`during="training"`)
			surprises(t, trained)
			if trained.Network.WeightsHash() == intact.Network.WeightsHash() {
				t.Errorf("%s, %s: does not reach training", neuron, table)
			}
		}
	}
}

func TestAPartialLesionScalesTheGradient(t *testing.T) {
	step := func(settings ...string) float64 {
		x := testkit.Start(t, 1, "mnist", iff(t, append(settings, "network.scale.lateral=0", `plasticity.iff.optimizer={kind="sgd", rate=1}`)...)...)
		testkit.Train(t, x)
		return float64(slices.Max(x.Network.Projection("layer1.lateral").Export()))
	}
	// Two lesions multiply.
	got := step(`disruption={a={kind="lesion", projections="lateral", factor=0.5}, b={kind="lesion", projections="layer1.lateral", factor=0.25}}`) / step()
	if math.Abs(got-0.125) > 1e-6 {
		t.Errorf("the step is %g of the intact one", got)
	}
}

func TestAWindowASharedFateAndAShareOfNeurons(t *testing.T) {
	x := testkit.Start(t, 2, "mnist", append(testkit.Blobs(t, 200, 6, 2), "network.layers=[20]", "train.epochs=0", "neuron.rate.transfer=sigmoid",
		`record.x={kind="activity", population="layer1", during="test"}`,
		`disruption.opto={kind="inhibit", populations="layer1", neurons=0.25, share=0.3, window=["-4ms", "8ms"]}`)...)
	tables := testkit.Record(x)
	surprises(t, x)
	times, neurons, stimuli := map[float64]bool{}, map[float64]bool{}, map[float64]int{}
	for _, row := range tables["x"] {
		if row["activity"] == 0 {
			times[row["time_ms"]] = true
			neurons[row["neuron"]] = true
			stimuli[row["stimulus"]]++
		}
	}
	// The label comes at 8 ms, and a step takes 4.
	if fmt.Sprint(times) != "map[8:true 12:true 16:true]" || len(neurons) != 5 || len(stimuli) < 40 || len(stimuli) > 80 {
		t.Errorf("silent at %v: %d neurons, for %d of 200 stimuli", times, len(neurons), len(stimuli))
	}
	for stimulus, count := range stimuli {
		if count != 3*5*2 {
			t.Fatalf("stimulus %g has %d silent samples, so its labels differ", stimulus, count)
		}
	}
}

const timed = `dt = "0.1ms"
duration = "300ms"
neuron = { cell = { kind = "lif" }, noise = { kind = "poisson", rate = "10kHz" } }
population = { cells = { size = 3, neuron = "cell" }, noise = { size = 3, neuron = "noise" } }
projection.input = { from = "noise", to = "cells", connect = { kind = "one-to-one" }, weight = "0.5mV" }
record.spikes = { kind = "spikes", population = "cells" }
`

func TestDisruptionsOfANetworkThatRunsForATime(t *testing.T) {
	for table, want := range map[string]string{
		`kind="lesion", projections="input"`:                             "[false false false]",
		`kind="inhibit", populations="cells", neurons=[1]`:               "[true false true]",
		`kind="inhibit", populations="noise", neurons=[0, 2]`:            "[false true false]",
		`kind="inhibit", populations="cells", neurons=[2], amount="2nA"`: "[true true false]",
	} {
		_, tables := testkit.Simulate(t, timed, `disruption.d={window=["100ms", "200ms"], `+table+"}")
		var fired [3][3]bool // by third of the run, and neuron
		for _, spike := range tables["spikes"] {
			fired[int((spike["time_ms"]-0.15)/100)][int(spike["neuron"])] = true
		}
		if got := fmt.Sprint(fired); got != "[[true true true] "+want+" [true true true]]" {
			t.Errorf("%s: %s", table, got)
		}
	}
}

func TestAnInjectedCurrentEqualsTheNeuronsOwn(t *testing.T) {
	_, want := testkit.Simulate(t, timed, "projection.input.weight=0", "neuron.cell.current=400pA")
	_, got := testkit.Simulate(t, timed, "projection.input.weight=0", `disruption.d={kind="stimulate", populations="cells", amount="400pA"}`)
	if len(want["spikes"]) == 0 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("spikes at %v, want %v", got.Column("spikes", "time_ms"), want.Column("spikes", "time_ms"))
	}
}

func TestMistakesAreRefusedByName(t *testing.T) {
	for table, want := range map[string]string{
		`kind="lesion", projections="feedback"`:                         `no projection has the name or role "feedback" (have: backward, forward, label`,
		`kind="lesion", projections="label", modulator="eta"`:           "d.modulator: applies to disruptions of a modulator",
		`kind="lesion", projections="label", window=["-9ms", "0ms"]`:    "the earliest time is -8ms",
		`kind="inhibit", populations="image"`:                           "lesion the projections from it",
		`kind="inhibit", populations="layer1", neurons=3`:               "want a share from 0 to 1, or a list",
		`kind="inhibit", populations="layer1", neurons=[256]`:           "has 256 neurons",
		`kind="stimulate", populations="layer1", amount="1pA"`:          "give a plain number",
		`kind="stimulate", populations="layer1", window=["1ms", "2ms"]`: "holds no update",
		`kind="block"`: "d.modulator: is missing",
		`kind="block", modulator="eta", during="probe"`: "during",
	} {
		testkit.Refused(t, "mnist", []string{"disruption.d={" + table + "}"}, want)
	}
	testkit.Refused(t, "cuba", []string{`disruption.d={kind="inhibit", populations="exc", share=0.5}`}, "runs just one")
}

func TestTheyResumeAndShareWorkAsAnyModelMust(t *testing.T) {
	settings := iff(t, `network.neuron=["lif", "rate"]`, "train.epochs=20", "stage.only.reset=false", "modulator.eta.delay=12ms",
		"plasticity.iff.eligibility=8ms", `disruption.eta={kind="flip", probability=0.1, modulator="eta"}`,
		`disruption.cut={kind="lesion", projections=["label", "lateral"], share=0.5, window=["-4ms", "16ms"]}`,
		`disruption.off={kind="inhibit", populations=["layer1", "layer2"], neurons=[1, 5], share=0.5}`,
		`disruption.on={kind="stimulate", populations="layer1", neurons=0.5}`)
	testkit.Must(t, conformance.Experiment(func() *experiment.Description {
		d, err := experiment.Load("mnist", settings...)
		testkit.Must(t, err)
		d, err = d.With() // which writes it as TOML, and reads that
		testkit.Must(t, err)
		return d
	}))
}

package synapses_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// weightsByPair returns the weight of each pair of neurons that a projection joins.
func weightsByPair(x *experiment.Experiment, name string) map[[2]int]float64 {
	p := x.Network.Projection(name)
	weights := map[[2]int]float64{}
	for pre := range p.Source.Size {
		p.Each(pre, func(post int, weight float64) { weights[[2]int{pre, post}] = weight })
	}
	return weights
}

// A masked or sparse projection must deliver and learn as a dense one does whose
// other weights are zero. One step of SGD shows both.
func TestEveryStorageLearnsAsAMatrixWithGapsWould(t *testing.T) {
	const name = "layer1.forward"
	for _, batch := range []int{6, 200} { // the larger is summed in two halves
		common := append(testkit.Blobs(t, batch, 70, 3), "network.layers=[37]", "trial.negatives=uniform", fmt.Sprint("train.batch=", batch),
			`plasticity.iff.optimizer={kind="sgd", rate=1}`, "plasticity.iff.apply=trial", "plasticity.iff.cooldown=0")
		for _, connect := range []string{`{kind="bernoulli", probability=0.3}`, `{kind="fixed-indegree", indegree=2}`, `{kind="list", pre=[0, 69, 3], post=[36, 0, 0]}`} {
			thin := testkit.Start(t, 3, "mnist", append(slices.Clip(common), `projection."layer1.forward".connect=`+connect)...)
			dense := testkit.Start(t, 1, "mnist", common...)
			before := weightsByPair(thin, name)
			matrix := make([]float32, 70*37)
			for pair, weight := range before {
				matrix[37*pair[0]+pair[1]] = float32(weight)
			}
			testkit.Must(t, dense.Network.Projection(name).Import(matrix))
			testkit.Train(t, thin)
			testkit.Train(t, dense)

			want := weightsByPair(dense, name)
			moved := 0.0
			for pair, got := range weightsByPair(thin, name) {
				moved = max(moved, math.Abs(got-before[pair]))
				if math.Abs(got-want[pair]) > 1e-5 {
					t.Fatalf("%s: the weight of %v goes from %g to %g, want %g", connect, pair, before[pair], got, want[pair])
				}
			}
			if moved < 1e-3 {
				t.Errorf("%s: the weights moved by only %g", connect, moved)
			}
		}
	}
}

func TestMissingSynapsesStayMissing(t *testing.T) {
	x := testkit.Start(t, 2, "mnist", append(testkit.Blobs(t, 100, 20, 3), "network.layers=[18]", "train.batch=10",
		`projection."layer1.forward".connect={kind="bernoulli", probability=0.5}`)...)
	_, err := x.Run(t.Context())
	testkit.Must(t, err)
	p := x.Network.Projection("layer1.forward")
	want := make([]float64, 18)
	for pair, weight := range weightsByPair(x, p.Name) {
		want[pair[1]] += weight * float64(p.Source.Latest().Activity.At(0, pair[0]))
	}
	// A trial without learning delivers through the final weights.
	trial := x.Network.Trial()
	trial.Frozen = true
	x.Network.Begin(trial, true)
	testkit.Must(t, x.Network.RunTo(p.Target.Period))
	for post, got := range p.Drive.Row(0) {
		if math.Abs(float64(got)-want[post]) > 1e-5 {
			t.Fatalf("target %d gets %g, and its synapses give %g", post, got, want[post])
		}
	}
}

func TestUnderDalesLawEachNeuronKeepsItsSign(t *testing.T) {
	for _, connect := range []string{`{kind="all-to-all"}`, `{kind="bernoulli", probability=0.5}`, `{kind="fixed-indegree", indegree=1}`} {
		for _, dale := range []bool{true, false} {
			settings := append(testkit.Blobs(t, 100, 10, 3), "network.layers=[40, 20]", "train.batch=10", "plasticity.iff.optimizer.rate=0.05",
				`projection."layer2.forward".connect=`+connect)
			if dale {
				settings = append(settings, "network.inhibitory=0.25")
			}
			x := testkit.Start(t, 2, "mnist", settings...)
			_, err := x.Run(t.Context())
			testkit.Must(t, err)
			lawful, inhibits, excites := true, false, false
			for _, name := range []string{"layer2.forward", "layer1.lateral"} {
				for pair, weight := range weightsByPair(x, name) {
					lawful = lawful && (weight == 0 || (weight < 0) == (pair[0] >= 30))
					inhibits = inhibits || weight < 0
					excites = excites || weight > 0
				}
			}
			if lawful != dale || !inhibits || !excites {
				t.Errorf("%s, Dale's law %v: lawful %v, inhibits %v, excites %v", connect, dale, lawful, inhibits, excites)
			}
		}
	}
}

func TestWhatDalesLawWouldUndoIsRefused(t *testing.T) {
	dale := []string{"network.layers=[20]", "network.inhibitory=0.2"}
	for setting, want := range map[string]string{
		"network.inhibitory=0.01":           "0.01 of 20 neurons rounds to 0",
		`projection."layer1.lateral".min=0`: "min: must leave room",
		`projection."layer1.lateral".connect={kind="list", pre=[0, 19], post=[1, 1], weights=[1, 2]}`: "the weight 2 from neuron 19, against Dale's law",
	} {
		testkit.Refused(t, "mnist", append(slices.Clip(dale), setting), want)
	}
	arm := func(setting string) []string {
		return []string{"network.layers=[20]", "trial.negatives=uniform", "protocol={}", fmt.Sprintf("arm.a.set=%q", setting)}
	}
	for _, setting := range []string{"network.inhibitory=0.2", `projection."layer1.forward".max=0.01`} {
		testkit.Refused(t, "mnist", arm(setting), "arm.a", "would cut the weights that the trunk has learned")
	}
	testkit.Refused(t, "mnist", arm(`projection."layer1.lateral".autapses=false`), "changes the wiring")
	d, err := experiment.Load("mnist", append(arm(`projection."layer1.forward".max=2`), `projection."layer1.forward".max=1`)...)
	testkit.Must(t, err)
	_, err = experiment.New(d)
	testkit.Must(t, err)
}

func TestAConnectomeReplacesTheGeneratedWeights(t *testing.T) {
	file := testkit.File(t, "connectome.csv", "pre,post,weight\n0,1,0.5\n19,1,-2\n")
	x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 10, 4, 2), "network.layers=[20]", "network.inhibitory=0.2",
		fmt.Sprintf(`projection."layer1.lateral".connect={kind="file", path=%q}`, file))...)
	if got := fmt.Sprint(weightsByPair(x, "layer1.lateral")); got != "map[[0 1]:0.5 [19 1]:-2]" {
		t.Errorf("the weights are %s", got)
	}
}

func TestWeightsOfTheWrongSignAreRedrawn(t *testing.T) {
	settings := []string{"population.a.size=100", "population.b.size=200", "projection.p.deviation=2mV", "projection.p.sign=excitatory"}
	x := testkit.Start(t, 1, testkit.File(t, "run.toml", pair), settings...)
	var weights []float64
	for _, weight := range weightsByPair(x, "p") {
		weights = append(weights, weight)
	}
	// A normal distribution that is cut one deviation below its mean gains φ(1)/Φ(1) deviations.
	if mean := stat.Mean(weights, nil); slices.Min(weights) <= 0 || math.Abs(mean-2*1.2876) > 0.04 {
		t.Errorf("the least weight is %g, and the mean %g", slices.Min(weights), mean)
	}
}

func TestAmendmentsChangeOnlyTheirKeys(t *testing.T) {
	d, err := experiment.Load("mnist", `projection."layer1.forward".delay=2ms`, "population.layer2.readout=false")
	testkit.Must(t, err)
	again, err := experiment.Parse("again", d.TOML())
	testkit.Must(t, err)
	expanded, _ := again.Expanded(784)
	p := expanded.Projection["layer1.forward"]
	if *p.Delay != 2 || p.From != "image" || p.Plasticity != "iff" || p.Distribution != "uniform" {
		t.Errorf("the projection is %+v", p)
	}
	if layer := expanded.Population["layer2"]; layer.Readout || layer.Size != 256 {
		t.Errorf("the population is %+v", layer)
	}
	testkit.Refused(t, "mnist", []string{`projection."layer1.forwrd".delay=2ms`}, "no such table to amend", "layer1.forward")
	testkit.Refused(t, "mnist", []string{`projection."layer1.forward".delay=-2ms`}, "out of range")
	testkit.Refused(t, "cuba", []string{`projection.more.from=exc`}, "projection.more.to: is missing")
}

package networks_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// counting is a neuron whose activity is the number of trials that it has been trained on.
type counting struct{}

func init() { sim.Register("counting", func() sim.NeuronModel { return new(counting) }) }

func (*counting) Build(p *sim.Population) (sim.Neurons, error) {
	var counts []float32
	sim.Slice(p.Component, "counts", &counts, p.Size, sim.WholeRun)
	p.OnReset(func() {
		if p.Trial().Index >= 0 {
			counts[0] += float32(p.Trial().Stimuli)
		}
	})
	return sim.Neurons{Period: 1, Floor: 1e-8, Step: func(b *sim.Block) int {
		tensor.Fill(b.Activity, counts[0])
		return 0
	}}, nil
}

func TestAModelsLearnedStateGoesWithTheWeights(t *testing.T) {
	settings := append(testkit.Blobs(t, 30, 4, 2), "network.layers=[3]", "train.epochs=1", "neuron.counting.kind=counting",
		`population.counter={size=2, neuron="counting"}`)
	check := func(x *experiment.Experiment) {
		t.Helper()
		test, err := x.Run(t.Context())
		testkit.Must(t, err)
		if got := test.Expected.At(0, slices.Index(test.Layers, "counter")); got != 30*30 {
			t.Errorf("the mean square in the test is %g, want that of 30", got)
		}
	}
	trained := testkit.Start(t, 1, "mnist", settings...)
	check(trained)
	file, err := os.Create(filepath.Join(t.TempDir(), "weights.npz"))
	testkit.Must(t, err)
	testkit.Must(t, trained.WriteWeights(file))
	testkit.Must(t, file.Close())
	check(testkit.Start(t, 1, "mnist", append(settings, "train.epochs=0", "network.weights="+file.Name())...))
}

func TestAnotherKindOfOptimiserStartsAfresh(t *testing.T) {
	start := func(optimizer string) *experiment.Experiment {
		return testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 30, 4, 2), "network.layers=[3]", "plasticity.iff.optimizer={"+optimizer+"}")...)
	}
	const moments = "projection layer1.forward/optimizer/mean square"
	trunk := start(`kind="rmsprop"`)
	testkit.Train(t, trunk)
	for optimizer, inherits := range map[string]bool{`kind="rmsprop", rate=0.1`: true, `kind="adam"`: false} {
		arm := start(optimizer)
		testkit.Must(t, arm.Fork(trunk.Save()))
		got := slices.Max(arm.Save().Network.Variables[moments].Bytes) > 0
		if got != inherits || arm.Network.WeightsHash() != trunk.Network.WeightsHash() {
			t.Errorf("%s: has the trunk's moments: %v; or other weights", optimizer, got)
		}
	}
}

func TestKeysThatWouldDoNothingAreRefused(t *testing.T) {
	testkit.Refused(t, "mnist", []string{"network.neuron=lif", "neuron.lif.synapse=exponential"}, "neuron.lif.synapse", "take only activity")
	testkit.Refused(t, "mnist", []string{`disruption.off={kind="block", modulator="eta", layers="image"}`}, "disruption.off.layers", `nothing at "image" listens`)
}

func TestResumingDrawsNoWeights(t *testing.T) {
	x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 30, 40, 2), "network.layers=[5, 3]",
		`projection."layer2.forward".connect={kind="bernoulli", probability=0.9}`,
		`projection."layer1.forward".connect={kind="fixed-indegree", indegree=1}`)...)
	saved := x.Save()
	resumed, err := experiment.Resume(x.Description, saved)
	testkit.Must(t, err)
	testkit.Must(t, resumed.Start(x.Network.Pool))
	for _, p := range resumed.Network.Projections {
		if weights := p.Export(); slices.Min(weights) != 0 || slices.Max(weights) != 0 {
			t.Errorf("%s has drawn weights", p.Name)
		}
	}
	testkit.Must(t, resumed.Restore(saved))
	if resumed.Network.WeightsHash() != x.Network.WeightsHash() {
		t.Error("the weights were not restored")
	}
}

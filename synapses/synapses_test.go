package synapses_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/sim"
)

const pair = `dt = "0.1ms"
duration = "5ms"
neuron.source = { kind = "spikes", times = "1ms" }
neuron.cell = { kind = "lif", rest = "0mV", threshold = "1000V", tau = "1e9s" }
population.a = { size = 1, neuron = "source" }
population.b = { size = 1, neuron = "cell" }
projection.p = { from = "a", to = "b", weight = "2mV" }
record.v = { kind = "voltage", population = "b" }
record.w = { kind = "weights", projection = "p" }
`

func TestADelayIsAWholeNumberOfTicks(t *testing.T) {
	for ticks := 1; ticks < 30; ticks++ {
		_, tables := testkit.Simulate(t, pair, fmt.Sprintf("projection.p.delay=%.1fms", float64(ticks)/10))
		// Row i is stamped (i+1)·dt, and the spike 10·dt.
		if got := slices.Index(tables.Column("v", "voltage_mV"), 2) + 1 - 10; got != ticks {
			t.Errorf("a delay of %d ticks takes %d", ticks, got)
		}
	}
}

func TestASlowTargetMissesNoSpike(t *testing.T) {
	_, tables := testkit.Simulate(t, pair, "neuron.cell.step=1ms", "projection.p.delay=0.7ms",
		`neuron.source.times=["0.1ms", "0.3ms", "0.3ms", "0.4ms", "1.3ms", "1.4ms"]`)
	if got := tables.Column("v", "voltage_mV"); !slices.Equal(got, []float64{6, 10, 12, 12, 12}) {
		t.Errorf("the voltages are %v", got)
	}
}

func TestBadProjectionsAreRefusedByName(t *testing.T) {
	for setting, want := range map[string]string{
		"projection.p.delay=0.04ms":                                "projection.p.delay: 0.04ms is not a whole number of ticks",
		"projection.p.delay=-1ms":                                  "projection.p.delay: -1ms is out of range",
		"projection.p.delay=100s":                                  "more than 100000 ticks",
		"projection.p.weight=2":                                    "projection.p.weight: 2 has the wrong unit: this projection's weights are voltages",
		"neuron.cell.synapse=exponential":                          "weights are currents",
		"projection.p.signal=activity":                             "weights are plain numbers",
		"projection.p.sign=inhibitory":                             "outside the bounds",
		"projection.p.to=a":                                        "takes no synapses",
		`neuron.cell={kind="rate"}`:                                `set signal = "activity"`,
		`projection.p.connect={kind="fixed-indegree", indegree=2}`: "connect.indegree: 2 is more than the 1 sources",
		`projection.p.connect={kind="list", pre=[0], post=[1]}`:    "connect.post: has 1, but there are 1 targets",
		`projection.p.connect={kind="list", pre=[0], post=[0, 0]}`: "want as many of each",
	} {
		testkit.Refused(t, testkit.File(t, "run.toml", pair), []string{setting}, want)
	}
}

// Every source fires once, so a target's voltage is the sum of its weights. The
// targets are more than two bytes can count.
func TestConnectorsDrawWhatTheySayAndDeliverIt(t *testing.T) {
	const pre, post = 40, 70_000
	for connect, check := range map[string]func(in, out []float64) bool{
		`{kind="fixed-indegree", indegree=4}`: func(in, out []float64) bool {
			return slices.Min(in) == 4 && slices.Max(in) == 4 && slices.Min(out) > 7000-320 && slices.Max(out) < 7000+320
		},
		`{kind="bernoulli", probability=0.1}`: func(in, out []float64) bool {
			mean, variance := stat.MeanVariance(in, nil)
			return math.Abs(mean-4) < 0.03 && math.Abs(variance-3.6) < 0.08 && slices.Min(out) > 7000-320 && slices.Max(out) < 7000+320
		},
	} {
		x := testkit.Start(t, 3, testkit.File(t, "run.toml", pair), fmt.Sprint("population.a.size=", pre), fmt.Sprint("population.b.size=", post),
			"projection.p.connect="+connect, "projection.p.deviation=2mV", "projection.p.min=-1mV")
		_, err := x.Run(t.Context())
		testkit.Must(t, err)
		in, out, sums, voltages := make([]float64, post), make([]float64, pre), make([]float64, post), make([]float32, post)
		for source := range pre {
			last := -1
			x.Network.Projections[0].Each(source, func(target int, weight float64) {
				if target <= last || weight < -1 {
					t.Fatalf("%s: target %d follows %d, with weight %g", connect, target, last, weight)
				}
				last, in[target], out[source], sums[target] = target, in[target]+1, out[source]+1, sums[target]+weight
			})
		}
		if !check(in, out) {
			t.Errorf("%s: in-degrees span %g to %g, and out-degrees are %v", connect, slices.Min(in), slices.Max(in), out)
		}
		x.Network.Populations["b"].Signals["voltage"].Read(voltages, 0)
		for target, v := range voltages {
			if math.Abs(float64(v)-sums[target]) > 1e-4 {
				t.Fatalf("%s: target %d is at %g mV, want %g", connect, target, v, sums[target])
			}
		}
	}
}

// Between LIF layers only spikes pass, yet the drive must be what a product
// with the filtered activity would give.
func TestSpikesDeliverTheProductWithTheirFilteredTrain(t *testing.T) {
	for _, neurons := range []string{`"lif"`, `["lif", "rate"]`} {
		x := testkit.Start(t, 2, "mnist", append(testkit.Blobs(t, 6, 20, 3), "network.layers=[40, 21]", "network.scale.forward=2", "network.neuron="+neurons)...)
		p := x.Network.Projection("layer2.forward")
		weights := x.Network.Weights(p.Name)
		testkit.Train(t, x)
		activity := &p.Source.Frame(p.Delivered).Activity
		for row := range activity.Rows {
			for post, got := range p.Drive.Row(row) {
				want := 0.0
				for pre, x := range activity.Row(row) {
					want += float64(x * weights[pre][post])
				}
				if math.Abs(float64(got)-want) > 1e-4 || want == 0 {
					t.Fatalf("%s: drive %d of trial %d is %g, want %g", neurons, post, row, got, want)
				}
			}
		}
	}
}

func TestBoundsHoldUnderPlasticity(t *testing.T) {
	x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 100, 10, 3), "network.layers=[20]", "train.batch=10", "plasticity.iff.optimizer.rate=0.05",
		`projection.extra={from="image", to="layer1", weight=0.05, sign="excitatory", max=0.1, plasticity="iff"}`)...)
	_, err := x.Run(t.Context())
	testkit.Must(t, err)
	if w := slices.Concat(x.Network.Weights("extra")...); slices.Min(w) != 0 || slices.Max(w) != 0.1 {
		t.Errorf("the weights span %g to %g", slices.Min(w), slices.Max(w))
	}
}

func TestSpikesInFlightSurviveARestoreAtAnotherWorkerCount(t *testing.T) {
	settings := []string{"duration=40ms", "record.spikes.first=10000", "projection.exc_exc.connect.indegree=200"}
	unbroken := testkit.Start(t, 2, "brunel", settings...)
	testkit.Must(t, unbroken.Network.RunTo(253))
	saved, want := unbroken.Network.Save(sim.Working), testkit.Record(unbroken)
	testkit.Must(t, unbroken.Network.RunTo(400))
	for _, workers := range []int{1, 3} {
		resumed := testkit.Start(t, workers, "brunel", settings...)
		testkit.Must(t, resumed.Network.Restore(saved))
		got := testkit.Record(resumed)
		testkit.Must(t, resumed.Network.RunTo(400))
		if len(want["spikes"]) == 0 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%d workers: %d spikes after the restore, want %d", workers, len(got["spikes"]), len(want["spikes"]))
		}
	}
}

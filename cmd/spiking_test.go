package cmd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

func TestBenchmarkNetworksFireAtTheirKnownRates(t *testing.T) {
	t.Parallel()
	for preset, accepted := range map[string][2]float64{"cuba": {5, 6.2}, "brunel": {36, 38.5}} {
		var first string
		for _, workers := range []int{1, 2, 7} {
			dir, s := run(t, preset, "record.spikes.first=10000", `record.spikes.window=["0.9s", "1s"]`, fmt.Sprint("--workers=", workers))
			for _, name := range []string{"exc", "inh"} {
				if rate := s.Populations[name].RateHz; rate < accepted[0] || rate > accepted[1] {
					t.Errorf("%s: %s fires at %g Hz", preset, name, rate)
				}
			}
			spikes := fmt.Sprint(s.Populations, s.SynapticEvents) + readFile(t, dir, "spikes.parquet")
			if workers == 1 {
				first = spikes
			} else if spikes != first {
				t.Errorf("%s: %d workers give other spikes than one", preset, workers)
			}
		}
	}
}

func TestSpikingAndMixedNetworksLearnAtAnyWorkerCount(t *testing.T) {
	t.Parallel()
	for _, swap := range [][]string{
		{"network.neuron=lif"}, {`network.neuron=["rate", "lif"]`}, {`network.neuron=["lif", "rate"]`},
		{"network.neuron=lif", "network.encoder=poisson"},
	} {
		settings := append(small(t, "train.batch=30", "train.epochs=8"), swap...)
		_, one := run(t, "mnist", append(settings, "--workers=1")...)
		_, three := run(t, "mnist", append(settings, "--workers=3")...)
		if *one.TestAccuracy < 0.95 || *one.SpikesPerTrial == 0 || *one.EventsPerTrial == 0 {
			t.Errorf("%v: accuracy %g with %g spikes per trial", swap, *one.TestAccuracy, *one.SpikesPerTrial)
		}
		if one.WeightsSHA256 != three.WeightsSHA256 || *one.EventsPerTrial != *three.EventsPerTrial {
			t.Errorf("%v: the workers change the result", swap)
		}
	}
}

func TestARunawayIsStoppedAndSilenceReported(t *testing.T) {
	dir := t.TempDir()
	_, stderr := etasim(t, 1, append([]string{"run", "cuba", "--out", dir}, set("projection.exc_exc.weight=2000pA")...)...)
	contains(t, stderr, "population exc/guard at tick 999: runaway: the mean rate is ")
	if len(column(t, dir, "spikes", "time_ms")) == 0 {
		t.Error("the spikes up to the failure were lost")
	}
	_, stderr = etasim(t, 0, append([]string{"run", "cuba", "--out", t.TempDir()}, set("duration=1s", "neuron.cell.rest=-65mV")...)...)
	contains(t, stderr, "warning: population exc was silent")
}

func TestRecordersAgreeWithOneAnotherAndChangeNothing(t *testing.T) {
	settings := append(testkit.Blobs(t, 6, 5, 3), "network.layers=[9, 7]", "train.batch=2", "train.epochs=1", "network.neuron=lif", "network.scale.forward=3")
	_, plain := run(t, "mnist", settings...)
	dir, recorded := run(t, "mnist", append(settings,
		`record.spikes={kind="spikes", population=["layer1", "layer2"]}`,
		`record.drives={kind="drives", population="layer1", neurons=[4], interval="4ms"}`,
		`record.total={kind="signal", name="drive", population="layer1", neurons=[4], interval="4ms"}`,
		`record.eta={kind="broadcasts", modulator="eta", population="layer2", every=2}`,
		`record.weights={kind="weights", projection="layer2.lateral", pre=[1], post=[2, 3]}`,
		`record.activity={kind="activity", population="layer2", during="test", first=2, window=["26ms", "28ms"]}`)...)
	if recorded.WeightsSHA256 != plain.WeightsSHA256 || *recorded.TestAccuracy != *plain.TestAccuracy {
		t.Error("recording changed the run")
	}
	if n := len(readRows(t, dir, "spikes")); n == 0 || float64(n) != *recorded.SpikesPerTrial*6 {
		t.Errorf("recorded %d spikes, and counted %g per trial", n, *recorded.SpikesPerTrial)
	}
	var sums []float64
	for three := range slices.Chunk(column(t, dir, "drives", "drive"), 3) {
		sums = append(sums, three[0]+three[1]+three[2])
	}
	within(t, "summed drives", sums, column(t, dir, "total", "drive"), 1e-5)
	within(t, "η", column(t, dir, "eta", "value"), slices.Repeat([]float64{0, 0, 1, 1}, 2*3), 0)
	within(t, "η's trials", slices.Compact(slices.Sorted(slices.Values(column(t, dir, "eta", "trial")))), []float64{0, 1, 4, 5}, 0)
	within(t, "targets", column(t, dir, "weights", "post"), []float64{2, 3, 2, 3, 2, 3}, 0)
	if n := len(readRows(t, dir, "activity")); n != 6*3*2*2 {
		t.Errorf("the test gave %d rows of activity", n)
	}
}

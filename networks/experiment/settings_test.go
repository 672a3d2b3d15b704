package experiment_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

const twoStages = `
extends = "mnist"
network.layers = [6]
trial.negatives = "uniform"
train = { batch = 10, stages = ["familiar", "exposure", "washout"] }
stage.familiar = { classes = [0, 1], epochs = 1 }
stage.exposure.epochs = 1
stage.washout.epochs = 1
protocol = { seeds = 1, fork = "exposure", probes = 2, reference = "intact" }
disruption.noise = { kind = "noise", deviation = 1, modulator = "eta" }
arm.intact = {}
arm.noisy.disruptions = "noise"
`

func build(source string, settings ...string) (*experiment.Experiment, error) {
	d, err := experiment.Load(source, settings...)
	if err != nil {
		return nil, err
	}
	return experiment.New(d)
}

func TestAnArmRefusesWhatCannotChangeIt(t *testing.T) {
	source := testkit.File(t, "arms.toml", twoStages)
	data := testkit.Blobs(t, 40, 4, 3)
	for setting, want := range map[string]string{
		"arm.noisy.set=network.scale.forward=0":                      "takes its weights from the trunk",
		"arm.noisy.set=neuron.lif.tau=5ms":                           "nothing uses [neuron.lif]",
		"arm.intact.set=disruption.noise.deviation=2":                "nothing uses [disruption.noise]",
		`arm.noisy={vary="neuron.poisson.unit_rate", doses=["5Hz"]}`: "nothing uses [neuron.poisson]",
		"arm.noisy.set=analysis.selection=authors":                   "an arm does not read it",
		"protocol.set=neuron.lif.tau=5ms":                            "protocol.set: neuron.lif.tau: has no effect",
		"train.epochs=2":                                             "every stage has epochs of its own",
	} {
		testkit.Refused(t, source, append(data, setting), want)
	}
	for _, setting := range []string{
		"arm.noisy.set=disruption.noise.deviation=2",
		"protocol.set=disruption.noise.deviation=2",
		"arm.noisy.set=network.rate_factor.label=2",
		`arm.noisy.set=["network.neuron=lif", "neuron.lif.tau=5ms"]`,
		"network.scale.forward=0",
	} {
		x, err := build(source, append(data, setting)...)
		testkit.Must(t, err)
		if warnings := x.Report().Warnings; len(warnings) > 0 {
			t.Errorf("%s warns that the run %s", setting, warnings)
		}
	}
}

func TestASweepRefusesWhatCannotChangeIt(t *testing.T) {
	data := testkit.Blobs(t, 40, 4, 3)
	for sweep, want := range map[string]string{
		`grid={"neuron.lif.tau"=["5ms", "9ms"]}`:                                            "neuron.lif.tau: has no effect",
		`uniform={"neuron.lif.tau"=["5ms", "9ms"]}`:                                         "neuron.lif.tau: has no effect",
		`grid={"neuron.lif.tau"=["5ms", "9ms"], "network.neuron"=["rate", "lif"]}`:          "",
		`grid={network.rate_factor."layer1.lateral"=[0, 2], network.plasticity=[""]}`:       `network.rate_factor."layer1.lateral": has no effect`,
		`grid={"neuron.rate.leak"=[0, 0.1], "neuron.rate.transfer"=["relu"]}`:               `neuron.rate.leak: has no effect: transfer is "relu"`,
		`grid={"neuron.rate.leak"=[0, 0.1], "neuron.rate.transfer"=["relu", "leaky-relu"]}`: "",
		`grid={"neuron.lif.tau_adaptation"=["5ms", "9ms"], "network.neuron"=["lif"]}`:       `adaptation is "0mV"`,
		`grid={"network.rate_factor.label"=[45, 9], "network.plasticity"=[""]}`:             "network.rate_factor.label: has no effect",
		`grid={"network.rate_factor.label"=[45, 9], "plasticity.iff.theta"=[1.8, 2]}`:       "",
	} {
		d, err := experiment.Load("mnist", append(data, "sweep."+sweep)...)
		testkit.Must(t, err)
		if want == "" {
			testkit.Must(t, d.CheckSweep())
		} else {
			testkit.Mentions(t, d.CheckSweep(), want)
		}
	}
}

func TestARunIsWarnedOfATableThatStandsReady(t *testing.T) {
	x, err := build("mnist", append(testkit.Blobs(t, 40, 4, 3), "neuron.lif.tau=5ms")...)
	testkit.Must(t, err)
	if got := x.Report().Warnings; len(got) != 1 || !strings.Contains(got[0], "neuron.lif.tau, which has no effect") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestWhatWouldMisleadIsRefusedUnlessItHasBegun(t *testing.T) {
	data := testkit.Blobs(t, 40, 4, 3)
	arms := testkit.File(t, "arms.toml", twoStages)
	for _, c := range []struct {
		source   string
		settings []string
		want     string
	}{
		{"online", []string{"data.shuffle=false", "train.batch=4"}, "set train.batch = 1"},
		{arms, []string{"data.test_limit=2"}, "none of the 2 test rows has one of the novel classes [2]"},
		{"mnist", []string{`name="two\nlines"`}, "control character"},
		{"mnist", []string{`population."a\u0001"={size=2, neuron="rate"}`}, "control character"},
	} {
		d, err := experiment.Load(c.source, append(data, c.settings...)...)
		testkit.Must(t, err)
		_, err = experiment.New(d)
		testkit.Mentions(t, err, c.want)
		_, err = experiment.Resume(d, nil)
		testkit.Must(t, err)
	}
	_, err := build("online", append(data, "data.shuffle=false")...)
	testkit.Must(t, err)
}

func TestARecordingOfProbesSaysWhichTheyAre(t *testing.T) {
	const rows = 40
	settings := append(testkit.Blobs(t, rows, 4, 3), `record.x={kind="activity", population="layer1", first=1, during="test", interval="28ms"}`)
	plan := testkit.Start(t, 1, testkit.File(t, "arms.toml", twoStages), settings...)
	pool := tensor.NewPool(1)
	defer pool.Close()
	var trunk *experiment.State
	// The stages are numbered in their order. The trunk ends with the baseline.
	for i, want := range [][][2]float64{{{0, 0}}, {{1, 1}, {1, 2}, {2, 1}, {2, 2}}} {
		x, err := plan.Parts()[i].Open(pool, nil)
		testkit.Must(t, err)
		if trunk != nil {
			testkit.Must(t, x.Fork(trunk))
		}
		tables := testkit.Record(x)
		_, err = x.Run(t.Context())
		testkit.Must(t, err)
		trunk = x.Save()
		var got [][2]float64
		for _, row := range tables["x"] {
			got = append(got, [2]float64{row["stage"], row["probe"]})
			if int(row["true_label"]) != int(row["stimulus"])%3 {
				t.Fatalf("recorded %v", row)
			}
		}
		if len(got) != len(want)*rows*3 || !slices.Equal(slices.Compact(got), want) {
			t.Errorf("part %d recorded %d rows, at the stages and probes %v", i, len(tables["x"]), slices.Compact(got))
		}
	}
}

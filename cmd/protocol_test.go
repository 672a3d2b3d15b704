package cmd_test

import (
	"slices"
	"testing"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
)

var shortPrediction1 = []string{
	"network.layers=[48, 16, 16, 16, 16]", "data.train_limit=3000", "data.test_limit=100", "protocol.seeds=2", "stage.exposure.epochs=0.3",
}

func TestArmsForkFromOneStateAndDifferOnlyByTheirDisruption(t *testing.T) {
	t.Parallel()
	settings := append(slices.Clip(shortPrediction1), "arm.twin={}")
	dir, s := run(t, "prediction1", append(settings, "--workers=3")...)
	hashes := map[string][]string{}
	for _, p := range readTable[verdict.Probe](t, dir, "probes") {
		if p.Seed == 2 && p.Group == verdict.Novel && p.Layer == verdict.All {
			hashes[p.Arm] = append(hashes[p.Arm], p.Weights)
		}
	}
	before := hashes[""][0]
	if len(hashes["intact"]) != 4 || !slices.Equal(hashes["twin"], hashes["intact"]) || slices.Contains(hashes["intact"], before) {
		t.Errorf("intact has the weights %v, and its twin %v", hashes["intact"], hashes["twin"])
	}
	if block := hashes["block"]; block[0] != before || block[1] != before || block[2] == before {
		t.Errorf("block has the weights %v, after %s", block, before)
	}
	if s.Arms["intact"].Change.Mean <= 0 || s.Arms["silence"].Unexpected.Mean >= s.Arms["intact"].Unexpected.Mean ||
		!s.Arms["block"].Control || s.Arms["twin"].Supports != verdict.Identical || s.Arms["noise"].Optimizer != "sgd" || len(s.Curves["block_share"]) != 2 {
		t.Errorf("the summary is\n%s", readFile(t, dir, "summary.json"))
	}
	if alone, _ := run(t, "prediction1", append(settings, "--workers=1")...); readFile(t, alone, "probes.parquet") != readFile(t, dir, "probes.parquet") {
		t.Error("the workers change the probes")
	}
}

func TestALocalDisruptionLeavesTheOtherLayersFirstUpdateAlone(t *testing.T) {
	for _, trace := range []string{"0ms", "10ms"} {
		settings := append(testkit.Blobs(t, 40, 6, 3), "network.layers=[9, 9, 9]", "train.epochs=1", "plasticity.iff.eligibility="+trace,
			`record.eta={kind="broadcasts", modulator="eta", population=["layer2", "layer3"]}`)
		intact := testkit.Start(t, 1, "mnist", settings...)
		local := testkit.Start(t, 1, "mnist", append(settings, `disruption.local={kind="invert", modulator="eta", layers="layer1"}`)...)
		want, got := testkit.Record(intact), testkit.Record(local)
		testkit.Train(t, intact)
		testkit.Train(t, local)
		within(t, "η", got.Column("eta", "value"), want.Column("eta", "value"), 0)
		for _, p := range intact.Network.Projections {
			if same := slices.Equal(p.Synapses.Weights(), local.Network.Projection(p.Name).Synapses.Weights()); same == (p.Target.Name == "layer1") {
				t.Errorf("with a trace of %s, %s is the same: %v", trace, p.Name, same)
			}
		}
	}
}

func TestStagesShowTheirClassesInTheirDesign(t *testing.T) {
	x, tables := testkit.Simulate(t, `extends = "mnist"
network.layers = [5]
train = { epochs = 1, batch = 50, stages = ["paired", "oddball", "spells"] }
stage.paired = { classes = [3, 1] }
stage.oddball = { mismatch = 0.1, plasticity = false }
stage.spells = { spell = 4, reset = false }
record.label = { kind = "activity", population = "label", window = ["27ms", "28ms"] }
record.w = { kind = "weights", projection = "layer1.forward", pre = [0], post = [0] }
`, testkit.Blobs(t, 1000, 4, 4)...)
	oddballs := 0
	for _, r := range slices.DeleteFunc(tables["label"], func(r map[string]float64) bool { return r["activity"] == 0 }) {
		trial, negative := int(r["trial"]), r["negative"] == 1
		if negative != (r["neuron"] != r["true_label"]) || trial < 500 && (int(r["neuron"])%2 == 0 || int(r["true_label"])%2 == 0) ||
			trial >= 1500 && negative != ((trial-1500)/200%2 == 1) {
			t.Fatalf("showed %v", r)
		}
		if negative && trial >= 500 && trial < 1500 {
			oddballs++
		}
	}
	if w := tables.Column("w", "weight"); x.Status().Trials != 2500 || oddballs < 70 || oddballs > 130 || w[9] != w[29] || w[29] == w[30] || x.Network.Now() != 20*28 {
		t.Errorf("%d trials, %d oddballs, tick %d, weights %v", x.Status().Trials, oddballs, x.Network.Now(), w)
	}
}

func TestBadProtocolsAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"trial.negatives=hard":             "arms would see different labels",
		"arm.delay.set=[]":                 "arm.delay: ",
		"arm.noise.set=train.batch=3":      "cannot set train",
		"arm.noise.set=nueron.rate.leak=0": `did you mean "neuron"?`,
		"disruption.flip.stages=familiar":  "not run after the fork",
		"stage.familiar.classes=[1, 12]":   `unknown class "12"`,
		"protocol.seeds=10000":             "over the limit",
	} {
		testkit.Refused(t, "prediction1", []string{setting}, want)
	}
}

func TestADistalRewardFindsItsSynapse(t *testing.T) {
	t.Parallel()
	dir, _ := run(t, "distal-reward")
	chosen, others := column(t, dir, "chosen", "weight_mV"), column(t, dir, "others", "weight_mV")
	if slices.Max(chosen) != 4 || chosen[len(chosen)-1] < 3.5 || slices.Max(others) > 3.5 {
		t.Errorf("the chosen synapse ends at %g mV, and the others reach %g", chosen[len(chosen)-1], slices.Max(others))
	}
}

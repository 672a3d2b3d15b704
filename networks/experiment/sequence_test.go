package experiment_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

const withOddball = `
extends = "mnist"
network.layers = [12, 8]
train = { batch = 10, epochs = 0 }
sequence.oddball = { kind = "oddball", classes = [0, 1], blocks = 4, trials = 10, habituation = 1, share = 0.2 }
responses.sequences = "oddball"
`

// play runs that experiment on three classes of blobs, and returns its responses and recordings.
func play(t *testing.T, settings ...string) (*experiment.Playback, testkit.Tables) {
	t.Helper()
	x := testkit.Start(t, 2, testkit.File(t, "run.toml", withOddball), append(testkit.Blobs(t, 30, 6, 3), settings...)...)
	tables := testkit.Record(x)
	test, err := x.Run(t.Context())
	testkit.Must(t, err)
	return test.Playback, tables
}

func TestABlockRespondsAlikeAloneAndInABatch(t *testing.T) {
	const recorder = `record.x={kind="activity", population="layer2", during="sequences", interval="4ms"}`
	for _, network := range [][]string{nil, {"network.neuron=lif"}, {"network.neuron=lif", "network.encoder=poisson"}} {
		firstBlock := func(settings ...string) (values []float64) {
			_, tables := play(t, slices.Concat(network, settings, []string{recorder})...)
			for _, row := range tables["x"] {
				if row["block"] == 0 {
					values = append(values, row["activity"])
				}
			}
			return values
		}
		alone := firstBlock("sequence.oddball.blocks=1")
		if len(alone) != 11*7*8 || slices.Max(alone) == 0 || !slices.Equal(alone, firstBlock("sequence.oddball.blocks=7")) {
			t.Errorf("with %v, the %d values of a lone block differ from those in a batch", network, len(alone))
		}
		if slices.Equal(alone, firstBlock("sequence.oddball.blocks=1", "sequence.oddball.reset=true")) {
			t.Errorf("with %v, no state is carried from one trial to the next", network)
		}
	}
}

// The later block here is the first in no batch, and has neighbours of two lengths.
func TestABlockOfATableDoesNotFeelItsNeighbours(t *testing.T) {
	activity := func(rows string) []float32 {
		table := testkit.File(t, "trials.csv", "block,stimulus,expectation,condition\n"+rows+"z,0,0,\nz,none,0,x\nz,1,0,x\n")
		p, _ := play(t, fmt.Sprintf("sequence.oddball={kind='table', path=%q, exemplars=1}", table))
		return p.Layers[0].Activity.Values()
	}
	alone := activity("")
	if len(alone) != 2*12 || !slices.Equal(alone, activity("a,2,1,\na,1,none,\na,2,2,\nb,1,1,\n")) {
		t.Error("the block responds otherwise beside others")
	}
}

func TestAResponseIsTheMeanOverItsWindow(t *testing.T) {
	p, tables := play(t, `responses.window=["4ms", "16ms"]`,
		`record.x={kind="activity", population="layer1", during="sequences", window=["4ms", "16ms"]}`)
	const deviant = 2 // after no condition, and the standard
	var want, got float64
	for _, row := range tables["x"] {
		if row["condition"] == deviant {
			want += row["activity"] / 3
			if row["label"] == row["true_label"] {
				t.Fatalf("a deviant was expected: %v", row)
			}
		}
	}
	for i, trial := range p.Trials {
		for _, value := range p.Layers[0].Activity.Row(i) {
			if trial.Condition == "deviant" {
				got += float64(value)
			}
		}
	}
	if want == 0 || math.Abs(got/want-1) > 1e-5 {
		t.Errorf("the deviants' responses add up to %g, and their recorded activity to %g", got, want)
	}
}

func TestAStageTrainsOnASequenceWithItsEta(t *testing.T) {
	table := testkit.File(t, "trials.csv", "block,stimulus,expectation,eta\n"+"a,0,0,\na,1,0,\na,none,1,0.25\n"+"b,2,none,\nb,2,2,1\nb,0,1,\n"+"c,1,2,\n")
	_, tables := play(t, fmt.Sprintf("sequence.own={kind='table', path=%q}", table), "stage.only={sequence='own', epochs=2}",
		`record.eta={kind="broadcasts", modulator="eta", population="layer1", window=["24ms", "28ms"]}`)
	var got []string
	for _, row := range tables["eta"] {
		got = append(got, fmt.Sprint(row["trial"], ":", row["true_label"], ":", row["value"]))
	}
	// The short block runs first, and then the two others side by side.
	const want = "0:1:1 1:0:0 2:2:0 3:1:1 4:2:1 5:-1:0.25 6:0:1 7:1:1"
	if len(got) != 14 || !strings.HasPrefix(strings.Join(got, " "), want) {
		t.Errorf("the trials, classes and η are %v, want %s and so on", got, want)
	}
}

func TestStimuliGetTheScalingAndClassesOfTheData(t *testing.T) {
	own := animals(1, 60, 1, 0, 1, 2)
	table := testkit.File(t, "table.csv", csvText(own))
	source := testkit.File(t, "run.toml", withOddball)
	settings := func(stimuli [][]string, more ...string) []string {
		return append(more, fmt.Sprintf("data={kind='csv', path=%q}", table), "sequence.oddball.classes=['cat', 'EMU']",
			fmt.Sprintf("stimuli.other={kind='csv', path=%q}", testkit.File(t, "other.csv", csvText(stimuli))))
	}
	responses := func(stimuli [][]string) []float32 {
		test, err := testkit.Start(t, 1, source, settings(stimuli, "sequence.oddball.stimuli=other")...).Run(t.Context())
		testkit.Must(t, err)
		return test.Playback.Layers[0].Activity.Values()
	}
	reordered := animals(2, 10, 1, 0, 2)
	for _, row := range reordered {
		slices.Reverse(row)
	}
	plain := responses(animals(2, 10, 1, 0, 2))
	if !slices.Equal(plain, responses(reordered)) || slices.Equal(plain, responses(animals(2, 10, 0.5, 0, 2))) {
		t.Error("want the same responses with columns in another order, and others at half the contrast")
	}

	d, err := experiment.Load(source, settings(own, "stage.only={stimuli='other', epochs=1}")...)
	_, err = attempt(t, d, err)
	testkit.Mentions(t, err, "stimuli.other", "12 of the rows that [data] holds out")
}

func TestTheHashOfTheDataCoversASequenceTable(t *testing.T) {
	table := testkit.File(t, "trials.csv", "")
	settings := append(testkit.Blobs(t, 30, 6, 3), fmt.Sprintf("sequence.oddball={kind='table', path=%q}", table))
	hash := func(text string) string {
		testkit.Must(t, os.WriteFile(table, []byte(text), 0o666))
		return testkit.Start(t, 1, testkit.File(t, "run.toml", withOddball), settings...).Report().Data.TrainSHA256
	}
	first := hash("stimulus,expectation\n0,1\n")
	if first != hash("Stimulus;Expectation\r\n0;1\r\n") || first == hash("stimulus,expectation\n0,2\n") {
		t.Error("the hash does not follow the trials")
	}
}

func TestResponsesWarnOfAnUnfairControlAndOfPooledTrials(t *testing.T) {
	both := []string{"sequence.control.kind=many-standards", `responses.sequences=["oddball", "control"]`}
	for setting, want := range map[string]string{
		"sequence.oddball.share=0.3":                                     "",
		"sequence.oddball.share=0.1":                                     "a deviant in 0.1 of its trials and a control in 0.33",
		`disruption.x={kind="inhibit", populations="layer1", share=0.5}`: "pools the trials with and without disruption.x",
	} {
		x, err := build(testkit.File(t, "run.toml", withOddball), slices.Concat(testkit.Blobs(t, 30, 6, 3), both, []string{setting})...)
		testkit.Must(t, err)
		if got := strings.Join(x.Report().Warnings, "; "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s warns that the run %s", setting, got)
		}
	}
}

func TestAnEmptyListPlaysNothing(t *testing.T) {
	if p, _ := play(t, "responses.sequences=[]"); p != nil {
		t.Errorf("%d trials were played", len(p.Trials))
	}
}

func TestMistakesInSequencesAreRefused(t *testing.T) {
	source := testkit.File(t, "run.toml", withOddball)
	for setting, want := range map[string]string{
		"sequence.oddball.classes=[0, 7]":                 `sequence.oddball.classes: unknown class "7"`,
		"sequence.oddball.classes=[1, 1]":                 `has "1" twice`,
		"sequence.oddball.share=0.01":                     "0.01 of 10 is 0",
		"sequence.oddball.exemplars=11":                   "needs 11 or more stimuli",
		"sequence.oddball.blocks=1000000":                 "over the limit",
		`responses.window=["0ms", "2ms"]`:                 "holds no update of layer1",
		`responses.window=["0ms", "1s"]`:                  "at most 28ms",
		`responses.contrasts.x=["deviant", "control"]`:    `responses.contrasts.x: unknown condition "control"`,
		"stage.only={sequence='oddball', mismatch=0.5}":   "does not go with",
		`stage.only={sequence='oddball', classes=[0, 1]}`: "does not go with",
	} {
		testkit.Refused(t, source, append(testkit.Blobs(t, 30, 6, 3), setting), want)
	}
}

package experiment_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// animals returns the rows of a table in which feature k stands out in class k.
// Each row is of a class drawn from mix.
func animals(seed uint64, rows int, contrast float64, mix ...int) [][]string {
	random := rand.New(rand.NewPCG(seed, 0))
	table := [][]string{{"a", "b", "c", "label"}}
	for range rows {
		class := mix[random.IntN(len(mix))]
		var row []string
		for feature := range 3 {
			value := random.NormFloat64()
			if feature == class {
				value += 10
			}
			row = append(row, fmt.Sprintf("%.4f", contrast*value))
		}
		table = append(table, append(row, []string{"cat", "dog", "emu"}[class]))
	}
	return table
}

func csvText(table [][]string) string {
	var text strings.Builder
	for _, row := range table {
		text.WriteString(strings.Join(row, ",") + "\n")
	}
	return text.String()
}

// trainedRun is a network that has learned a table of animals.
type trainedRun struct {
	*experiment.Experiment
	settings       []string
	table, weights string
	test           *experiment.Evaluation
}

func trainOn(t *testing.T, table [][]string, settings ...string) *trainedRun {
	t.Helper()
	r := &trainedRun{table: testkit.File(t, "table.csv", csvText(table))}
	r.settings = append([]string{
		"data.kind=csv", "data.path=" + r.table, "data.validation=0.1", "network.layers=[16]", "train.batch=10", "train.epochs=10",
	}, settings...)
	r.Experiment = testkit.Start(t, 1, "mnist", r.settings...)
	var err error
	r.test, err = r.Run(t.Context())
	testkit.Must(t, err)
	r.weights = weightsOf(t, r.Experiment)
	return r
}

func weightsOf(t *testing.T, x *experiment.Experiment) string {
	t.Helper()
	var archive bytes.Buffer
	testkit.Must(t, x.WriteWeights(&archive))
	return testkit.File(t, "weights.npz", archive.String())
}

// attempt runs a description, unless there is an error already.
func attempt(t *testing.T, d *experiment.Description, err error) (*experiment.Evaluation, error) {
	if err != nil {
		return nil, err
	}
	x, err := experiment.New(d)
	if err != nil {
		return nil, err
	}
	pool := tensor.NewPool(1)
	defer pool.Close()
	if err := x.Start(pool); err != nil {
		return nil, err
	}
	return x.Run(t.Context())
}

// reuse is a way to use a trained network on some data.
type reuse func(r *trainedRun, settings ...string) (*experiment.Description, error)

func retested(r *trainedRun, settings ...string) (*experiment.Description, error) {
	return experiment.Retest(r.Description, r.weights, settings...)
}

func asStartingWeights(r *trainedRun, settings ...string) (*experiment.Description, error) {
	return r.Description.With(append(settings, "network.weights="+r.weights, "train.epochs=0")...)
}

func TestATrainedNetworkKnowsItsData(t *testing.T) {
	own := animals(1, 200, 1, 0, 1, 2)
	r := trainOn(t, own)
	reordered := animals(2, 100, 1, 0, 1, 2)
	for _, row := range reordered {
		slices.Reverse(row)
	}
	text := csvText(animals(2, 100, 1, 0, 1, 2))

	for name, use := range map[string]reuse{"test": retested, "weights": asStartingWeights} {
		for _, inPlace := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " in place ", inPlace), func(t *testing.T) {
				on := func(text string, settings ...string) (*experiment.Evaluation, error) {
					if inPlace {
						testkit.Must(t, os.WriteFile(r.table, []byte(text), 0o666))
					} else {
						settings = append(settings, "data.path="+testkit.File(t, "new.csv", text))
					}
					d, err := use(r, settings...)
					return attempt(t, d, err)
				}
				score := func(text string, settings ...string) *experiment.Evaluation {
					t.Helper()
					test, err := on(text, settings...)
					testkit.Must(t, err)
					return test
				}

				if !slices.Equal(score(csvText(own)).Surprise.Values(), r.test.Surprise.Values()) {
					t.Error("the run's own data gives other surprises")
				}
				for what, text := range map[string]string{
					"reordered columns": csvText(reordered),
					"mostly cats":       csvText(animals(3, 100, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2)),
					"only emus":         csvText(animals(4, 20, 1, 2)),
					"capitals":          strings.ToUpper(text),
				} {
					if accuracy := score(text).Accuracy(); accuracy != 1 {
						t.Errorf("%s score %g", what, accuracy)
					}
				}
				if accuracy := score(csvText(reordered), "data.inherit=false").Accuracy(); accuracy > 0.7 {
					t.Errorf("read afresh, reordered columns score %g", accuracy)
				}
				full := score(text).Expected.At(0, 0)
				faint := score(csvText(animals(2, 100, 0.1, 0, 1, 2))).Expected.At(0, 0)
				if faint/full > 0.98 && faint/full < 1.02 {
					t.Errorf("the surprise is %g, and at a tenth of the contrast %g", full, faint)
				}

				_, err := on(strings.ReplaceAll(text, "cat", "zcat"))
				testkit.Mentions(t, err, `unknown class "zcat"`)
				_, err = on(strings.Replace(text, "a,b,c", "a,b,d", 1))
				testkit.Mentions(t, err, `unknown column "c"`)
				_, err = on(text, "data.normalize=false")
				testkit.Mentions(t, err, "data.normalize", "data.inherit")
				_, err = on(csvText(own), "data.split_seed=1")
				testkit.Mentions(t, err, "the network was trained on", "of the 40 rows")
				_, err = on(csvText(slices.Delete(slices.Clone(own), 1, 2)))
				testkit.Mentions(t, err, "the network was trained on")
			})
		}
	}
}

// With few possible stimuli, new rows equal trained ones by chance.
func TestCoarseFeaturesAreNoLeak(t *testing.T) {
	r := trainOn(t, animals(1, 200, 0.0001, 0, 1, 2), "train.epochs=1")
	d, err := retested(r, "data.path="+testkit.File(t, "new.csv", csvText(animals(2, 400, 0.0001, 0, 1, 2))))
	_, err = attempt(t, d, err)
	testkit.Must(t, err)
}

func TestInheritedScalingOutlivesTheStartingWeights(t *testing.T) {
	r := trainOn(t, animals(1, 100, 1, 0, 1, 2), "train.epochs=1")
	louder := testkit.File(t, "louder.csv", csvText(animals(2, 100, 3, 0, 1, 2)))
	unbroken := testkit.Start(t, 1, "mnist", append(r.settings, "data.path="+louder, "network.weights="+r.weights)...)
	_, err := unbroken.Step()
	testkit.Must(t, err)
	state := unbroken.Save()
	_, want := finish(t, unbroken)

	testkit.Must(t, os.Remove(r.weights))
	resumed, err := experiment.Resume(unbroken.Description, state)
	testkit.Must(t, err)
	testkit.Must(t, resumed.Start(unbroken.Network.Pool))
	testkit.Must(t, resumed.Restore(state))
	if _, got := finish(t, resumed); got != want {
		t.Error("the resumed run ends with other weights")
	}

	// The weights of the second run still know the rows of the first.
	d, err := experiment.Retest(r.Description, weightsOf(t, resumed), "data.split_seed=1")
	_, err = attempt(t, d, err)
	testkit.Mentions(t, err, "the network was trained on")
}

func TestATestRefusesWhatCannotChangeIt(t *testing.T) {
	r := trainOn(t, animals(1, 100, 1, 0, 1, 2), "train.epochs=1")
	for setting, want := range map[string]string{
		"network.scale.forward=0":                         `kind = "lesion"`,
		"network.rate_factor.label=1":                     "nothing learns",
		"train.epochs=1":                                  "trains nothing",
		"Stage.more.epochs=1":                             "trains nothing",
		"plasticity.iff.theta=1":                          "nothing learns",
		"modulator.eta.onset=4ms":                         "nothing else uses [modulator.eta]",
		`disruption.x={kind="block", modulator="eta"}`:    "nothing else uses [disruption.x]",
		"neuron.lif.tau=5ms":                              "nothing uses [neuron.lif]",
		"trial.negatives=hard":                            "nothing is trained",
		"data.shuffle=false":                              "nothing is trained",
		`record.x={kind="activity", population="layer1"}`: `during = "test"`,
	} {
		d, err := retested(r, setting)
		_, err = attempt(t, d, err)
		testkit.Mentions(t, err, want)
	}
	for _, setting := range []string{`trial.readout=["12ms", "20ms"]`, "neuron.rate.damping=0.5", "network.neuron=lif", "data.test_limit=15"} {
		d, err := retested(r, setting)
		test, err := attempt(t, d, err)
		testkit.Must(t, err)
		if slices.Equal(test.Surprise.Values(), r.test.Surprise.Values()) {
			t.Errorf("%s changes nothing", setting)
		}
	}
}

func TestATestHasTheNetworkOfTheArmThatWasKept(t *testing.T) {
	run, err := experiment.Load("prediction2", "protocol.set=neuron.rate.damping=0.25")
	testkit.Must(t, err)
	d, err := experiment.Retest(run, "weights.npz")
	testkit.Must(t, err)
	if !strings.Contains(d.TOML(), "damping = 0.25") || d.Protocol != nil || d.Analysis.Track {
		t.Errorf("the test is\n%s", d.TOML())
	}
}

func TestATestScoresEveryRowOfANewFile(t *testing.T) {
	own := animals(1, 100, 1, 0, 1, 2)
	r := trainOn(t, own, "train.epochs=1", "data.test_limit=15")
	fresh := testkit.File(t, "new.csv", csvText(animals(2, 50, 1, 0, 1, 2)))
	arrays := testkit.NPZ(t, map[string]any{"x_test": [][]float32{{9, 0, 0}, {0, 9, 0}}, "y_test": []int64{0, 1}})
	rows := func(want int, settings ...string) {
		t.Helper()
		d, err := retested(r, settings...)
		test, err := attempt(t, d, err)
		testkit.Must(t, err)
		if len(test.Truth) != want {
			t.Errorf("%v scores %d rows, want %d", settings, len(test.Truth), want)
		}
	}
	rows(15)
	rows(50, "data.path="+fresh)
	rows(50, "data.test_path="+fresh)
	rows(25, "data.path="+fresh, "data.test_share=0.5")
	rows(20, "data.path="+testkit.File(t, "moved.csv", csvText(own)))
	rows(2, fmt.Sprintf("data={kind='npz', path=%q}", arrays))
	testkit.Must(t, os.Remove(r.table))
	rows(50, "data.test_path="+fresh)

	testkit.Refused(t, "mnist", []string{"data.kind=npz", "data.path=" + arrays}, "has only test rows")
}

func TestARunDoesNotScoreItsOwnTrainingRows(t *testing.T) {
	own := animals(1, 300, 1, 0, 1, 2)
	settings := []string{"data.kind=csv", "data.path=" + testkit.File(t, "all.csv", csvText(own)), "network.layers=[4]", "train.epochs=0.1"}
	with := func(leaked int, more ...string) (*experiment.Description, error) {
		test := append(animals(2, 200, 1, 0, 1, 2), own[1:1+leaked]...)
		return experiment.Load("mnist", slices.Concat(settings, more, []string{"data.validation=0", "data.test_path=" + testkit.File(t, "test.csv", csvText(test))})...)
	}
	d, err := with(5)
	_, err = attempt(t, d, err)
	testkit.Mentions(t, err, "5 of the 205 test rows are also training rows", "data.overlap")
	d, err = with(5, "data.overlap=true")
	_, err = attempt(t, d, err)
	testkit.Must(t, err)
	d, err = with(0)
	_, err = attempt(t, d, err)
	testkit.Must(t, err)
}

func TestATestNamesAColumnInAnotherUnit(t *testing.T) {
	shifted := func(seed uint64, factor float64) [][]string {
		table := animals(seed, 100, 1, 0, 1, 2)
		for _, row := range table[1:] {
			value, _ := strconv.ParseFloat(row[1], 64)
			row[1] = fmt.Sprint(factor * (value + 10))
		}
		return table
	}
	r := trainOn(t, shifted(1, 1), "train.epochs=1")
	for factor, want := range map[float64]string{1: "", 1000: `the column "b" lie`, 0.001: `the column "b" vary`} {
		d, err := retested(r, "data.test_path="+testkit.File(t, "new.csv", csvText(shifted(2, factor))))
		testkit.Must(t, err)
		got := strings.Join(testkit.Start(t, 1, testkit.File(t, "test.toml", d.TOML())).Report().Warnings, "; ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("at a factor of %g, the warnings are %q", factor, got)
		}
	}
}

func TestAStageTakesClassesByTheirLabels(t *testing.T) {
	numbered := strings.NewReplacer("cat", "1", "dog", "2", "emu", "3")
	table := animals(1, 60, 1, 0, 1, 2)
	for _, c := range []struct{ text, classes, more string }{
		{csvText(table), `["Cat", "dog"]`, "seed=1"},
		{csvText(table), "[0, 1]", "seed=1"},
		{numbered.Replace(csvText(table)), "[1, 2]", "seed=1"},
		{numbered.Replace(csvText(table)), "[0, 1]", "data.renumber=false"},
	} {
		x := testkit.Start(t, 1, "mnist", "data.kind=csv", "data.path="+testkit.File(t, "t.csv", c.text), "network.layers=[4]",
			"stage.a={epochs=1, classes="+c.classes+"}", c.more, `record.x={kind="activity", population="layer1", first=1}`)
		tables := testkit.Record(x)
		finish(t, x)
		if shown := tables.Column("x", "true_label"); slices.Min(shown) != 0 || slices.Max(shown) != 1 {
			t.Errorf("%s with %s shows the classes %g to %g", c.classes, c.more, slices.Min(shown), slices.Max(shown))
		}
	}
}

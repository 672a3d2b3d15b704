package experiment_test

import (
	"context"
	"slices"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

func finish(t *testing.T, x *experiment.Experiment) (accuracy float64, weights string) {
	t.Helper()
	test, err := x.Run(context.Background())
	testkit.Must(t, err)
	return test.Accuracy(), x.Network.WeightsHash()
}

func TestMNISTIsLearned(t *testing.T) {
	x := testkit.Start(t, 2, "mnist", "network.layers=[64, 64]", "train.epochs=0.5", "data.test_limit=2000", "data.validation=0")
	if accuracy, _ := finish(t, x); accuracy < 0.88 {
		t.Errorf("accuracy is %g after half an epoch", accuracy)
	}
}

func TestEvaluationLeavesTrainingAlone(t *testing.T) {
	settings := append(testkit.Blobs(t, 200, 20, 4), "network.layers=[30, 20]", "train.epochs=2", "train.batch=17", "data.validation=20")
	_, rarely := finish(t, testkit.Start(t, 1, "mnist", append(settings, "train.validate_every=100")...))
	_, often := finish(t, testkit.Start(t, 1, "mnist", append(settings, "train.validate_every=0.01")...))
	if rarely != often {
		t.Error("validating more often changed the weights")
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	small := append(testkit.Blobs(t, 400, 30, 5), "network.layers=[70, 90]", "train.batch=40")
	for name, x := range map[string]*experiment.Experiment{
		"mnist": testkit.Start(t, 2, "mnist", small...), "deep": testkit.Start(t, 2, "deep", small...),
		"paper": testkit.Start(t, 2, "paper", small...), "cuba": testkit.Start(t, 2, "cuba"), "brunel": testkit.Start(t, 2, "brunel"),
		"lif": testkit.Start(t, 2, "mnist", append(small, "network.neuron=lif", "network.encoder=poisson")...),
	} {
		if n := testing.AllocsPerRun(20, func() { _, err := x.Step(); testkit.Must(t, err) }); n > 0 {
			t.Errorf("a step of %s allocates %g times", name, n)
		}
	}
}

func TestNegativesAreNeverTheTrueLabel(t *testing.T) {
	const classes, batch, batches = 5, 500, 200
	for _, kind := range []string{"uniform", "hard"} {
		x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, batch, 8, classes),
			"network.layers=[8]", "trial.negatives="+kind, "train.batch=500", "train.epochs=200")...)
		var offsets [classes]int
		for range batches {
			testkit.Train(t, x)
			labels := &x.Network.Populations[networks.Label].Latest().Activity
			for row := range batch {
				offsets[(slices.Index(labels.Row(batch+row), 1)-slices.Index(labels.Row(row), 1)+classes)%classes]++
			}
		}
		if offsets[0] != 0 {
			t.Errorf("%d %s negatives were true", offsets[0], kind)
		}
		// Four standard deviations of a binomial count are 548.
		if kind == "uniform" && (slices.Min(offsets[1:]) < 25_000-548 || slices.Max(offsets[1:]) > 25_000+548) {
			t.Errorf("uniform negatives fell as %v", offsets)
		}
	}
}

func TestAnEpochShowsEveryRowOnce(t *testing.T) {
	x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 50, 3, 2), "network.layers=[4]", "train.batch=16", "train.epochs=2.5")...)
	var shown []float32
	for x.Phase() == experiment.Training {
		testkit.Train(t, x)
		images := &x.Network.Populations[networks.Image].Latest().Activity
		for row := range images.Rows {
			shown = append(shown, images.At(row, 0))
		}
	}
	if _, total := x.Progress(); len(shown) != 132 || total != 132 || slices.Equal(shown[:50], shown[50:100]) {
		t.Fatalf("showed %d of %d trials: %v", len(shown), total, shown)
	}
	first, second := slices.Sorted(slices.Values(shown[:50])), slices.Sorted(slices.Values(shown[50:100]))
	if !slices.Equal(first, second) || len(slices.Compact(first)) != 50 {
		t.Error("the epochs are not permutations of the rows")
	}
}

func TestAForkContinuesLikeItsOrigin(t *testing.T) {
	settings := append(testkit.Blobs(t, 120, 10, 3), "network.layers=[20, 20]", "train.batch=20", "train.epochs=2")
	origin, fork := testkit.Start(t, 1, "mnist", settings...), testkit.Start(t, 2, "mnist", settings...)
	for range 4 {
		testkit.Train(t, origin)
	}
	testkit.Must(t, fork.Network.Restore(origin.Network.Save(sim.WholeRun)))
	_, want := finish(t, origin)
	if _, got := finish(t, fork); got != want {
		t.Error("the weights differ")
	}
}

// The two classes have the same frames, in opposite order.
func TestStimuliCanChangeWithinATrial(t *testing.T) {
	movies, labels := make([][][]float32, 400), make([]int64, 400)
	for row := range movies {
		movies[row], labels[row] = [][]float32{{1, 0}, {0, 1}}, int64(row%2)
		if row%2 == 1 {
			slices.Reverse(movies[row])
		}
	}
	settings := []string{"data.kind=npz", "data.path=" + testkit.NPZ(t, map[string]any{"x_train": movies, "y_train": labels}),
		"data.normalize=false", "network.layers=[40]", "train.batch=10", "train.epochs=30", "data.frame=14ms",
		`record.x={kind="activity", population="image", neurons=[0], interval="7ms"}`}
	x := testkit.Start(t, 1, "mnist", settings...)
	tables := testkit.Record(x)
	if accuracy, _ := finish(t, x); accuracy != 1 {
		t.Errorf("the accuracy is %g", accuracy)
	}
	for _, row := range tables["x"] {
		if first := row["time_ms"] <= 14; (row["activity"] == 1) != (first == (row["true_label"] == 0)) {
			t.Fatalf("showed %v", row)
		}
	}
	testkit.Refused(t, "mnist", append(settings, "data.frame=10ms"), "data.frame: 2 steps of 10ms do not fill")
}

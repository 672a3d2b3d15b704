package cmd_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/data"
)

// authorsRun is one of testdata/iff_*.json.
type authorsRun struct {
	Sizes        []int
	Classes      int
	Presentation int `json:"presentation_steps"`
	Processing   int `json:"processing_steps"`
	Theta        float64
	Rate         float64                  `json:"learning_rate"`
	Before       []map[string][][]float32 `json:"weights_before"`
	After        []map[string][][]float32 `json:"weights_after"`
	Batches      []struct {
		Images    [][]float32
		Labels    []int64
		Negatives []int64       `json:"negative_labels"`
		Positive  [][][]float64 `json:"last_positive_activity"`
		Negative  [][][]float64 `json:"last_negative_activity"`
	}
	Test struct {
		Images, Surprise [][]float32
		Window           [2]int
	}
}

func byName(layers []map[string][][]float32) map[string]any {
	arrays := map[string]any{}
	for i, layer := range layers {
		for role, weights := range layer {
			arrays[fmt.Sprintf("layer%d.%s", i+1, role)] = weights
		}
	}
	return arrays
}

func (a *authorsRun) settings(t *testing.T) []string {
	var images [][]float32
	var labels, negatives []int64
	for _, batch := range a.Batches {
		images, labels, negatives = append(images, batch.Images...), append(labels, batch.Labels...), append(negatives, batch.Negatives...)
	}
	layers := make([]string, len(a.Sizes))
	for i := range layers {
		layers[i] = fmt.Sprintf(`"layer%d"`, i+1)
	}
	return []string{
		fmt.Sprintf(`record.last={kind="activity", population=[%s], interval="%dms"}`, strings.Join(layers, ","), a.Presentation+a.Processing),
		"data.kind=npz", "data.normalize=false", "data.shuffle=false", "trial.negatives=given", "train.epochs=1",
		"data.path=" + testkit.NPZ(t, map[string]any{
			"x_train": images, "y_train": labels, "y_negative": negatives,
			"x_test": a.Test.Images, "y_test": make([]int64, len(a.Test.Images)),
		}),
		"network.weights=" + testkit.NPZ(t, byName(a.Before)),
		"network.layers=" + strings.ReplaceAll(fmt.Sprint(a.Sizes), " ", ","),
		fmt.Sprint("data.classes=", a.Classes), fmt.Sprint("train.batch=", len(a.Batches[0].Labels)),
		fmt.Sprint("plasticity.iff.theta=", a.Theta), fmt.Sprint("plasticity.iff.optimizer.rate=", a.Rate),
		fmt.Sprintf("trial.presentation=%dms", a.Presentation), fmt.Sprintf("trial.processing=%dms", a.Processing),
		fmt.Sprintf(`trial.readout=["%dms", "%dms"]`, a.Test.Window[0], a.Test.Window[1]+1),
	}
}

// within checks two lists of numbers against each other.
func within[T float32 | float64](t *testing.T, what string, got, want []T, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d:\n%v\n%v", what, len(got), len(want), got, want)
	}
	worst := 0.0
	for i := range got {
		worst = max(worst, math.Abs(float64(got[i]-want[i])))
	}
	if t.Logf("%s: within %.1g", what, worst); !(worst <= tolerance) {
		t.Errorf("%s: off by %g, want at most %g", what, worst, tolerance)
	}
}

func TestPaperReproducesTheAuthorsCode(t *testing.T) {
	for _, name := range []string{"one_layer", "three_layers", "five_layers"} {
		t.Run(name, func(t *testing.T) {
			want := readJSON[authorsRun](t, "testdata/iff_"+name+".json")
			dir, _ := run(t, "paper", want.settings(t)...)

			arrays, err := data.OpenNPZ(filepath.Join(dir, rundir.WeightsFile), func(name string) bool { return !strings.Contains(name, "/") })
			testkit.Must(t, err)
			for key, weights := range byName(want.After) {
				got, err := arrays[key].Floats()
				testkit.Must(t, err)
				within(t, key, got, slices.Concat(weights.([][]float32)...), 2e-5)
			}
			var activity []float64
			for _, batch := range want.Batches {
				for layer := range want.Sizes {
					activity = append(activity, slices.Concat(slices.Concat(batch.Positive[layer], batch.Negative[layer])...)...)
				}
			}
			within(t, "activity", column(t, dir, "last", "activity"), activity, 2e-4)
			var surprise []float32
			for _, row := range readTable[struct {
				Surprise float32 `parquet:"surprise"`
			}](t, dir, "test") {
				surprise = append(surprise, row.Surprise)
			}
			within(t, "surprise", surprise, slices.Concat(want.Test.Surprise...), 2e-5)
		})
	}
}

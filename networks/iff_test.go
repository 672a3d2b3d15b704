package networks_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks"
)

func flat(rows [][]float32) (values []float64) {
	for _, value := range slices.Concat(rows...) {
		values = append(values, float64(value))
	}
	return values
}

func TestStartingWeightsAreTheAuthors(t *testing.T) {
	n := testkit.Start(t, 2, "paper", append(testkit.Blobs(t, 40, 96, 40), "network.layers=[100, 175]")...).Network
	for name, bound := range map[string]float64{"layer1.forward": math.Sqrt(6.0 / 96), "layer1.backward": 0.05 * 2} {
		w := flat(n.Weights(name))
		if low, high := slices.Min(w)/bound, slices.Max(w)/bound; low < -1 || low > -0.99 || high > 1 || high < 0.99 {
			t.Errorf("%s spans %g to %g of its bound", name, low, high)
		}
	}
	if mean, deviation := stat.MeanStdDev(flat(n.Weights("layer2.backward")), nil); math.Abs(mean) > 0.03 || math.Abs(deviation/(3*math.Sqrt(2.0/40))-1) > 0.03 {
		t.Errorf("the label's weights have mean %g and deviation %g", mean, deviation)
	}
	lateral, square := mat.NewDense(175, 175, flat(n.Weights("layer2.lateral"))), new(mat.Dense)
	square.Mul(lateral, lateral.T())
	if !mat.EqualApprox(square, mat.NewDiagDense(175, slices.Repeat([]float64{2}, 175)), 1e-5) {
		t.Error("the lateral weights are not orthogonal times √2")
	}
	// The trace of a uniformly drawn orthogonal matrix is a standard normal number.
	if trace := lateral.Trace() / math.Sqrt2; math.Abs(trace) > 4 {
		t.Errorf("their trace is %g", trace)
	}
}

func TestWeightsThatDoNotFitAreRefused(t *testing.T) {
	for want, arrays := range map[string]map[string]any{
		`did you mean "layer1.forward"?`:                       {"layer1.forwrd": [][]float32{{1}}},
		"has shape [1 2]; want [pre post], which is [784 256]": {"layer1.forward": [][]float32{{1, 2}}},
	} {
		testkit.Refused(t, "mnist", []string{"network.weights=" + testkit.NPZ(t, arrays)}, "network.weights", want)
	}
}

func TestNamesCountTheirNumbers(t *testing.T) {
	got := networks.Names(map[string]int{"layer10": 0, "layer2.b": 0, "layer2.a": 0, "exc": 0, "layer": 0})
	if want := []string{"exc", "layer", "layer2.a", "layer2.b", "layer10"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

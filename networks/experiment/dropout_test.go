package experiment_test

import (
	"math"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

// A leaky unit is exactly zero only without any drive.
func TestDropoutSilencesAShareInBothTrialsOfAStimulus(t *testing.T) {
	const batch, width, share = 50, 200, 0.3
	settings := append(testkit.Blobs(t, 2*batch, 10, 3), "network.layers=[200]", "train.batch=50", "train.epochs=1", "train.dropout=0.3")
	x := testkit.Start(t, 2, "mnist", settings...)
	var earlier [batch][width]bool
	silent, twice := 0.0, 0.0
	for range 2 {
		testkit.Train(t, x)
		activity := &x.Network.Readout[0].Latest().Activity
		for row := range batch {
			for i, value := range activity.Row(row) {
				if (value == 0) != (activity.At(batch+row, i) == 0) {
					t.Fatalf("neuron %d is silent in only one trial of stimulus %d", i, row)
				}
				if value == 0 && earlier[row][i] {
					twice++
				}
				if earlier[row][i] = value == 0; value == 0 {
					silent++
				}
			}
		}
	}
	if silent, twice = silent/(2*batch*width), twice/(batch*width); math.Abs(silent-share) > 0.015 || math.Abs(twice-share*share) > 0.015 {
		t.Errorf("%g were silent, and %g in both batches; want %g and its square", silent, twice, share)
	}
	_, weights := finish(t, x)
	observer, _ := x.Observer()
	for _, value := range observer.Readout[0].Latest().Activity.Values() {
		if value == 0 {
			t.Fatal("a neuron was silent in the test")
		}
	}
	if _, alone := finish(t, testkit.Start(t, 1, "mnist", settings...)); alone != weights {
		t.Error("the weights depend on the number of workers")
	}
}

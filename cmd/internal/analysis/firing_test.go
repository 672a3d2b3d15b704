package analysis_test

import (
	"math"
	"testing"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/sim"
)

// Twenty neurons fire for 20 s, on a grid of 0.1 ms.
func TestFiringTellsClocksFromChanceAndVolleysFromNone(t *testing.T) {
	chance := func(stream, tick int, hertz float64) bool {
		return sim.Seed(int64(stream)).At(int64(tick)).Uniform() < hertz/1e4
	}
	for name, c := range map[string]struct {
		fires                   func(neuron, tick int) bool
		irregularity, synchrony float64
	}{
		"independent":      {func(neuron, tick int) bool { return chance(neuron, tick, 20) }, 1, 0},
		"a shared quarter": {func(neuron, tick int) bool { return chance(neuron, tick, 15) || chance(-1, tick, 5) }, 1, 0.25},
		"clocks in step":   {func(_, tick int) bool { return tick%500 == 0 }, 0, 1},
	} {
		f := analysis.NewFiring(0, 20_000, 3)
		for tick := 1; tick <= 200_000; tick++ {
			for neuron := range 20 {
				if c.fires(neuron, tick) {
					f.Add(2*neuron, float64(tick)/10)
				}
			}
		}
		irregularity, neurons := f.Irregularity()
		if neurons != 20 || math.Abs(f.Rate(20)-20) > 1.5 || math.Abs(irregularity-c.irregularity) > 0.06 || math.Abs(f.Synchrony()-c.synchrony) > 0.005+c.synchrony/5 {
			t.Errorf("%s: %g Hz, irregularity %g, synchrony %g", name, f.Rate(20), irregularity, f.Synchrony())
		}
	}
	lone := analysis.NewFiring(0, 100, 3)
	lone.Add(0, 5)
	if irregularity, _ := lone.Irregularity(); !math.IsNaN(irregularity) || !math.IsNaN(lone.Synchrony()) {
		t.Error("one spike has an irregularity or a synchrony")
	}
}

package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestAnIntervalIsStudents(t *testing.T) {
	// The mean is 3, the standard error √½, and t(0.975, 4) is 2.776445.
	if got := fmt.Sprintf("%.5f", Mean([]float64{1, 2, 3, 4, 5})); got != "3.00000 [1.03676, 4.96324]" {
		t.Errorf("got %s", got)
	}
	if text, err := Mean([]float64{2}).MarshalJSON(); err != nil || string(text) != `{"mean":2,"low":null,"high":null,"confidence":0.95}` {
		t.Errorf("one value gives %s, error %v", text, err)
	}
}

// effect is an arm's true difference of suppression, and ratio of unexpected responses.
type effect struct{ difference, ratio float64 }

// simulate gives five seeds a large spread of their own, which only pairing removes.
func simulate(rng *rand.Rand, noise float64, effects ...effect) *Results {
	var probes []Probe
	for seed := range int64(5) {
		own := rng.NormFloat64()
		probes = append(probes, Probe{Seed: seed})
		for i, e := range append([]effect{{0, 1}}, effects...) {
			probes = append(probes, Probe{
				Seed: seed, Arm: fmt.Sprint(i), Suppression: own + e.difference + noise*rng.NormFloat64(),
				Unexpected: e.ratio * math.Exp(own+noise*rng.NormFloat64()),
			})
		}
	}
	return Judge(probes, "0")
}

func TestIntervalsCoverAtTheirStatedRate(t *testing.T) {
	const runs = 2000
	for name, effects := range map[string][]effect{
		"no effect": {{0, 1}, {0, 1}, {0, 1}, {0, 1}}, "one arm": {{-0.3, 0.9}},
		"mixed": {{-0.3, 1}, {-0.05, 2}, {0, 1}, {0, Margin}},
	} {
		var missed, stated [2]float64
		rng := rand.New(rand.NewPCG(1, 2)) // one for each case, as their order varies
		falseClaims := 0.0
		for range runs {
			r, falseClaim := simulate(rng, 0.03, effects...), false
			for i, e := range effects {
				o := r.Arms[fmt.Sprint(i+1)]
				for j, truth := range []float64{e.difference, e.ratio} {
					interval := []Interval{o.Difference, o.Ratio}[j]
					if stated[j] += 1 - interval.Confidence; truth < interval.Low || truth > interval.High {
						missed[j]++
						falseClaim = falseClaim || j == 0 && truth == 0
					}
				}
			}
			if falseClaim {
				falseClaims++
			}
		}
		t.Logf("%s: missed %v, stated %.0f, false claims in %.3f of runs", name, missed, stated, falseClaims/runs)
		for j := range missed {
			// Across several arms the correction may be conservative. For one it is exact.
			if excess := (missed[j] - stated[j]) / math.Sqrt(stated[j]); excess > 3 || len(effects) == 1 && excess < -3 {
				t.Errorf("%s: %g intervals missed, and their confidence says %g", name, missed[j], stated[j])
			}
		}
		if falseClaims > Alpha*runs+3*math.Sqrt(Alpha*runs) {
			t.Errorf("%s: %g of %d runs claim a difference that is not there", name, falseClaims, runs)
		}
	}
}

func TestAbsenceOfSignificanceIsNotEquivalence(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		effect
		noise float64
		want  Answer
	}{
		{effect{-0.3, 1}, 0.01, Yes}, {effect{-0.3, 0.5}, 0.01, No}, {effect{-0.3, 2}, 0.01, No}, {effect{0.3, 1}, 0.01, No},
		{effect{0, 1}, 0, No}, {effect{0, 1}, 0.01, Inconclusive}, {effect{-5, 1}, 0.4, Inconclusive},
	} {
		if o := simulate(rng, c.noise, c.effect).Arms["1"]; o.Supports != c.want {
			t.Errorf("%+v: %s, from %.2f and %.2f", c, o.Supports, o.Difference, o.Ratio)
		}
	}
}

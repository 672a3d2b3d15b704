package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var names = []string{"a", "b", "c", "d", "e"}

// planted returns five layers of 2,000 noisy trials, sampled every 2 ms.
func planted(rng *rand.Rand, shape Shape, signal func(layer int, time float64) float64) Cascade {
	cascade := Cascade{Layers: names, Step: 2, Shape: shape}
	for layer := range names {
		c := NewCurve(40)
		for trial := range 2000 {
			for sample := range 40 {
				c.Add(trial%Blocks, sample, 3+signal(layer, float64(2*sample))+0.05*rng.NormFloat64())
			}
		}
		cascade.Curves = append(cascade.Curves, c)
	}
	return cascade
}

func ramp(time, start, length float64) float64 { return min(max((time-start)/length, 0), 1) }

// Each place's ramp starts at 10 + 5·place ms, and takes 20 ms to reach 2 - 0.3·place.
func TestCascadesRecoverPlantedOrdersAndTimes(t *testing.T) {
	// A peak slope is the greatest of ten noisy ones, each with this standard error.
	slopeError := 0.05 * math.Sqrt(2.0/2000) / 2
	for want, places := range map[string][]float64{BottomUp: {0, 1, 2, 3, 4}, TopDown: {4, 3, 2, 1, 0}, Unordered: {1, 4, 2, 0, 3}} {
		for _, c := range []struct {
			sign  float64
			shape Shape
		}{{1, Rise}, {-1, Fall}, {1, lastingRise}, {-1, lastingFall}} {
			rng := rand.New(rand.NewPCG(1, 2)) // one for each case, as their order varies
			timings, orders := planted(rng, c.shape, func(layer int, time float64) float64 {
				return c.sign * (2 - 0.3*places[layer]) * ramp(time, 10+5*places[layer], 20)
			}).Measure()
			for _, o := range orders {
				if o.Order != want {
					t.Errorf("%s: %+v", want, o)
				}
			}
			for _, got := range timings {
				place := places[slices.Index(names, got.Layer)]
				truth := map[string]float64{Onset: 11 + 5*place, HalfRise: 20 + 5*place, Amplitude: 2 - 0.3*place, PeakSlope: (2 - 0.3*place) / 20}[got.Measure]
				tolerance := 0.05 * truth
				if got.Measure == PeakSlope {
					tolerance = 4 * slopeError
				}
				if math.Abs(got.Mean-truth) > tolerance || !(got.Low <= got.High) {
					t.Errorf("%s: %+v, want %g", want, got, truth)
				}
			}
		}
	}
}

func TestNoiseHasNoOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		for _, shape := range []Shape{Rise, Fall, lastingRise, lastingFall} {
			_, orders := planted(rng, shape, func(int, float64) float64 { return 0 }).Measure()
			for _, o := range orders {
				if o.Order != Inconclusive || o.is(BottomUp).verdict != NotTested {
					t.Errorf("%+v", o)
				}
			}
		}
	}
}

func TestADipIsNoLastingFall(t *testing.T) {
	dip := func(layer int, time float64) float64 {
		start := 10 + 5*float64(layer)
		return ramp(time, start+10, 10) - ramp(time, start, 10)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	_, brief := planted(rng, Fall, dip).Measure()
	_, lasting := planted(rng, lastingFall, dip).Measure()
	if brief[1].Order != BottomUp || lasting[1].Layers != 0 {
		t.Errorf("any fall gives %+v, and a lasting one %+v", brief[1], lasting[1])
	}
}

func TestAnOrderNeedsALeastLagAndALeastResponse(t *testing.T) {
	for _, c := range []struct {
		lag, least float64
		want       string
	}{{1, 0.5, BottomUp}, {0.3, 0.5, Unordered}, {1, 1.5, Inconclusive}} {
		cascade := planted(rand.New(rand.NewPCG(1, 2)), Rise, func(layer int, time float64) float64 {
			return ramp(time, 10+c.lag*float64(layer), 10)
		})
		cascade.Least = slices.Repeat([]float64{c.least}, len(names))
		if _, orders := cascade.Measure(); orders[1].Order != c.want {
			t.Errorf("%+v: %+v", c, orders[1])
		}
	}
}

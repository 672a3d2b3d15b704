package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// planted returns five layers of 2,000 noisy trials, sampled every 2 ms.
func planted(rng *rand.Rand, signal func(layer, time float64) float64) (curves []*Curve) {
	for layer := range 5 {
		c := NewCurve(40)
		for trial := range 2000 {
			for sample := range 40 {
				c.Add(trial%Blocks, sample, 3+signal(float64(layer), float64(2*sample))+0.05*rng.NormFloat64())
			}
		}
		curves = append(curves, c)
	}
	return curves
}

var names = []string{"a", "b", "c", "d", "e"}

// Each place's ramp starts at 10 + 5·place ms, and takes 20 ms to reach 2 - 0.3·place.
func TestCascadesRecoverPlantedOrdersAndTimes(t *testing.T) {
	// A peak slope is the greatest of ten noisy ones, each with this standard error.
	slopeError := 0.05 * math.Sqrt(2.0/2000) / 2
	for want, places := range map[string][]float64{BottomUp: {0, 1, 2, 3, 4}, TopDown: {4, 3, 2, 1, 0}, Unordered: {1, 4, 2, 0, 3}} {
		for sign, shape := range map[float64]func([]float64){1: Rise, -1: Fall} {
			rng := rand.New(rand.NewPCG(1, 2)) // one for each case, as their order varies
			timings, orders := Cascade("", names, planted(rng, func(layer, time float64) float64 {
				place := places[int(layer)]
				return sign * (2 - 0.3*place) * min(max((time-10-5*place)/20, 0), 1)
			}), 2, shape)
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

func TestNoiseIsInconclusive(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		curves := planted(rng, func(float64, float64) float64 { return 0 })
		for _, shape := range []func([]float64){Rise, Fall} {
			_, orders := Cascade("", names, curves, 2, shape)
			for _, o := range orders {
				if claim := Ordered("", "", o); o.Order != Inconclusive || claim.Verdict != Inconclusive {
					t.Errorf("%+v", o)
				}
			}
		}
	}
}

func TestAClaimAboutEveryLayer(t *testing.T) {
	above, across, below := verdict.Interval{Low: 2, High: 3}, verdict.Interval{Low: 0, High: 3}, verdict.Interval{Low: -1, High: 0.5}
	for want, intervals := range map[string][]verdict.Interval{Holds: {above, above}, Inconclusive: {above, across}, Fails: {across, below, above}} {
		if got := Beyond("", "", "", Above(1), intervals); got.Verdict != want {
			t.Errorf("%v: %+v", intervals, got)
		}
	}
}

func TestComponentsRecoverPlantedAxes(t *testing.T) {
	rng, c, x := rand.New(rand.NewPCG(1, 2)), newComponents(3, 100), tensor.NewMatrix(100, 3)
	for range 200 {
		for row := range 100 {
			a, b := 3*rng.NormFloat64(), rng.NormFloat64()
			copy(x.Row(row), []float32{float32(1000 + 0.6*a - 0.8*b), float32(0.8*a + 0.6*b), 7})
		}
		c.add(tensor.NewPool(1), x, 100)
	}
	testkit.Must(t, c.solve())
	scores := tensor.NewMatrix(1, 3)
	c.project(tensor.NewPool(1), scores, &tensor.Matrix{Rows: 1, Cols: 3, Data: []float32{1003, 4, 7}})
	if math.Abs(c.variances[0]-9) > 0.3 || math.Abs(c.variances[1]-1) > 0.05 || math.Abs(math.Abs(float64(scores.Data[0]))-5) > 0.1 || math.Abs(c.dimensions()-100.0/82) > 0.02 {
		t.Errorf("variances %v, scores %v, dimensions %g", c.variances, scores.Data, c.dimensions())
	}
}

func TestDecodersLearnWhatTheyCanAndNoMore(t *testing.T) {
	const n = 6000
	rng := rand.New(rand.NewPCG(1, 2))
	x := tensor.NewMatrix(2*n, 3)
	for i := range x.Data {
		x.Data[i] = float32(rng.NormFloat64())
	}
	xor := func(i int) int { return int(hit(int(math.Copysign(1, float64(x.At(i, 0)*x.At(i, 1)))), 1)) }
	for name, c := range map[string]struct {
		sizes     []int
		truth     func(i int) int
		low, high float64
	}{
		"xor": {[]int{3, hiddenUnits, 2}, xor, 0.95, 1}, "linear xor": {[]int{3, 2}, xor, 0.4, 0.65},
		"linear": {[]int{3, 2}, func(i int) int { return int(max(0, math.Copysign(1, float64(x.At(i, 2)-0.5)))) }, 0.97, 1},
		"noise":  {[]int{3, hiddenUnits, 2}, func(int) int { return rng.IntN(2) }, 0.47, 0.53},
	} {
		d, correct := newDecoder(1, c.sizes...), 0.0
		d.learn(n, func(f []float32, i int) { copy(f, x.Row(i)) }, c.truth, 1)
		d.classify(n, func(f []float32, i int) { copy(f, x.Row(n+i)) }, func(i, class int) { correct += hit(class, c.truth(n+i)) / n })
		if correct < c.low || correct > c.high+1e-9 {
			t.Errorf("%s: accuracy %g", name, correct)
		}
	}
}

// A wave of linear copies runs through three populations, upwards or downwards,
// each of which also gets its input a second time, halved and negated.
func wave(t *testing.T, first, last string) *Results {
	text := `data = { kind = "npz", normalize = false }
trial = { presentation = "1ms", processing = "8ms" }
train.epochs = 0
neuron.copy = { kind = "rate", transfer = "linear", damping = 1 }
population = { p1 = { size = 4, neuron = "copy" }, p2 = { size = 4, neuron = "copy" }, p3 = { size = 4, neuron = "copy" } }
projection.in = { from = "label", to = "` + first + `", weight = 1, connect = { kind = "one-to-one" } }
projection.turn = { from = "` + first + `", to = "` + first + `", connect = { kind = "list", pre = [0, 1, 2, 3], post = [1, 2, 3, 0], weights = [1, 1, 1, -1] } }
projection."p2.forward" = { from = "` + first + `", to = "p2", weight = 2, connect = { kind = "one-to-one" } }
projection."p2.backward" = { from = "` + first + `", to = "p2", weight = -1, connect = { kind = "one-to-one" } }
projection.out = { from = "p2", to = "` + last + `", weight = 1, connect = { kind = "one-to-one" } }
`
	x := testkit.Start(t, 2, testkit.File(t, "wave.toml", text), testkit.Blobs(t, 400, 2, 4)...)
	if x.Phase() != experiment.Testing {
		t.Fatal(x.Phase())
	}
	r, err := Analyse(x)
	testkit.Must(t, err)
	return r
}

func TestAnalysesRecoverAPlantedNetwork(t *testing.T) {
	for lead, r := range map[float64]*Results{1: wave(t, "p1", "p3"), -1: wave(t, "p3", "p1")} {
		at := func(measure, part string) float64 {
			return r.Dynamics[slices.IndexFunc(r.Dynamics, func(p Point) bool {
				return p.Measure == measure && p.Layer == "p2" && p.Part == part && p.Polarity == Positive && p.Time == 5
			})].Mean
		}
		x := at(Activity, "")
		if math.Abs(at(Drive, "forward")/x-2) > 1e-5 || math.Abs(at(Drive, "backward")/x-1) > 1e-5 || math.Abs(at(Alignment, "backward·forward")+1) > 1e-5 || at(Decoding, "") < 0.99 {
			t.Errorf("activity %g, drives %g and %g, decoding %g", x, at(Drive, "forward"), at(Drive, "backward"), at(Decoding, ""))
		}
		checked := 0
		for _, s := range r.Similarity {
			if s.Upper-s.Lower == lead && min(s.Lower, s.Upper) > 1 {
				if checked++; math.Abs(s.Cosine-1) > 1e-5 || s.Difference <= 0 {
					t.Errorf("the copy a step later has %+v", s)
				}
			}
		}
		order := r.Orders[slices.IndexFunc(r.Orders, func(o Order) bool { return o.Cascade == Surprise && o.Measure == Onset })]
		if order.Tau != lead || checked == 0 {
			t.Errorf("the wave runs %g, and is found as %+v", lead, order)
		}
	}
}

package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/analysis/authors"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
)

var papersTrial = timeline{samples: authors.Steps, onset: authors.Onset, first: 1 - authors.Onset, step: 1}

// trialsAround returns 1,000 trials that scatter around a curve, raised to a power.
func trialsAround(rng *rand.Rand, mean []float64, power float64) *Curve {
	c := NewCurve(len(mean))
	for trial := range 1000 {
		for sample, value := range mean {
			c.Add(trial%Blocks, sample, math.Pow(value*(1+0.05*rng.NormFloat64()), power))
		}
	}
	return c
}

// activityOf stacks the given layers, each with the curves that of gives it.
func activityOf(layers []int, of func(polarity string, layer int) []float64) *activity {
	rng := rand.New(rand.NewPCG(1, 2))
	a := &activity{timeline: papersTrial}
	for _, layer := range layers {
		positive, negative := of(Positive, layer), of(Negative, layer)
		a.layers = append(a.layers, fmt.Sprint(layer))
		a.norms = append(a.norms, polarized{trialsAround(rng, positive, 1), trialsAround(rng, negative, 1)})
		a.surprises = append(a.surprises, polarized{trialsAround(rng, positive, 2), trialsAround(rng, negative, 2)})
	}
	return a
}

func theAuthors(polarity string, layer int) []float64 {
	return authors.Curve(Activity, polarity, layer)
}

func verdictsOn(a *activity) (verdicts []string) {
	_, orders := measureAll(a.cascades())
	for _, c := range a.claims(orders) {
		verdicts = append(verdicts, c.Verdict)
	}
	return verdicts
}

// The first claim is suppression, and the other three are orders.
func TestTheRulesOnTheAuthorsCurves(t *testing.T) {
	swapped := func(polarity string, layer int) []float64 {
		return theAuthors(map[string]string{Positive: Negative, Negative: Positive}[polarity], layer)
	}
	noise := func(string, int) []float64 { return slices.Repeat([]float64{1}, authors.Steps) }
	for name, c := range map[string]struct {
		*activity
		want []string
	}{
		"as they are":      {activityOf([]int{1, 2, 3, 4, 5}, theAuthors), []string{Holds, Holds, Holds, Holds}},
		"layers reversed":  {activityOf([]int{5, 4, 3, 2, 1}, theAuthors), []string{Holds, Fails, Fails, Fails}},
		"two layers":       {activityOf([]int{1, 5}, theAuthors), []string{Holds, NotTested, NotTested, NotTested}},
		"labels exchanged": {activityOf([]int{1, 2, 3, 4, 5}, swapped), []string{Fails, NotTested, NotTested, NotTested}},
		"noise":            {activityOf([]int{1, 2, 3, 4, 5}, noise), []string{Fails, NotTested, NotTested, NotTested}},
	} {
		if got := verdictsOn(c.activity); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheAuthorsHalfFalls(t *testing.T) {
	// Steps from the start of the trial, read from the same curves independently.
	want := []float64{13.9, 13.9, 16.0, 17.8, 19.6}
	timings, _ := measureAll(activityOf([]int{1, 2, 3, 4, 5}, theAuthors).cascades())
	timings = slices.DeleteFunc(timings, func(t Timing) bool { return t.Cascade != Suppression || t.Measure != HalfRise })
	for layer, step := range want {
		if got := timings[layer].Mean - papersTrial.first; math.Abs(got-step) > 0.1 {
			t.Errorf("layer %d falls by half at step %.2f, want %g", layer+1, got, step)
		}
	}
}

func TestTheRulesOnTheAuthorsDecoding(t *testing.T) {
	for want, layers := range map[string][]int{BottomUp: {1, 2, 3, 4, 5}, TopDown: {5, 4, 3, 2, 1}} {
		rng := rand.New(rand.NewPCG(1, 2))
		var decoded []*Curve
		for _, layer := range layers {
			decoded = append(decoded, trialsAround(rng, authors.Curve(Decoding, Positive, layer), 1))
		}
		_, orders := measureAll(decodingCascades(papersTrial, names, decoded, 5))
		for _, cascade := range []string{DecodingRise, DecodingFall} {
			if o := find(orders, cascade, HalfRise); o.Order != want {
				t.Errorf("want %s, got %+v", want, o)
			}
		}
	}
}

func analyse(t *testing.T, source string, settings ...string) *Results {
	t.Helper()
	x := testkit.Start(t, 1, source, settings...)
	test, err := x.Run(t.Context())
	testkit.Must(t, err)
	o, _ := x.Observer()
	r, err := Analyse(t.Context(), o, test.Accuracy())
	testkit.Must(t, err)
	return r
}

func TestNoClaimHoldsForAnUntrainedNetwork(t *testing.T) {
	for _, c := range [][]string{
		{"cascade", "network.layers=[24, 24, 24, 24, 24]"},
		{"cascade", "network.layers=[24, 24, 24, 24, 24]", "network.neuron=lif"},
		{"deep", "network.layers=[24, 24, 24, 24, 24]"},
		{"pcn", "network.layers=[16, 16, 16]"},
		{"lpl", "network.layers=[32, 32]"},
	} {
		r := analyse(t, c[0], append(c[1:], "train.epochs=0", "data.validation=0", "data.train_limit=300", "data.test_limit=120")...)
		if len(r.Claims) == 0 || slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Verdict == Holds }) {
			t.Errorf("%v: %+v", c, r.Claims)
		}
		// The rules for order reject it by themselves, without looking at its accuracy.
		for _, cascade := range []string{Divergence, Surprise, Suppression} {
			if o := find(r.Orders, cascade, HalfRise); o.Order != Inconclusive {
				t.Errorf("%v: %+v", c, o)
			}
		}
	}
}

func TestNoClaimHoldsForANetworkTrainedOnNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := make([][]float32, 1500), make([]int64, 1500)
	for row := range x {
		y[row] = rng.Int64N(3)
		for range 8 {
			x[row] = append(x[row], float32(rng.NormFloat64()))
		}
	}
	path := testkit.NPZ(t, map[string]any{"x_train": x, "y_train": y})
	r := analyse(t, "cascade", "data.kind=npz", "data.path="+path, "network.layers=[24, 12, 12, 12, 12]", "train.epochs=5")
	if len(r.Claims) == 0 || slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Verdict == Holds }) {
		t.Errorf("%+v", r.Claims)
	}
}

func TestSuppressionHoldsForATrainedNetworkOfTwoLayersButNoOrder(t *testing.T) {
	r := analyse(t, "mnist", append(testkit.Blobs(t, 600, 12, 3), "network.layers=[24, 24]", "plasticity.iff.gain=1", "train.epochs=30")...)
	for _, c := range r.Claims {
		if strings.Contains(c.Claim, "lower layers") && c.Verdict != NotTested {
			t.Errorf("%+v", c)
		}
	}
	if r.Claims[0].Verdict != Holds || r.Digest.Layers["layer1"] < 0.3 || len(r.Digest.Tau) > 0 {
		t.Errorf("%+v, %+v", r.Claims[0], r.Digest)
	}
}

func TestAClaimAboutEveryLayer(t *testing.T) {
	over, across, under := verdict.Interval{Low: 2, High: 3}, verdict.Interval{Low: 0, High: 3}, verdict.Interval{Low: -1, High: 0.5}
	for want, intervals := range map[string][]verdict.Interval{Holds: {over, over}, Inconclusive: {over, across}, Fails: {across, under, over}, NotTested: nil} {
		if got := above(1).every("", intervals); got.verdict != want {
			t.Errorf("%v: %+v", intervals, got)
		}
	}
}

func TestVerdictsAcrossSeedsTakeASignTest(t *testing.T) {
	for _, c := range []struct {
		holds, fails, untested int
		want                   string
	}{
		{5, 0, 0, Holds}, {4, 0, 0, Inconclusive}, {4, 1, 0, Inconclusive}, {4, 0, 1, Inconclusive},
		{1, 7, 0, Fails}, {9, 1, 0, Holds}, {8, 2, 0, Inconclusive}, {0, 0, 2, NotTested},
	} {
		seeds := slices.Concat(
			slices.Repeat([]Claim{{Verdict: Holds}}, c.holds),
			slices.Repeat([]Claim{{Verdict: Fails}}, c.fails),
			slices.Repeat([]Claim{{Verdict: NotTested}}, c.untested))
		if got := AcrossSeeds(seeds); len(got) != 1 || got[0].Verdict != c.want {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}

package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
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
		probes = append(probes, Probe{Seed: seed, Group: All, Layer: "layer1"})
		for i, e := range append([]effect{{0, 1}}, effects...) {
			probes = append(probes, Probe{
				Seed: seed, Arm: fmt.Sprint(i), Group: All, Layer: "layer1", Weights: fmt.Sprint(i),
				Suppression:     0.5 + own/10 + e.difference + noise*rng.NormFloat64(),
				EarlyUnexpected: e.ratio * math.Exp(own+noise*rng.NormFloat64()),
			})
		}
	}
	return Judge(probes, "", "0")
}

func TestIntervalsCoverAtTheirStatedRate(t *testing.T) {
	const runs = 2000
	for name, effects := range map[string][]effect{
		"at the bound": slices.Repeat([]effect{{-LeastImpairment, 1}}, 4), "one arm": {{-0.3, 0.9}},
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
						falseClaim = falseClaim || j == 0 && truth == -LeastImpairment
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
		{effect{0, 1}, 0, No}, {effect{-0.01, 1}, 0.001, No}, {effect{0, 1}, 0.1, Inconclusive}, {effect{-1.5, 1}, 0.4, Inconclusive},
	} {
		if o := simulate(rng, c.noise, c.effect).Arms["1"]; o.Supports != c.want {
			t.Errorf("%+v: %s, from %.2f and %.2f", c, o.Supports, o.Difference, o.Ratio)
		}
	}
}

// twoLayers gives an arm's suppression in a quiet and a loud layer, over three seeds.
func twoLayers(arm, weights string, quiet, loud float64) (probes []Probe) {
	for seed := range int64(3) {
		jitter := 1 + 0.001*float64(seed)*float64(len(weights))
		for layer, p := range map[string]Probe{"quiet": {Suppression: quiet, Unexpected: 1}, "loud": {Suppression: loud, Unexpected: 100}} {
			p.Seed, p.Arm, p.Group, p.Layer, p.Weights = seed, arm, All, layer, weights
			p.Suppression *= jitter
			p.EarlyUnexpected = jitter
			probes = append(probes, p)
		}
		slices.SortFunc(probes[len(probes)-2:], func(a, b Probe) int { return strings.Compare(a.Layer, b.Layer) })
	}
	return probes
}

func TestEachLayerHasAVerdictAndAnEqualSay(t *testing.T) {
	probes := slices.Concat(twoLayers("", "", 0, 0), twoLayers("intact", "a", 0.6, 0.6), twoLayers("local", "bb", 0.1, 0.7), twoLayers("twin", "a", 0.6, 0.6))
	r := Judge(probes, "", "intact")
	local := r.Arms["local"]
	if math.Abs(local.Difference.Mean+0.2) > 0.01 || local.Supports != Yes || local.Layers["quiet"].Supports != Yes || local.Layers["loud"].Supports != No {
		t.Errorf("the arm has %+v, with %+v and %+v", local.Response, local.Layers["quiet"], local.Layers["loud"])
	}
	if r.Arms["twin"].Supports != Identical || r.Arms["intact"].Supports != "" {
		t.Errorf("a twin of the reference gets %q, and the reference %q", r.Arms["twin"].Supports, r.Arms["intact"].Supports)
	}
}

func TestArmsArePairedByTheSeedsThatBothFinished(t *testing.T) {
	probes := slices.Concat(twoLayers("", "", 0, 0), twoLayers("intact", "long hash", 0.6, 0.6), twoLayers("cut", "same size", 0.6, 0.6)[2:])
	if cut := Judge(probes, "", "intact").Arms["cut"]; cut.Seeds != 2 || cut.Difference.Mean != 0 {
		t.Errorf("got %+v", cut)
	}
	if lone := Judge(probes[:6:6], "", "intact"); len(lone.Arms) != 0 {
		t.Errorf("got %+v", lone)
	}
	withoutReference := slices.Concat(twoLayers("", "", 0, 0), twoLayers("cut", "a", 0.6, 0.6))
	if cut := Judge(withoutReference, "", "intact").Arms["cut"]; cut.Supports != Inconclusive {
		t.Errorf("got %+v", cut)
	}
}

func TestIntervalsStayWithinTheirRangeAndStillCover(t *testing.T) {
	if i := Mean([]float64{0.928, 0.976}).Within(Shares); !(i.Low > 0 && i.High < 1) || i.Mean != 0.952 {
		t.Errorf("two accuracies give %.3f", i)
	}
	const runs = 2000
	rng := rand.New(rand.NewPCG(1, 2))
	beta := distuv.Beta{Alpha: 38, Beta: 2, Src: rng}
	covered := 0.0
	for range runs {
		i := Mean([]float64{beta.Rand(), beta.Rand(), beta.Rand()}).Within(Shares)
		if i.Low < 0 || i.High > 1 {
			t.Fatalf("got %.3f", i)
		}
		if i.Low < beta.Mean() && beta.Mean() < i.High {
			covered++
		}
	}
	if covered/runs < 0.93 || covered/runs > 0.97 {
		t.Errorf("the intervals cover the mean in %g of runs", covered/runs)
	}
	// Wilson's interval for 8 of 10, as tables have it.
	if got := fmt.Sprintf("%.3f", Proportion(0.8, 10)); got != "0.800 [0.490, 0.943]" {
		t.Errorf("got %s", got)
	}
}

func TestEqualValuesArePrintedWithoutEnds(t *testing.T) {
	for want, values := range map[string][]float64{
		"0.1 [all equal]": {0.1, 0.1, 0.1},
		"2.0 [-0.5, 4.5]": {1, 2, 3},
		"1.0":             {1},
	} {
		got := fmt.Sprintf("%.1f", Mean(values))
		if got != want {
			t.Errorf("%v is printed as %q, want %q", values, got, want)
		}
	}
}

func TestAReferenceThatHasLearnedNothingRefutesNothing(t *testing.T) {
	for learned, want := range map[float64]Answer{0.02: NotTested, 0.4: No} {
		probes := slices.Concat(twoLayers("", "", 0, 0), twoLayers("intact", "a", learned, learned), twoLayers("sham", "bb", learned, learned))
		got := Judge(probes, "", "intact").Arms["sham"].Supports
		if got != want {
			t.Errorf("against a suppression of %g the verdict is %q, want %q", learned, got, want)
		}
	}
}

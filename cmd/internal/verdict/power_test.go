package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// normals returns n normal numbers. If exact, their mean is 0 and their deviation 1.
func normals(random *rand.Rand, n int, exact bool) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	for i := 0; exact && i < n; i++ {
		values[i] = (values[i] - mean) / deviation
	}
	return values
}

// indicesOf draws a contrast in some arms, each with a true index and a deviation.
func indicesOf(random *rand.Rand, seeds int, exact bool, deviation float64, arms map[string]float64) (rows []Contrast) {
	for _, arm := range []string{"a", "b", "c"} {
		mean, drawn := arms[arm]
		for seed, z := range normals(random, seeds, exact) {
			if drawn {
				at := Place{Seed: int64(seed), Arm: arm, Endpoint: true}
				rows = append(rows, Contrast{Place: at, Contrast: "x", Layer: All, Index: mean + deviation*z, Neurons: 1})
			}
		}
	}
	return rows
}

func needOf(t *testing.T, needs []Need, question, arm string, neurons int64) Need {
	t.Helper()
	i := slices.IndexFunc(needs, func(n Need) bool {
		return n.Question == question && n.Arm == arm && n.Layer == All && n.Neurons == neurons
	})
	if i < 0 || needs[i].Seeds == nil {
		t.Fatalf("no study of %s in %s among %+v", question, arm, needs)
	}
	return needs[i]
}

// checkPower runs many studies of the size that should reach a verdict four times in five.
func checkPower(t *testing.T, need Need, reaches func(seeds int) bool) {
	t.Helper()
	const studies = 600
	share := 0.0
	for range studies {
		if reaches(int(*need.Seeds)) {
			share += 1.0 / studies
		}
	}
	t.Logf("%s in %s, %q: %d seeds reach it in %.3f of the studies", need.Question, need.Arm, need.Verdict, *need.Seeds, share)
	if share < 0.75 || share > 0.88 {
		t.Error("want 0.8, or the little more that a whole number of seeds gives")
	}
}

func TestPredictedPowerOfAContrastMatchesSimulation(t *testing.T) {
	const deviation, noise = 0.05, 0.06
	random := rand.New(rand.NewPCG(1, 2))
	arms := map[string]float64{"a": 0.3, "b": 0.1, "c": 0.01}
	pilot := Pilot{Contrasts: indicesOf(random, 2000, true, deviation, arms), Reference: "c", Target: 0.8, Recordings: []Recording{{10, 20}}}
	for arm := range arms {
		pilot.Spreads = append(pilot.Spreads, Spread{Place: Place{Arm: arm}, Measure: "x", Layer: All, Neurons: 10, Recorded: 20, Variance: noise * noise})
	}
	needs := pilot.Needs()
	for _, c := range []struct {
		question, arm string
		neurons       int64
		verdict       Direction
	}{{IndexOf, "b", 0, Higher}, {IndexOf, "c", 0, Equal}, {ChangeOf, "b", 0, Higher}, {IndexOf, "b", 10, Higher}} {
		spread := deviation
		if c.neurons > 0 {
			spread = math.Hypot(deviation, noise)
		}
		checkPower(t, needOf(t, needs, c.question, c.arm, c.neurons), func(seeds int) bool {
			findings := JudgeContrasts(indicesOf(random, seeds, false, spread, arms), "c")
			f := findings[slices.IndexFunc(findings, func(f *Finding) bool { return f.Arm == c.arm })]
			return c.question == IndexOf && f.Verdict == c.verdict || c.question == ChangeOf && f.Change == c.verdict
		})
	}
}

func TestPredictedPowerOfPrediction1MatchesSimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	study := func(seeds int, exact bool) (probes []Probe) {
		add := func(arm string, suppression, logNorm, deviation float64) {
			norms := normals(random, seeds, exact)
			for seed, z := range normals(random, seeds, exact) {
				probes = append(probes, Probe{Seed: int64(seed), Arm: arm, Group: All, Layer: "layer", Weights: arm,
					Suppression: suppression + deviation*z, EarlyUnexpected: math.Exp(logNorm + 2*deviation*norms[seed])})
			}
		}
		add("", 0, 0, 0)
		add("intact", 0.5, 0, 0)
		add("spares", 0.4, -0.1, 0.06)
		add("abolishes", 0.2, -0.3, 0.06)
		return probes
	}
	needs := Pilot{Probes: study(5, true), Reference: "intact", Target: 0.8}.Needs()
	for _, arm := range []string{"abolishes", "spares"} {
		want := map[string]Answer{"spares": Yes, "abolishes": No}[arm]
		checkPower(t, needOf(t, needs, Prediction1, arm, 0), func(seeds int) bool {
			return Judge(study(seeds, false), "", "intact").Arms[arm].Supports == want
		})
	}
}

// The textbook case: a difference of one deviation between two groups takes 17 in each (Cohen 1988, table 2.4.1).
func TestSeparateGroupsNeedTheTextbookNumber(t *testing.T) {
	p := &planner{deviations: map[int][]float64{}}
	e := quantity{mean: LeastIndex + 0.1, paired: 0.01, apart: [2]float64{0.01, 0.01}, alpha: Alpha}
	f := p.forecastDirection(e)
	if apart, paired := *f.least(0.8, true), *f.least(0.8, false); apart != 17 || paired != 10 {
		t.Errorf("got %d in each group, and %d pairs; want 17 and 10", apart, paired)
	}
	e.mean = LeastIndex + 1e-4
	if p.forecastDirection(e).least(0.8, false) != nil {
		t.Error("a quantity at the bound has a study")
	}
}

func TestOneNetworkAndADoseGetNoVerdict(t *testing.T) {
	rows := indicesOf(rand.New(rand.NewPCG(5, 6)), 5, true, 0.01, map[string]float64{"a": 0.5})
	if got := JudgeContrasts(rows, "")[0].Verdict; got != Higher {
		t.Errorf("five seeds give %q", got)
	}
	if got := JudgeContrasts(rows[:1], "")[0].Verdict; got != "" {
		t.Errorf("one seed gives %q", got)
	}
	for i := range rows {
		rows[i].Dose = "1"
	}
	if got := JudgeContrasts(rows, "")[0].Verdict; got != "" {
		t.Errorf("a dose gives %q", got)
	}
}

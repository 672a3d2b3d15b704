package tensor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

func TestGatherIsAProductWithSpikeCounts(t *testing.T) {
	forEachKernel(t, func(t *rapid.T, rng *rand.Rand) {
		pre, post := rapid.IntRange(1, 30).Draw(t, "pre"), rapid.IntRange(1, 300).Draw(t, "post")
		w, counts, dst := randomMatrix(rng, pre, post), noise(rng, pre), noise(rng, post+1)
		list, spikes := []int32{}, mat.NewVecDense(pre, nil)
		for i := range pre {
			if rng.IntN(3) == 0 {
				list = append(list, int32(i))
				spikes.SetVec(i, float64(counts[i]))
			}
		}
		var want mat.VecDense
		want.MulVec(dense(w).T(), spikes)
		before := slices.Clone(dst)
		pack(w).Gather(dst[:post], list, counts, 0.5, 2)
		for j := range post {
			if !near(dst[j], float64(before[j])/2+2*want.AtVec(j), 1e-5) || dst[post] != before[post] {
				t.Fatalf("value %d is %g, or the one after the end changed", j, dst[j])
			}
		}
	})
}

// Small multiples of powers of two add up exactly, so all sets must agree bit
// for bit, and many neurons land exactly on the threshold.
func TestMembraneMatchesItsFormula(t *testing.T) {
	m := Membrane{
		Leak: -0.25, Bias: 0.5, DriveGain: 2, ExcGain: 1, ExcDecay: 0.5, InhGain: -1, InhDecay: 0.25,
		Floor: -1, Threshold: 3, AdaptationDecay: 0.5,
	}
	forEachKernel(t, func(t *rapid.T, rng *rand.Rand) {
		n := rapid.IntRange(1, 170).Draw(t, "n") + cachedCells*rng.IntN(2)
		var state, before [6][]float32
		for i := range state {
			before[i] = make([]float32, n)
			if i == 0 || rng.IntN(2) == 0 {
				for j := range n {
					before[i][j] = float32(rng.IntN(5))
				}
				state[i] = slices.Clone(before[i])
			}
		}
		lo := rng.IntN(min(n, 40))
		list := append(make([]int32, n), -7)[lo:]
		fired := list[:m.Step(list[:n-lo], &Cells{state[0], state[1], state[2], state[3], state[4], state[5]}, lo, n, 100+lo, 3, rng.IntN(2) == 0)]
		want := []int32{}
		for j := lo; j < n; j++ {
			v, free := before[0][j], before[4][j] <= 3
			if free {
				v = max(-1, 0.75*v+0.5+2*before[1][j]+before[2][j]-before[3][j])
			}
			if free && v >= 3+before[5][j]/2 {
				want = append(want, int32(100+j))
			}
			for i, value := range []float32{v, before[1][j], before[2][j] / 2, before[3][j] / 4, before[4][j], before[5][j] / 2} {
				if state[i] != nil && state[i][j] != value {
					t.Fatalf("variable %d of neuron %d is %g, want %g", i, j, state[i][j], value)
				}
			}
		}
		if !slices.Equal(fired, want) || list[n-lo] != -7 || !slices.Equal(state[0][:lo], before[0][:lo]) {
			t.Fatalf("%v fired, want %v", fired, want)
		}
	})
}

func TestPoissonIsTheSameUnderEverySetAndSplit(t *testing.T) {
	forEachKernel(t, func(t *rapid.T, rng *rand.Rand) {
		n, key := rapid.IntRange(1, 170).Draw(t, "n"), rng.Uint64()
		p, cut := NewPoisson(rapid.Float64Range(0, 5).Draw(t, "mean")), rng.IntN(n)
		want, wantList := make([]float32, n), make([]int32, n)
		wantList = wantList[:sampleGo(wantList, want, p.limits, uint32(key), uint32(key>>32), 0, true)]
		got, head, tail := make([]float32, n), make([]int32, cut), make([]int32, n-cut)
		list := slices.Concat(head[:p.Draw(head, got[:cut], key, 0)], tail[:p.Draw(tail, got[cut:], key, cut)])
		if !slices.Equal(got, want) || !slices.Equal(list, wantList) {
			t.Fatalf("got %v at %v, want %v at %v", got, list, want, wantList)
		}
	})
}

func TestPoissonCountsAreIndependentAndPoisson(t *testing.T) {
	const n = 400_000
	for _, mean := range []float64{0.01, 2, 300} {
		list, first, second := make([]int32, n), make([]float32, n), make([]float32, n)
		NewPoisson(mean).Draw(list, first, 0x9e3779b97f4a7c15, 0)
		NewPoisson(mean).Draw(list, second, 0x3c6ef372fe94f82a, 0)
		x, y, observed := widen(first), widen(second), map[float64]float64{}
		for _, count := range x {
			observed[count]++
		}
		chi, bins := 0.0, 0.0
		for count := 0.0; count < 500; count++ {
			if expected := n * (distuv.Poisson{Lambda: mean}).Prob(count); expected > 10 {
				chi, bins = chi+(observed[count]-expected)*(observed[count]/expected-1), bins+1
			}
		}
		if p := (distuv.ChiSquared{K: bins}).Survival(chi); p < 1e-4 {
			t.Errorf("mean %g: the counts fit with p = %g", mean, p)
		}
		for _, other := range [][]float64{x[1:], x[16:], y} {
			if r := stat.Correlation(x[:len(other)], other, nil); math.Abs(r) > 4/math.Sqrt(n) {
				t.Errorf("mean %g: counts correlate by %g", mean, r)
			}
		}
	}
}

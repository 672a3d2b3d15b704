package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// observations are features with their classes. The first so many teach, and the rest test.
type observations struct {
	x       [][]float32
	classes []int
	taught  int
}

func (o observations) decode(sizes ...int) (accuracy float64) {
	from := func(first int) features { return func(into []float32, i int) { copy(into, o.x[first+i]) } }
	surveyed := newMoments(sizes[0], 1000)
	surveyed.add(tensor.NewPool(1), 1000, from(0))
	d := newDecoder(1, surveyed.whitener(), sizes[1:]...)
	for first := 0; first < o.taught; first += 200 {
		d.learn(200, from(first), func(i int) int { return o.classes[first+i] }, 1-float64(first)/float64(o.taught))
	}
	tested := len(o.x) - o.taught
	d.classify(tested, from(o.taught), func(i, class int) { accuracy += hit(class, o.classes[o.taught+i]) })
	return accuracy / float64(tested)
}

// ridge regresses one-hot classes on standardised features, in closed form.
func (o observations) ridge(t *testing.T) (accuracy float64) {
	n, width := len(o.x), len(o.x[0])
	x := mat.NewDense(n, width+1, nil)
	y := mat.NewDense(o.taught, slices.Max(o.classes)+1, nil)
	for j := range width {
		column := make([]float64, n)
		for i := range n {
			column[i] = float64(o.x[i][j])
		}
		mean, deviation := stat.MeanStdDev(column[:o.taught], nil)
		for i, value := range column {
			x.Set(i, j, (value-mean)/max(deviation, 1e-12))
		}
	}
	x.SetCol(width, slices.Repeat([]float64{1}, n))
	for i, class := range o.classes[:o.taught] {
		y.Set(i, class, 1)
	}
	var gram, moments, weights, scores mat.Dense
	taught := x.Slice(0, o.taught, 0, width+1)
	gram.Mul(taught.T(), taught)
	moments.Mul(taught.T(), y)
	for j := range width {
		gram.Set(j, j, gram.At(j, j)+1)
	}
	testkit.Must(t, weights.Solve(&gram, &moments))
	scores.Mul(x, &weights)
	for i := o.taught; i < n; i++ {
		row := scores.RawRowView(i)
		accuracy += hit(slices.Index(row, slices.Max(row)), o.classes[i])
	}
	return accuracy / float64(n-o.taught)
}

func TestDecodersLearnWhatTheyCanAndNoMore(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	xor := func(x []float32) bool { return x[0]*x[1] > 0 }
	for _, c := range []struct {
		name      string
		sizes     []int
		truth     func(x []float32) bool
		low, high float64
	}{
		{"xor", []int{3, hiddenUnits, 2}, xor, 0.95, 1},
		{"linear xor", []int{3, 2}, xor, 0.4, 0.65},
		{"linear", []int{3, 2}, func(x []float32) bool { return x[2] > 0.5 }, 0.97, 1},
		{"noise", []int{3, hiddenUnits, 2}, func([]float32) bool { return rng.IntN(2) == 0 }, 0.47, 0.53},
	} {
		o := observations{taught: 6000, classes: make([]int, 12000)}
		for i := range o.classes {
			o.x = append(o.x, []float32{float32(rng.NormFloat64()), float32(rng.NormFloat64()), float32(rng.NormFloat64())})
			if c.truth(o.x[i]) {
				o.classes[i] = 1
			}
		}
		if accuracy := o.decode(c.sizes...); accuracy < c.low || accuracy > c.high {
			t.Errorf("%s: accuracy %g", c.name, accuracy)
		}
	}
}

// A suppressed layer's activity is a large constant with the class in its last digits.
func TestDecodersMatchRidgeRegressionOnBadlyScaledFeatures(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	o := observations{taught: 8000}
	for i := range 10000 {
		pattern := sim.Seed(int64(i % 10)).Rand()
		x := make([]float32, 40)
		for j := range x {
			x[j] = float32(-1 + math.Pow(10, -2-float64(j%3)/2)*(pattern.NormFloat64()+2*rng.NormFloat64()))
		}
		o.x = append(o.x, x)
		o.classes = append(o.classes, i%10)
	}
	ridge := o.ridge(t)
	if linear, hidden := o.decode(40, 10), o.decode(40, hiddenUnits, 10); ridge < 0.8 || min(linear, hidden) < ridge-0.02 {
		t.Errorf("ridge regression has %g, and the decoders %g and %g", ridge, linear, hidden)
	}
}

func TestTheAnalysisMatchesRidgeRegressionOnATrainedNetwork(t *testing.T) {
	x := testkit.Start(t, 1, "cascade", "network.layers=[48, 24, 24, 16, 16]", "analysis.probe=true",
		"train.epochs=1", "data.validation=0", "data.train_limit=10000", "data.test_limit=500")
	test, err := x.Run(t.Context())
	testkit.Must(t, err)
	observer, _ := x.Observer()
	r, err := Analyse(t.Context(), observer, test.Accuracy())
	testkit.Must(t, err)

	// Each layer's activity at every time, and just before the label.
	s := newSession(t.Context(), observer)
	always := make([]observations, len(s.Readout))
	before := make([]observations, len(s.Readout))
	collect := func(b *batch, sample int) {
		for l, layer := range s.Readout {
			for i := range b.stimuli {
				x := make([]float32, layer.Size)
				normalised(layer)(x, i)
				for o, wanted := range map[*observations]bool{&always[l]: b.split.Len() == 500 || (i+sample)%5 == 0, &before[l]: sample == s.onset-1} {
					if wanted {
						o.x = append(o.x, x)
						o.classes = append(o.classes, b.truth(i))
					}
				}
			}
		}
	}
	testkit.Must(t, s.stream(s.training(4000), s.schedule, collect))
	for l := range always {
		always[l].taught, before[l].taught = len(always[l].x), len(before[l].x)
	}
	testkit.Must(t, s.stream(trials{split: s.HeldOut, stimuli: s.allHeldOut().stimuli}, s.schedule, collect))
	for l, layer := range s.Readout {
		decoded := 0.0
		for _, p := range r.Dynamics {
			if p.Measure == Decoding && p.Layer == layer.Name {
				decoded += p.Mean / float64(s.samples)
			}
		}
		ridge, probeRidge := always[l].ridge(t), before[l].ridge(t)
		t.Logf("%s: decoder %.3f, ridge %.3f; probe %.3f, ridge %.3f", layer.Name, decoded, ridge, r.LinearProbe[l].Mean, probeRidge)
		if decoded < ridge-0.02 || r.LinearProbe[l].Mean < probeRidge-0.02 {
			t.Errorf("%s is decoded worse than by ridge regression", layer.Name)
		}
	}
}

func TestComponentsRecoverPlantedAxes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	m, x := newMoments(3, 100), tensor.NewMatrix(100, 3)
	for range 200 {
		for row := range 100 {
			a, b := 3*rng.NormFloat64(), rng.NormFloat64()
			copy(x.Row(row), []float32{float32(1000 + 0.6*a - 0.8*b), float32(0.8*a + 0.6*b), 7})
		}
		m.add(tensor.NewPool(1), 100, rowsOf(x))
	}
	c, err := m.components(maxComponents)
	testkit.Must(t, err)
	scores := tensor.NewMatrix(1, 3)
	c.project(tensor.NewPool(1), scores, &tensor.Matrix{Rows: 1, Cols: 3, Data: []float32{1003, 4, 7}})
	if math.Abs(c.variances[0]-9) > 0.3 || math.Abs(c.variances[1]-1) > 0.05 || math.Abs(math.Abs(float64(scores.Data[0]))-5) > 0.1 || math.Abs(c.dimensions()-100.0/82) > 0.02 {
		t.Errorf("variances %v, scores %v, dimensions %g", c.variances, scores.Data, c.dimensions())
	}
}

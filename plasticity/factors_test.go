package plasticity_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func wide(m *tensor.Matrix, rows int) *mat.Dense {
	d := mat.NewDense(rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.At(i, j)) }, d)
	return d
}

func agree(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if size := floats.Norm(want, 2); size < 1e-4 || floats.Distance(got, want, 2) > 2e-4*size {
		t.Errorf("%s is\n%.5f, want\n%.5f", what, got, want)
	}
}

// descended trains one batch at a rate of 1, and returns a projection's weights before, and its gradient.
func descended(t *testing.T, x *experiment.Experiment, name string) (before, gradient []float64) {
	before = flat(x, x.Network.Projection(name))
	testkit.Train(t, x)
	return before, floats.SubTo(make([]float64, len(before)), before, flat(x, x.Network.Projection(name)))
}

var central = &fd.Settings{Formula: fd.Central}

// squaredError is |target - φ(above·weights)|².
func squaredError(target, above mat.Matrix, weights []float64, transfer string) float64 {
	_, pre := above.Dims()
	var e mat.Dense
	e.Mul(above, mat.NewDense(pre, len(weights)/pre, weights))
	e.Apply(func(i, j int, u float64) float64 { return target.At(i, j) - transfers[transfer](u) }, &e)
	return e.Norm(2) * e.Norm(2)
}

func TestThePCNDescendsItsLossInBothPhases(t *testing.T) {
	const rows = 4
	for _, transfer := range []string{"leaky-relu", "sigmoid"} {
		settings := append(testkit.Blobs(t, rows, 5, 2), "network.layers=[4, 3]", "network.scale=1", "neuron.error.transfer="+transfer,
			`plasticity.pcn.optimizer={kind="sgd", rate=1}`, "plasticity.pcn.cooldown=0")
		x := testkit.Start(t, 1, "pcn", settings...)
		n := x.Network
		bottom := flat(x, n.Projection("error0.prediction"))
		weights, gradient := descended(t, x, "error1.prediction")
		delivered := func(name string) *mat.Dense {
			return wide(&n.Projection(name).Source.Frame(n.Projection(name).Delivered).Activity, rows)
		}
		image, value1, value2 := delivered("error0.target"), delivered("error1.target"), delivered("error1.prediction")
		agree(t, transfer+": learning", gradient, fd.Gradient(nil, func(w []float64) float64 {
			return squaredError(value1, value2, w, transfer) / (rows * 4)
		}, weights, central))

		// One more tick turns the errors of those values into their drive.
		longer := testkit.Start(t, 1, "pcn", append(settings, "trial.processing=21ms", "stage.training.plasticity=false")...)
		testkit.Train(t, longer)
		agree(t, transfer+": inference", wide(&longer.Network.Populations["value1"].Drive, rows).RawMatrix().Data, fd.Gradient(nil, func(v []float64) float64 {
			value := mat.NewDense(rows, 4, v)
			return -(squaredError(image, value, bottom, transfer) + squaredError(value, value2, weights, transfer)) / 2
		}, value1.RawMatrix().Data, central))
	}
}

// oneStep returns a linear layer that learns once, on the last step, and its
// activity as a function of the forward weights.
func oneStep(t *testing.T, rule string) (x *experiment.Experiment, weights, gradient []float64, activity func(w []float64) *mat.Dense) {
	x = testkit.Start(t, 1, "lpl", append(testkit.Blobs(t, 9, 4, 3), "network.layers=[5]", "neuron.rate.transfer=linear", "modulator.eta.onset=3ms",
		"plasticity.lpl="+rule, "plasticity.lpl.modulator=eta", `plasticity.lpl.optimizer={kind="sgd", rate=1}`)...)
	weights, gradient = descended(t, x, "layer1.forward")
	return x, weights, gradient, func(w []float64) *mat.Dense {
		var moved mat.Dense
		moved.Mul(wide(&x.Network.Populations["image"].Latest().Activity, 9), mat.NewDense(4, 5, floats.SubTo(make([]float64, 20), w, weights)))
		moved.Scale(0.7, &moved)
		moved.Add(&moved, wide(&x.Network.Populations["layer1"].Latest().Activity, 9))
		return &moved
	}
}

func TestLPLDescendsItsLoss(t *testing.T) {
	t.Run("without suppression", func(t *testing.T) { checkLPL(t, `{kind="lpl", suppression=0}`, 0) })
	t.Run("with suppression", func(t *testing.T) { checkLPL(t, `{kind="lpl", suppression=30, theta=0.7}`, 30) })
}

func checkLPL(t *testing.T, rule string, suppression float64) {
	x, weights, gradient, activity := oneStep(t, rule)
	layer := x.Network.Populations["layer1"]
	agree(t, "the gradient", gradient, fd.Gradient(nil, func(w []float64) (loss float64) {
		var change mat.Dense
		var c mat.SymDense
		change.Sub(activity(w), wide(&layer.Frame(layer.At(x.Network.Now()-1)).Activity, 9))
		stat.CovarianceMatrix(&c, activity(w), nil)
		for i := range 5 {
			for k := range i {
				loss += 10 * 2 * c.At(i, k) * c.At(i, k) / 20
			}
			loss -= math.Log(c.At(i, i)+1e-4) / 5
		}
		for row := range 9 {
			values := activity(w).RawRowView(row)
			loss += suppression * math.Log1p(math.Exp(floats.Dot(values, values)/5-0.7)) / 9
		}
		return loss + change.Norm(2)*change.Norm(2)/45
	}, weights, central))
}

func TestEveryThirdFactorRunsOnBothNetworks(t *testing.T) {
	for _, c := range [][3]string{{"lpl", "lpl", "layer2"}, {"pcn", "pcn", "error2"}} {
		for _, rule := range []string{`{kind="contrastive", theta=0}`, `{kind="prediction-error"}`, `{kind="supervised", output="` + c[2] + `"}`} {
			table := "plasticity." + c[1]
			x := testkit.Start(t, 1, c[0], append(testkit.Blobs(t, 600, 12, 3), "network.layers=[16, 16]", "train.batch=20", "train.epochs=4", table+"="+rule,
				table+".modulator=eta", table+`.optimizer={kind="adam", rate=2e-3}`)...)
			var losses []float64
			for x.Phase() == experiment.Training {
				meter := x.Network.Meters()[slices.IndexFunc(x.Network.Meters(), func(m *sim.Meter) bool { return m.Name == "loss" })]
				before := meter.Reading
				testkit.Train(t, x)
				recent := meter.Since(before)
				losses = append(losses, recent.Mean())
			}
			if first, last := stat.Mean(losses[:5], nil), stat.Mean(losses[110:], nil); !(last < 0.95*first) {
				t.Errorf("%s on %s: the loss goes from %g to %g", rule, c[0], first, last)
			}
		}
	}
}

func TestTheLinearChains(t *testing.T) {
	x := testkit.Start(t, 1, "linear-chain")
	_, err := x.Run(t.Context())
	testkit.Must(t, err)
	w := func(name string) float64 { return float64(x.Network.Weights(name)[0][0]) }
	if math.Abs(w("alone.forward")+w("alone.backward")) > 1e-4 || w("alone.forward") < 0.2 || math.Abs(w("layer1.forward"))+math.Abs(w("layer3.backward")) > 1e-3 {
		t.Errorf("alone: %g and %g; outermost: %g and %g", w("alone.forward"), w("alone.backward"), w("layer1.forward"), w("layer3.backward"))
	}
	// With half the trials negative, a loss without a margin has no floor.
	x = testkit.Start(t, 1, "paper", append(testkit.Blobs(t, 100, 4, 2), "network.layers=[1]", "neuron.rate.transfer=linear", "train.epochs=1000",
		`plasticity.iff={kind="prediction-error", negatives="ascend", modulator="eta", optimizer={kind="sgd", rate=0.05}}`)...)
	_, err = x.Run(t.Context())
	testkit.Mentions(t, err, "activity is not finite")
}

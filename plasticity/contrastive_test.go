package plasticity_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

var transfers = map[string]func(float64) float64{
	"leaky-relu": func(u float64) float64 { return max(u, 0.01*u) },
	"relu":       func(u float64) float64 { return max(u, 0) },
	"linear":     func(u float64) float64 { return u },
	"sigmoid":    func(u float64) float64 { return 1 / (1 + math.Exp(-u)) },
}

// One step of SGD at rate 1 leaves the gradient as the change of the weights.
// The loss is restated here in float64, from the frames that the step read.
func TestTheRuleDescendsTheLossOfOneStep(t *testing.T) {
	const theta, gain, damping = 0.8, 2, 0.7
	for name, transfer := range transfers {
		x := testkit.Start(t, 1, "paper", append(testkit.Blobs(t, 6, 5, 3),
			"network.layers=[4, 6, 5]", "neuron.rate.transfer="+name, "trial.presentation=3ms", "trial.processing=4ms",
			`trial.readout=["0ms", "1ms"]`, "modulator.eta.onset=3ms", `plasticity.iff.optimizer={kind="sgd", rate=1}`,
			fmt.Sprint("plasticity.iff.theta=", theta), fmt.Sprint("plasticity.iff.gain=", gain))...)
		n, before := x.Network, map[string][][]float32{}
		for _, p := range n.Projections {
			before[p.Name] = n.Weights(p.Name)
		}
		testkit.Train(t, x)

		loss := func(changed *sim.Projection, pre, post int, change float64) (loss float64) {
			layer, rows := changed.Target, n.Trial().Rows
			for row := range rows {
				surprise := 0.0
				for j := range layer.Size {
					u := 0.0
					for _, p := range n.Projections {
						for i := 0; p.Target == layer && i < p.Source.Size; i++ {
							w := float64(before[p.Name][i][j])
							if p == changed && i == pre && j == post {
								w += change
							}
							u += w * float64(p.Source.Frame(p.Delivered).Activity.At(row, i)*p.Scale(p.Delivered).At(row, 0))
						}
					}
					old := float64(layer.Frame(layer.At(n.Now()-1)).Activity.At(row, j))
					surprise += math.Pow((1-damping)*old+damping*transfer(u), 2) / float64(layer.Size)
				}
				sign := 1 - 2*float64(n.Populations[networks.Mismatch].Latest().Activity.At(row, 0))
				loss += math.Log1p(math.Exp(sign*gain*(surprise-theta))) / gain / float64(rows)
			}
			return loss
		}
		for _, p := range n.Projections {
			moved := false
			for pre, row := range n.Weights(p.Name) {
				for post, after := range row {
					want := fd.Derivative(func(change float64) float64 { return loss(p, pre, post, change) }, 0, &fd.Settings{Formula: fd.Central})
					got := float64(before[p.Name][pre][post] - after)
					if moved = moved || math.Abs(want) > 1e-3; math.Abs(got-want) > 2e-6+1e-5*math.Abs(want) {
						t.Fatalf("%s: %s[%d][%d] has the gradient %g, want %g", name, p.Name, pre, post, got, want)
					}
				}
			}
			if !moved {
				t.Errorf("%s: %s has no gradient to compare", name, p.Name)
			}
		}
	}
}

func TestRateFactorsAndCooldownScaleTheStep(t *testing.T) {
	common := append(testkit.Blobs(t, 8, 5, 2), "network.layers=[4, 4]", "train.epochs=4",
		"trial.negatives=uniform", `plasticity.iff.optimizer={kind="sgd", rate=0.5}`)
	change := func(settings ...string) float64 {
		x := testkit.Start(t, 1, "mnist", slices.Concat(common, settings)...)
		// Skip ahead, at a rate of zero, until a quarter is left.
		idle := testkit.Start(t, 1, "mnist", append(slices.Clip(common), "plasticity.iff.optimizer.rate=0")...)
		for range 3 {
			testkit.Train(t, idle)
		}
		testkit.Must(t, x.Fork(idle.Save()))
		before := x.Network.Weights("layer1.forward")[0][0]
		testkit.Train(t, x)
		return float64(x.Network.Weights("layer1.forward")[0][0] - before)
	}
	full := change("plasticity.iff.cooldown=0")
	for want, settings := range map[float64][]string{
		0.5:  {"plasticity.iff.cooldown=0.5"},
		0.75: {"plasticity.iff.cooldown=1", "network.rate_factor.forward=3"},
		0:    {"network.rate_factor.forward=3", `network.rate_factor."layer1.forward"=0`},
	} {
		if got := change(settings...) / full; !(math.Abs(got-want) < 1e-3) {
			t.Errorf("%v scales the step by %g, want %g", settings, got, want)
		}
	}
}

func TestDecayTakesItsShareOfEachWeight(t *testing.T) {
	x := testkit.Start(t, 1, "mnist", append(testkit.Blobs(t, 40, 5, 3), "network.layers=[7]", "data.validation=0", "train.batch=10",
		"train.epochs=1", "plasticity.iff.optimizer.rate=0", "plasticity.iff.decay=0.2")...)
	before := slices.Concat(x.Network.Weights("layer1.forward")...)
	for x.Phase() == experiment.Training {
		testkit.Train(t, x)
	}
	const left = 0.8 * 0.8 * 0.8 * 0.9 // the cooldown halves the last of four steps
	for i, after := range slices.Concat(x.Network.Weights("layer1.forward")...) {
		if math.Abs(float64(after-left*before[i])) > 1e-6 {
			t.Fatalf("weight %d went from %g to %g", i, before[i], after)
		}
	}
}

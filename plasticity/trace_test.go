package plasticity_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

// naive keeps two traces for every synapse and trial, Σ p·pre·post and
// Σ pre·post, decays them every tick, and sums the gradient in float64.
func naive(x *experiment.Experiment, p *sim.Projection, tau units.Time, sampling sim.Schedule) (gradient []float64) {
	c, size := x.Network.Component("naive", p.Name), p.Source.Size*p.Target.Size
	gradient, slope := make([]float64, size), make([]float32, p.Target.Size)
	predicted, plain := make([]float64, c.MaxRows*size), make([]float64, c.MaxRows*size)
	c.Handle(sim.Sample, sim.Periods(0, c.Length, 1), func(sim.Event) error {
		floats.Scale(tau.Decay(c.Dt), predicted)
		floats.Scale(tau.Decay(c.Dt), plain)
		for row := 0; row < c.Trial().Rows && sampling.Has(c.Elapsed()); row++ {
			post, pre := p.Target.Latest(), p.Source.Frame(p.Delivered)
			p.Target.Signals["slope"].Read(slope, row)
			prediction := 1 / (1 + math.Exp(1.5-float64(post.MeanSquare.At(row, 0))))
			for i := range size {
				from, to := i/p.Target.Size, i%p.Target.Size
				product := float64(pre.Activity.At(row, from)*p.Scale(p.Delivered).At(row, 0)) * float64(post.Activity.At(row, to)*slope[to])
				predicted[row*size+i] += prediction * product
				plain[row*size+i] += product
			}
		}
		return nil
	})
	x.Network.Channels["eta"].Listen(p.Target, func(b sim.Broadcast) {
		for row, strength := range b.Strength {
			for i := row * size; strength != 0 && i < (row+1)*size; i++ {
				gradient[i%size] += float64(strength) * (predicted[i] - float64(b.Value[row])*plain[i]) * 2 / float64(p.Target.Size*len(b.Value))
				predicted[i], plain[i] = 0, 0
			}
		}
	})
	return gradient
}

func flat(x *experiment.Experiment, p *sim.Projection) (weights []float64) {
	for _, weight := range slices.Concat(x.Network.Weights(p.Name)...) {
		weights = append(weights, float64(weight))
	}
	return weights
}

func TestTheFactoredTraceEqualsOnePerSynapseAndTrial(t *testing.T) {
	data := testkit.Blobs(t, 60, 4, 3)
	rapid.Check(t, func(r *rapid.T) {
		draw := func(name string, lo, hi int) int { return rapid.IntRange(lo, hi).Draw(r, name) }
		tau := rapid.SampledFrom([]units.Time{0, 0.1, 1.5, 20}).Draw(r, "tau")
		onset, interval, reset := draw("onset", 0, 3), draw("interval", 1, 3), rapid.Bool().Draw(r, "reset")
		settings := append(slices.Clip(data), "network.layers=[3, 5]", "trial.presentation=2ms", "trial.processing=6ms", "trial.gap=10ms",
			`trial.readout=["0ms", "6ms"]`, "plasticity.iff.apply=trial", `plasticity.iff.optimizer={kind="sgd", rate=0.1}`,
			"network.neuron="+rapid.SampledFrom([]string{"rate", "lif", `["lif", "rate"]`}).Draw(r, "neuron"),
			fmt.Sprintf("neuron.rate.step=%dms", draw("step", 1, 2)), fmt.Sprint("seed=", draw("seed", 1, 100)),
			fmt.Sprint("train.batch=", rapid.SampledFrom([]int{1, 3, 20}).Draw(r, "batch")), fmt.Sprint("stage.only.reset=", reset),
			fmt.Sprint("plasticity.iff.eligibility=", tau), fmt.Sprintf("plasticity.iff.onset=%dms", onset), fmt.Sprintf("plasticity.iff.interval=%dms", interval),
			fmt.Sprintf(`modulator.eta={kind="mismatch", interval="%dms", delay="%dms", jitter="%dms"}`, draw("every", 1, 6), draw("delay", 0, 5), draw("jitter", 0, 2)))
		if rapid.Bool().Draw(r, "disrupted") {
			settings = append(settings, `disruption.a={kind="noise", deviation=0.3, modulator="eta"}`,
				`disruption.b={kind="block", share=0.3, per="broadcast", modulator="eta"}`,
				`disruption.c={kind="scale", of="strength", factor=0.5, share=0.5, modulator="eta"}`,
				`disruption.d={kind="delay", by="3ms", share=0.5, layers="layer1", modulator="eta"}`)
		}
		d, err := experiment.Load("paper", settings...)
		testkit.Must(t, err)
		x, err := experiment.New(d)
		testkit.Must(t, err)
		var want, before [][]float64
		for _, p := range x.Network.Projections {
			want = append(want, naive(x, p, tau, sim.Periods(sim.Tick(2+onset), 18, sim.Tick(interval))))
		}
		testkit.Must(t, x.Start(tensor.NewPool(1)))
		for _, p := range x.Network.Projections {
			before = append(before, flat(x, p))
		}
		for batch := 0; batch == 0 || batch < 3 && !reset; batch++ {
			testkit.Train(t, x)
		}
		for i, p := range x.Network.Projections {
			floats.AddScaled(before[i], -0.1, want[i])
			if got := flat(x, p); !floats.EqualApprox(got, before[i], 1e-5) {
				r.Fatalf("%s is\n%v, want\n%v", p.Name, got, before[i])
			}
		}
	})
}

func TestAnUpdateFallsExponentiallyWithTheDelay(t *testing.T) {
	// One sample, on the stimulus' last step.
	settings := append(testkit.Blobs(t, 10, 4, 2), "network.layers=[6]", "trial.gap=14ms", "modulator.eta.onset=14ms",
		"plasticity.iff.interval=15ms", "plasticity.iff.eligibility=8ms", `plasticity.iff.optimizer={kind="sgd", rate=1}`)
	update := func(delay float64) float64 {
		x := testkit.Start(t, 1, "paper", append(settings, fmt.Sprintf("modulator.eta.delay=%gms", delay))...)
		p := x.Network.Projection("layer1.forward")
		before := flat(x, p)
		testkit.Train(t, x)
		return floats.Distance(flat(x, p), before, 2)
	}
	for _, delay := range []float64{1, 6, 14} {
		if got, want := update(delay)/update(0), math.Exp(-delay/8); !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("a delay of %g ms leaves %g, want %g", delay, got, want)
		}
	}
}

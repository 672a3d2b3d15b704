package plasticity

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/labelled"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("supervised", func() sim.Rule { return &Supervised{Gated: defaultGated()} })
}

// Supervised sends an output error to every population through fixed random
// weights (appendix C.1 of the paper; Lillicrap et al. 2016). The output
// population's activity x gives class scores through a fixed random matrix R:
//
//	f = (softmax(x·R) - true class)·B · neurons/2        gate = 1
//
// B is Rᵀ for the output population, where this is the gradient of the cross
// entropy, and random elsewhere. Broadcasts only say when to learn. The rule
// does not train surprise to choose a label, so judge it by analysis.probe.
type Supervised struct {
	// The population from which the class is read.
	Output string `toml:"output" names:"population" is:"required"`
	Gated
}

// Attach implements [sim.Rule].
func (r *Supervised) Attach(c *sim.Component, site sim.Site) error {
	truth, err := labelled.Truth.In(site.Populations)
	if err != nil {
		return err
	}
	output := site.Populations[r.Output]
	output.WantActivity()
	return r.attach(c, site, func(part *sim.Component, target *sim.Population) (factor, error) {
		t := &teacher{Component: part, rule: c, truth: truth, output: output, target: target}
		part.Panels("readout", &t.readout, output.Size, truth.Size, sim.Unsaved)
		part.Panels("feedback", &t.feedback, truth.Size, target.Size, sim.Unsaved)
		part.Matrix("errors", &t.errors, truth.Size, sim.Unsaved)
		part.Matrix("losses", &t.losses, 1, sim.Unsaved)
		part.Matrix("factor", &t.f, target.Size, sim.Unsaved)
		part.OnStart(t.drawWeights)
		return factor{t.prepare, t.of}, nil
	})
}

// teacher is [Supervised] at work on one population.
type teacher struct {
	*sim.Component
	rule                  *sim.Component // keys the random weights, which all teachers share
	truth, output, target *sim.Population
	readout, feedback     tensor.Panels // R and B
	errors, losses, f     tensor.Matrix
}

// random returns the fixed weight between a neuron and a class.
func (t *teacher) random(p *sim.Population, neuron, class int) float32 {
	uniform := t.rule.Key(p.Name).At(int64(neuron)).At(int64(class)).Uniform()
	return float32((2*uniform - 1) * math.Sqrt(3/float64(p.Size)))
}

func (t *teacher) drawWeights() {
	for class := range t.truth.Size {
		for neuron := range t.output.Size {
			t.readout.Data[t.readout.Index(neuron, class)] = t.random(t.output, neuron, class)
		}
		for neuron := range t.target.Size {
			t.feedback.Data[t.feedback.Index(class, neuron)] = t.random(t.target, neuron, class) * float32(t.target.Size) / 2
		}
	}
}

func (t *teacher) prepare() int {
	t.Pool.Product(&t.errors, &t.output.Latest().Activity, &t.readout)
	t.Pool.Wait()
	t.errors.Fork(t.Trial().Stimuli)
	t.losses.Rows = t.errors.Rows
	for row := range t.errors.Rows {
		chances := t.errors.Row(row)
		class := t.truth.Latest().Activity.Row(row)
		tensor.Softmax(chances)
		t.losses.Data[row] = -float32(math.Log(float64(tensor.Dot(chances, class)) + tensor.Tiny))
		tensor.Axpy(chances, class, -1)
	}
	t.Pool.Product(&t.f, &t.errors, &t.feedback)
	t.Pool.Wait()
	return t.f.Rows
}

func (t *teacher) of(row int) (f []float32, gate, loss linear) {
	return t.f.Row(row), linear{at0: 1}, linear{at0: t.losses.At(row, 0)}
}

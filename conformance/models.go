package conformance

import (
	"errors"
	"fmt"

	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// The model under test is named "model" in these, and so is the modulator.
const (
	labelled = `data = {}
network = { kind = "iff", layers = [150, 90], neuron = ["lif", "rate"], plasticity = "model" }
neuron = { rate = { kind = "rate" }, lif = { kind = "lif" }, model = { kind = "rate" } }
trial = { presentation = "4ms", processing = "8ms", gap = "8ms" }
train = { epochs = 100, batch = 40 }
modulator.model = { kind = "mismatch" }
plasticity.model = { kind = "contrastive", modulator = "model", eligibility = "3ms", optimizer = { kind = "adam" } }
`
	timed = `duration = "10s"
neuron = { model = { kind = "lif" }, noise = { kind = "poisson", rate = "30Hz" } }
population = { layer1 = { size = 9000, neuron = "model" }, noise = { size = 200, neuron = "noise" } }
modulator.model = { kind = "spikes", population = "noise", decay = "20ms", delay = "300ms" }
`
	wiring = `projection.in={from="noise", to="layer1", connect={kind="fixed-indegree", indegree=20}, `
)

// check runs an experiment, given as text and settings and a last change.
func check(text string, change func(*experiment.Description), settings ...string) error {
	if _, err := experiment.Parse("conformance", text, settings...); err != nil {
		return err
	}
	return Experiment(func() *experiment.Description {
		d, _ := experiment.Parse("conformance", text, settings...)
		if d.Data != nil {
			d.Data.Source = noise()
		}
		change(d)
		return d
	})
}

func noise() *data.Arrays {
	const rows, features = 200, 30
	values, labels := make([]float32, rows*features), make([]int, rows)
	for i := range values {
		values[i], labels[i%rows] = float32(sim.Seed(int64(i)).Uniform()), i%rows%4
	}
	return &data.Arrays{Train: data.FromFloats("noise", values, rows, features), TrainLabels: data.FromLabels(labels)}
}

// inTrials checks labelled trials, both with resets and without.
func inTrials(change func(*experiment.Description), settings ...string) error {
	for _, reset := range []string{"true", "false"} {
		if err := check(labelled, change, append(settings, "stage.only.reset="+reset)...); err != nil {
			return fmt.Errorf("in labelled trials with reset = %s: %w", reset, err)
		}
	}
	return nil
}

// Neuron checks a neuron model in batches of trials, and in one large population.
// Its step must divide 20 ticks of 1 ms.
func Neuron(model sim.NeuronModel) error {
	p, err := sim.NewEngine(0, sim.Timing{Dt: 1, Length: 20}, 1).NewPopulation("layer1", 9000, model)
	if err != nil {
		return err
	}
	use := func(d *experiment.Description) { d.Neuron["model"] = model }
	extra, input := []string{`population.extra={size=9000, neuron="model", readout=false}`}, []string{}
	if !p.IgnoresDrive {
		extra, input = []string{`network.neuron=["model", "model"]`, `network.plasticity=""`}, []string{wiring + `signal="activity", weight=0.5}`}
	}
	if p.Port != nil {
		input = []string{wiring + `weight="3mV"}`}
	}
	return errors.Join(inTrials(use, extra...), check(timed, func(d *experiment.Description) {
		if use(d); p.Port != nil {
			d.Projection["in"].Weight.Unit = p.Port.Unit
		}
	}, input...))
}

// Rule checks a rule for dense projections, whose modulator must be named "model".
func Rule(rule sim.Rule) error {
	return inTrials(func(d *experiment.Description) { d.Plasticity["model"] = rule })
}

// SpikeRule checks a rule for sparse projections of spikes. Its modulator, named
// "model", has a concentration.
func SpikeRule(rule sim.Rule) error {
	return check(timed, func(d *experiment.Description) { d.Plasticity["model"] = rule },
		wiring+`weight="3mV", min="0mV", max="4mV", plasticity="model"}`, "population.layer1.size=900", `plasticity.model={kind="dopamine-stdp", modulator="model"}`)
}

// Source checks the source of a channel. The populations that it can name are
// layer1, which spikes, and layer2.
func Source(source modulators.Source) error {
	return inTrials(func(d *experiment.Description) { d.Modulator["model"].Source = source },
		`network.plasticity=""`, "modulator.model.excitability.layer2=1", "modulator.model.delay=2ms", "modulator.model.jitter=2ms")
}

// Effect checks a disruption. It may delay a broadcast by up to 8 ms.
func Effect(effect modulators.Effect) error {
	return inTrials(func(d *experiment.Description) { d.Disruption["model"].Effect = effect },
		`disruption.model={kind="block", modulator="model", share=0.7}`)
}

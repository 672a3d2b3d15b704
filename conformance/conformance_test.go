package conformance_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/etasim/etasim/conformance"
	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/plasticity"
	"github.com/etasim/etasim/sim"
)

// unchecked lists the kinds that the checks have no experiment for: the modulator
// of a stepped network, and the disruptions of a circuit, which act on no channel.
var unchecked = []string{"input", "lesion", "inhibit", "stimulate"}

// each checks every registered kind, with the given keys besides its defaults.
func each[T any](t *testing.T, check func(kind string, model T) error, keys map[string][]string) {
	for _, kind := range kinds.Names(reflect.TypeFor[T]()) {
		if slices.Contains(unchecked, kind) {
			continue
		}
		for _, more := range append(keys[kind], "")[:max(1, len(keys[kind]))] {
			layer, err := schema.Setting(`model={kind="`+kind+`",`+more+"}", ".")
			testkit.Must(t, err)
			var table struct {
				Model T `toml:"model"`
			}
			testkit.Must(t, schema.Decode(schema.Document{layer}, &table).Err())
			if err := check(kind, table.Model); err != nil {
				t.Errorf("%s %s: %v", kind, more, err)
			}
		}
	}
}

func TestBuiltInNeuronsConform(t *testing.T) {
	each(t, func(_ string, m sim.NeuronModel) error { return conformance.Neuron(m) }, map[string][]string{
		"lif":  {"", `synapse="exponential", adaptation="2mV", initial=["-70mV", "-50mV"], step="2ms", current="370pA"`},
		"rate": {"", `transfer="sigmoid", step="4ms"`},
		"equations": {
			`library="adex", parameters={current="rand()*nA"}, initial={v="e_l + rand()*mV"}, refractory="2ms"`,
			`model="dactivity/dt = (tanh(drive) - activity)/(900*ms) + xi/sqrt(second) : 1", step="2ms"`,
		},
		"poisson": {`rate="200Hz"`}, "spikes": {`times=["3ms", "700ms"]`},
	})
}

func TestBuiltInRulesConform(t *testing.T) {
	const gated = `modulator="model", eligibility="2ms"`
	each(t, func(kind string, r sim.Rule) error {
		equations, isEquations := r.(*plasticity.Equations)
		if kind == "dopamine-stdp" || isEquations && equations.OnPre != "" {
			return conformance.SpikeRule(r)
		}
		return conformance.Rule(r)
	}, map[string][]string{
		"contrastive": {gated, `modulator="model", apply="trial", optimizer={kind="sgd"}`}, "prediction-error": {gated}, "lpl": {gated},
		"equations": {
			`modulator="model", model="dx/dt = (activity_pre - x)/(3*ms) : 1", on_broadcast="w += (0.5 - model)*x*activity_post/900"`,
			`modulator="model", on_pre="c += rand()", on_post="c -= model", model="""dc/dt = -c/(9*ms) : 1 (event-driven)
			dw/dt = c*mV/second : volt (event-driven)"""`,
		},
		"supervised": {gated + `, output="layer2"`}, "dopamine-stdp": {`modulator="model", baseline="6kHz", a_plus=0.001, a_minus=0.001`},
	})
}

func TestBuiltInChannelsAndDisruptionsConform(t *testing.T) {
	each(t, func(_ string, s modulators.Source) error { return conformance.Source(s) }, map[string][]string{
		"schedule": {`times=["1ms", "5ms"]`}, "spikes": {`population="layer1", amount=0.01`}, "surprise": {`population="layer2"`},
		"reward": {`pre={population="layer1"}, post={population="layer1", index=1}`},
	})
	each(t, func(_ string, e modulators.Effect) error { return conformance.Effect(e) }, map[string][]string{
		"hold": {"value=0.3"}, "scale": {"factor=0.5"}, "noise": {"deviation=1"}, "flip": {"probability=0.3"}, "delay": {`by="3ms"`},
	})
}

// faulty is a neuron with one fault.
type faulty struct{ fault string }

var kept [][]float32

func (f *faulty) Build(p *sim.Population) (sim.Neurons, error) {
	var updates float32
	p.Handle(sim.Observe, sim.Periods(0, p.Length, 1), func(sim.Event) error { updates++; return nil })
	return sim.Neurons{Period: 1, Floor: 1, Step: func(b *sim.Block) int {
		switch copy(b.Activity, b.Drive); f.fault {
		case "not declared":
			b.Activity[0] = updates
		case "workers":
			b.Activity[0] = float32(p.Pool.Workers() / 3)
		case "allocates":
			if b.Row == 0 {
				kept = [][]float32{slices.Clone(b.Drive)}
			}
		}
		return 0
	}}, nil
}

func TestFaultsAreFound(t *testing.T) {
	for _, fault := range []string{"not declared", "workers", "allocates"} {
		testkit.Mentions(t, conformance.Neuron(&faulty{fault}), fault)
	}
	if len(kept) == 0 {
		t.Error("the faulty neuron did not run")
	}
}

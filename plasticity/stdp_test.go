package plasticity_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/sim"
)

// The synapse's own pulses must not make its target fire, so a strong teacher does.
const synapse = `dt = "0.1ms"
duration = "1s"
neuron.pre = { kind = "spikes", times = "9.9ms" }
neuron.teacher = { kind = "spikes", times = "19.9ms" }
neuron.cell = { kind = "lif", tau = "0.1ms", rest = "0mV", threshold = "1V", refractory = "0ms" }
population.pre = { size = 1, neuron = "pre" }
population.teacher = { size = 1, neuron = "teacher" }
population.post = { size = 1, neuron = "cell" }
projection.teach = { from = "teacher", to = "post", weight = "2V" }
projection.plastic = { from = "pre", to = "post", weight = "100mV", min = "0mV", max = "200mV", plasticity = "stdp" }
modulator.dopamine = { kind = "schedule", times = "100ms", decay = "200ms" }
plasticity.stdp = { kind = "dopamine-stdp", modulator = "dopamine" }
record.w = { kind = "weights", projection = "plastic", interval = "50ms" }
`

// at returns the settings for spikes that are at the synapse at the given times.
func at(pre, post, dopamine []float64) []string {
	list := func(times []float64, shift float64) string {
		var items []string
		for _, time := range times {
			items = append(items, fmt.Sprintf(`"%.1fms"`, time+shift))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if len(dopamine) == 0 {
		dopamine = []float64{1e9}
	}
	return []string{"neuron.pre.times=" + list(pre, -0.1), "neuron.teacher.times=" + list(post, -0.1), "modulator.dopamine.times=" + list(dopamine, 0)}
}

func final(t *testing.T, text string, settings ...string) float64 {
	t.Helper()
	_, tables := testkit.Simulate(t, text, settings...)
	return tables["w"][len(tables["w"])-1]["weight_mV"]
}

func TestDopamineSTDPMatchesNEST(t *testing.T) {
	var nest struct {
		Dopamine []struct {
			Name     string
			Params   map[string]float64
			Pre      []float64 `json:"pre_ms"`
			Post     []float64 `json:"post_ms"`
			Dopamine []float64 `json:"dopamine_ms"`
			Read     []float64 `json:"read_ms"`
			Weight   []float64
		}
	}
	text, err := os.ReadFile("../cmd/testdata/nest.json")
	testkit.Must(t, err)
	if testkit.Must(t, json.Unmarshal(text, &nest)); len(nest.Dopamine) != 4 {
		t.Fatalf("found %d cases", len(nest.Dopamine))
	}
	for _, c := range nest.Dopamine {
		_, tables := testkit.Simulate(t, synapse, append(at(c.Pre, c.Post, c.Dopamine), fmt.Sprintf("plasticity.stdp.baseline=%gkHz", c.Params["b_per_ms"]))...)
		for i, time := range c.Read {
			if got, want := tables["w"][int(time/50)-1]["weight_mV"]-100, c.Weight[i]-100; math.Abs(got-want) > 1e-7*math.Abs(want) {
				t.Errorf("%s: at %g ms the change is %g, want %g", c.Name, time, got, want)
			}
		}
	}
}

func TestAPairingActsAlikeAtAnyTime(t *testing.T) {
	early := final(t, synapse, append(at([]float64{10}, []float64{20}, []float64{100}), "dt=1ms", `neuron.pre.times="9ms"`, `neuron.teacher.times="19ms"`)...)
	late := final(t, synapse, "dt=1ms", "duration=3001s", `neuron.pre.times="3000009ms"`, `neuron.teacher.times="3000019ms"`, "modulator.dopamine.times=3000100ms")
	if early < 100.4 || math.Abs(late-early) > 1e-10 {
		t.Errorf("the weight is %.12g early, and %.12g late", early, late)
	}
}

func TestSavedWeightsAreUpToDateWithoutALaterSpike(t *testing.T) {
	x, tables := testkit.Simulate(t, synapse)
	if saved, recorded := x.Network.Weights("plastic")[0][0], tables["w"][19]["weight_mV"]; saved != float32(recorded) || saved < 100.4 {
		t.Errorf("saved %g, and recorded %g", saved, recorded)
	}
}

// Spikes of one tick do not pair, and a broadcast acts on that tick's pairings.
func TestCoincidentEventsHaveOneResultInAnyOrderOfTables(t *testing.T) {
	lines := strings.Split(synapse, "\n")
	slices.Reverse(lines)
	want := 100 + math.Exp(-10.0/20)/200/(1.0/200+1.0/1000)*-math.Expm1(-980*(1.0/200+1.0/1000))
	for _, text := range []string{synapse, strings.Join(lines, "\n")} {
		if got := final(t, text, at([]float64{10, 20}, []float64{20}, []float64{20})...); math.Abs(got-want) > 1e-10 {
			t.Errorf("the weight is %.12g, want %.12g", got, want)
		}
	}
}

// The reference steps the equations every microsecond, with the bound.
func TestABoundAndARisingConcentrationAreExact(t *testing.T) {
	got := final(t, synapse, "modulator.dopamine.rise=50ms", "plasticity.stdp.baseline=1Hz", "projection.plastic.max=100.125mV", "record.w.interval=1s")
	want, bounded := 100.0, false
	for time := 20.0005; time < 1000; time += 0.001 {
		level := max(0, math.Exp((100-time)/200)-math.Exp((100-time)/50)) / 150
		want = min(100.125, want+0.001*math.Exp(-0.5)*math.Exp((20-time)/1000)*(level-0.001))
		bounded = bounded || want == 100.125
	}
	if math.Abs(got-want) > 1e-7 || !bounded || want > 100.09 {
		t.Errorf("the weight is %.9f, want %.9f", got, want)
	}
}

func TestABroadcastInFlightSurvivesTwoRestores(t *testing.T) {
	path := testkit.File(t, "run.toml", synapse)
	settings := []string{"modulator.dopamine.delay=300ms", "modulator.dopamine.jitter=50ms", "projection.plastic.delay=2ms", `neuron.pre.times=["10ms", "149ms"]`}
	unbroken := testkit.Start(t, 1, path, settings...)
	testkit.Must(t, unbroken.Network.RunTo(1500))
	saved := unbroken.Network.Save(sim.Working)
	testkit.Must(t, unbroken.Network.RunTo(10_000))
	for range 2 {
		resumed := testkit.Start(t, 1, path, settings...)
		testkit.Must(t, resumed.Network.Restore(saved))
		testkit.Must(t, resumed.Network.RunTo(10_000))
		got, want := resumed.Network.Projection("plastic").Current(0), unbroken.Network.Projection("plastic").Current(0)
		if got != want || got == 100 || len(saved.Events) != 1 {
			t.Errorf("the weight is %g, want %g; %d events were in flight", got, want, len(saved.Events))
		}
	}
}

func TestUndefinedPairingsOfRuleAndChannelAreRefused(t *testing.T) {
	testkit.Refused(t, testkit.File(t, "run.toml", synapse), []string{"modulator.dopamine.decay=0ms"}, "plasticity.stdp.modulator", "has no concentration")
	testkit.Refused(t, "mnist", []string{"modulator.eta.decay=5ms"}, "plasticity.iff.modulator", "has a concentration")
	testkit.Refused(t, "mnist", []string{"network.neuron=lif", `modulator.eta={kind="spikes", population="layer2"}`}, "counts releases")
	testkit.Refused(t, "mnist", []string{"modulator.eta.decay=5ms", `plasticity.iff={kind="dopamine-stdp", modulator="eta"}`}, "needs one long trial")
}

// The spike of the source leaves at 10 ms and that of the target at 10.5 ms.
func TestTheDelayLiesInTheAxonOrInTheDendrite(t *testing.T) {
	change := func(where string) float64 {
		return final(t, synapse, "neuron.pre.times=10ms", "neuron.teacher.times=10.4ms", "projection.plastic.delay=1ms", "plasticity.stdp.delay="+where) - 100
	}
	axonal := change("axonal")       // the source's spike comes 0.5 ms late
	dendritic := change("dendritic") // it comes 1.5 ms early
	want := -math.Exp(-1.5/20) / (1.5 * math.Exp(-0.5/20)) * math.Exp(0.5/1000)
	if axonal >= 0 || math.Abs(dendritic/axonal-want) > 1e-6 {
		t.Errorf("the changes are %g and %g, want a ratio of %g", axonal, dendritic, want)
	}
}

func TestAPlasticSynapseKeepsItsSignUnlessItsBoundsSayOtherwise(t *testing.T) {
	depressed := append(at([]float64{20}, []float64{19}, []float64{100}), `projection.plastic={from="pre", to="post", weight="0.1mV", plasticity="stdp"}`)
	text := strings.Replace(synapse, `, min = "0mV", max = "200mV"`, "", 1)
	if got := final(t, text, depressed...); got != 0 {
		t.Errorf("the weight goes to %g", got)
	}
	for _, free := range []string{"projection.plastic.sign=either", "projection.plastic.min=-5mV"} {
		if got := final(t, text, append(slices.Clip(depressed), free)...); got > -0.5 {
			t.Errorf("with %s, the weight goes to %g", free, got)
		}
	}
}

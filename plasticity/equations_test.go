package plasticity_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// The trace "just" lasts for one tick, and keeps spikes of the same tick from pairing.
const dopamineEquations = `plasticity.stdp={kind="equations", modulator="dopamine", model="""
dx/dt = -x/(20*ms) : 1 (%[1]s)
dy/dt = -y/(20*ms) : 1 (%[1]s)
djust/dt = -just/(1*ns) : 1 (event-driven)
dc/dt = -c/second : volt (%[1]s)
dn/dt = -n/(200*ms) : Hz (%[1]s)
dw/dt = c*(n - 1*Hz) : volt (%[1]s)
""", on_pre="c -= 1.5*mV*y; x += 1; just += 1", on_post="c += 1*mV*(x - just); y += 1", on_broadcast="n += dopamine/(200*ms)"%[2]s}`

func TestDopamineSTDPAsEquationsEqualsTheBuiltInRule(t *testing.T) {
	busy := []string{
		`neuron.pre={kind="poisson", rate="60Hz"}`, `neuron.teacher={kind="poisson", rate="60Hz"}`, "population.pre.size=30",
		"population.post.size=3", "population.teacher.size=3", `projection.teach.connect={kind="one-to-one"}`, "projection.plastic.delay=1ms",
		`modulator.dopamine.times=["100ms", "400ms"]`, `disruption.weak={kind="scale", modulator="dopamine", factor=0.7}`,
		"plasticity.stdp.baseline=1Hz", `record.v={kind="voltage", population="post", interval="0.7ms"}`,
	}
	_, want := testkit.Simulate(t, synapse, busy...)
	for flag, method := range map[string]string{"event-driven": "", "clock-driven": `, method="rk4"`} {
		_, got := testkit.Simulate(t, synapse, append(busy, fmt.Sprintf(dopamineEquations, flag, method))...)
		for table, column := range map[string]string{"w": "weight_mV", "v": "voltage_mV"} {
			worst := 0.0
			values := want.Column(table, column)
			for i, value := range got.Column(table, column) {
				worst = max(worst, math.Abs(value-values[i]))
			}
			span := slices.Max(values) - slices.Min(values)
			t.Logf("%s: %s differs by %.2g in a range of %.3g", flag, column, worst, span)
			if span < 10 || !(worst < 2e-5*span) {
				t.Errorf("%s: %s is too far from the built-in rule's", flag, column)
			}
		}
	}
}

func TestAPairingActsAlikeEarlyAndLate(t *testing.T) {
	change := func(start float64) float64 {
		return final(t, synapse, append(at([]float64{start + 10}, []float64{start + 20}, nil), fmt.Sprintf("duration=%vms", start+50),
			`plasticity.stdp={kind="equations", model="dx/dt = -x/tau : 1 (event-driven)", on_pre="x += 1", on_post="w += x*mV", parameters={tau="20*ms + 0*j*ms + rand()*ps"}}`,
		)...) - 100
	}
	if early, late := change(0), change(20_000); early != late || math.Abs(early-math.Exp(-0.5)) > 1e-5 {
		t.Errorf("changes the weight by %v and by %v", early, late)
	}
}

// Each spike of a source counts, even several in one tick, and rate_factor scales the change.
func TestOnPreRunsOnceForEachSpike(t *testing.T) {
	rule := `plasticity.stdp={kind="equations", model="n : 1", on_pre="n += 1; w += n*mV"}`
	if got := final(t, synapse, rule, `neuron.pre.times=["1ms", "1ms", "1ms", "5ms"]`, "projection.plastic.rate_factor=0.5"); got != 105 {
		t.Errorf("the weight is %v, want 100 + (1 + 2 + 3 + 4)/2", got)
	}
}

const trials = `seed = 3
network = { kind = "iff", layers = [12], neuron = "rate", plasticity = "rule" }
neuron.rate = { kind = "rate" }
trial = { presentation = "2ms", processing = "3ms" }
train = { epochs = 1, batch = 10 }
modulator.eta = { kind = "mismatch", interval = "3ms" }
plasticity.rule = { kind = "contrastive", modulator = "eta", theta = 1, gain = 2, interval = "3ms", optimizer = { kind = "sgd", rate = 0.3 } }
`

func trained(t *testing.T, settings ...string) *experiment.Experiment {
	t.Helper()
	x := testkit.Start(t, 1, testkit.File(t, "x.toml", trials), settings...)
	for x.Phase() != experiment.Finished {
		_, err := x.Step()
		testkit.Must(t, err)
	}
	return x
}

func TestTheContrastiveRuleAsEquationsLearnsAsTheBuiltInOne(t *testing.T) {
	data := testkit.Blobs(t, 40, 6, 3)
	const gradient = "(1 - eta - 1/(1 + exp(2*(surprise_post - 1))))*activity_post*slope_post*activity_pre*2/N_post"
	start := trained(t, append(data, "train.epochs=0")...)
	want := trained(t, data...)
	for name, keys := range map[string]string{
		"by neuron":  `on_broadcast="w -= 0.3*` + gradient + `"`,
		"by synapse": `model="g : 1", on_broadcast="g = ` + gradient + `; w -= 0.3*g + 0*rand()"`,
	} {
		got := trained(t, append(data, `plasticity.rule={kind="equations", modulator="eta", `+keys+"}")...)
		for i, p := range want.Network.Projections {
			moved, worst := 0.0, 0.0
			first, mine := start.Network.Projections[i].Export(), got.Network.Projections[i].Export()
			for k, weight := range p.Export() {
				moved = max(moved, math.Abs(float64(weight-first[k])))
				worst = max(worst, math.Abs(float64(weight-mine[k])))
			}
			if moved < 1e-3 || !(worst < 1e-3*moved) {
				t.Errorf("%s: %s moves by %.2g, and differs by %.2g", name, p.Name, moved, worst)
			}
		}
	}
}

func TestSpikeRulesLearnInTrialsAndShapeSpikesInTests(t *testing.T) {
	settings := append(testkit.Blobs(t, 40, 6, 3), "trial.processing=30ms", `network.plasticity=""`, "network.encoder=spikes", "network.neuron=cell",
		`neuron.spikes={kind="poisson", rate="200Hz"}`, `neuron.cell={kind="equations", library="conductance-lif"}`,
		`projection.extra={from="encoder", to="layer1", receptor="g_exc", weight="4nS", max="8nS", plasticity="rule"}`,
		`record.g={kind="signal", name="g_exc", population="layer1", during="test", first=1}`)
	run := func(more ...string) (weights []float32, conductance float64) {
		x := testkit.Start(t, 1, testkit.File(t, "x.toml", trials), append(settings, more...)...)
		tables := testkit.Record(x)
		for x.Phase() != experiment.Finished {
			_, err := x.Step()
			testkit.Must(t, err)
		}
		return x.Network.Projection("extra").Export(), slices.Max(tables.Column("g", "g_exc_nS"))
	}
	fixed, full := run(`projection.extra.plasticity=""`)
	learned, _ := run(`plasticity.rule={kind="equations", library="stdp"}`)
	halved, half := run(`plasticity.rule={kind="equations", on_pre="g_exc += w/2"}`)
	if slices.Equal(learned, fixed) || !slices.Equal(halved, fixed) || math.Abs(half/full-0.5) > 1e-5 {
		t.Errorf("weights start with %v under STDP, and %v without; the conductance reaches %v, and %v with half of each spike", learned[:3], halved[:3], full, half)
	}
}

func TestARulesVariablesAreRecordedUpToDate(t *testing.T) {
	settings := append(at([]float64{10}, []float64{20}, []float64{100}), fmt.Sprintf(dopamineEquations, "event-driven", ""))
	_, tables := testkit.Simulate(t, synapse, append(settings,
		`record.c={kind="synapses", projection="plastic", name="c", interval="500ms"}`,
		`record.x={kind="synapses", projection="plastic", name="x", interval="50ms"}`)...)
	c, x := tables["c"][0]["c_mV"], tables["x"][0]["x"]
	if math.Abs(c-math.Exp(-0.5-0.48)) > 1e-5 || math.Abs(x-math.Exp(-2)) > 1e-5 {
		t.Errorf("the eligibility is %v, and the trace %v", c, x)
	}
	if got := tables["w"][len(tables["w"])-1]["weight_mV"]; got != final(t, synapse, settings...) {
		t.Errorf("recording changes the weight, to %v", got)
	}
}

package neurons_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/internal/testkit"
)

// From rest, a current I brings the threshold after -τ·log(1 - 15mV·C/(I·τ)).
func TestAFineStepKeepsTheExactSpikeTimes(t *testing.T) {
	for _, c := range []struct {
		settings []string
		want     []float64
	}{
		{[]string{"duration=400ms", "neuron.cell.tau=20ms", "neuron.cell.current=187.55pA"}, []float64{164.596, 331.192}},
		{[]string{"duration=100ms", "neuron.cell.current=376pA"}, []float64{59.296}},
	} {
		_, tables := testkit.Simulate(t, cell, append(c.settings, "dt=0.001ms")...)
		if got := tables.Column("spikes", "time_ms"); !floats.EqualApprox(got, c.want, 1e-5) {
			t.Errorf("%v: spikes at %v, want %v", c.settings, got, c.want)
		}
	}
}

func TestARateThatTheStepLimitsIsReported(t *testing.T) {
	const driven = `duration = "1s"
neuron.drive = { kind = "constant", value = 4 }
neuron.cell = { kind = "lif", tau = "1e9ms", refractory = "0ms", subtract = true }
population.drive = { size = 1, neuron = "drive" }
population.cell = { size = 1, neuron = "cell" }
projection.drive = { from = "drive", to = "cell", weight = 1 }
`
	for dt, limited := range map[string]bool{"4ms": true, "1ms": false} {
		x, _ := testkit.Simulate(t, driven, "dt="+dt)
		if got := strings.Join(x.Network.Warnings(), "\n"); strings.Contains(got, "limits its rate to 250 Hz") != limited || !limited && got != "" {
			t.Errorf("at dt = %s, the warnings are %q", dt, got)
		}
	}
}

func TestGainActsOnBothInputsOfAnErrorUnit(t *testing.T) {
	_, tables := testkit.Simulate(t, `duration = "5ms"
neuron = { one = { kind = "constant" }, error = { kind = "error", transfer = "sigmoid" } }
population = { one = { size = 1, neuron = "one" }, error = { size = 1, neuron = "error" } }
projection.target = { from = "one", to = "error", weight = 3 }
projection.prediction = { from = "one", to = "error", weight = 0.5, receptor = "prediction" }
modulator.m = { kind = "schedule", times = "1ms", gain.error = 1 }
record.e = { kind = "activity", population = "error" }
`)
	want := 2*3 - 1/(1+math.Exp(-2*0.5))
	if got := tables["e"][4]["activity"]; math.Abs(got-want) > 1e-5 {
		t.Errorf("the error is %g, want %g", got, want)
	}
}

func TestTheNormFloorScalesWhatASilentLayerDelivers(t *testing.T) {
	const lone = `duration = "2ms"
neuron = { spike = { kind = "spikes", times = "1ms", filter = "0ms" }, unit = { kind = "rate", damping = 1 } }
population = { a = { size = 1, neuron = "spike" }, b = { size = 1, neuron = "unit" } }
projection.p = { from = "a", to = "b", signal = "activity", weight = 1, normalize = true }
record.b = { kind = "activity", population = "b" }
`
	// One spike in a millisecond is an activity of 8.
	_, tables := testkit.Simulate(t, lone, "neuron.spike.norm_floor=36")
	if got := tables["b"][1]["activity"]; math.Abs(got-0.8) > 1e-6 {
		t.Errorf("delivered %g, want 8/√(64 + 36)", got)
	}
}

func TestAReceptorNamesThePort(t *testing.T) {
	const text = `dt = "0.1ms"
duration = "30ms"
neuron = { spike = { kind = "spikes", times = "1ms" }, cell = { kind = "lif", synapse = "exponential", tau_inhibitory = "10ms" } }
population = { a = { size = 1, neuron = "spike" }, b = { size = 1, neuron = "cell" } }
projection.p = { from = "a", to = "b", weight = "100pA", receptor = "inhibitory" }
record.v = { kind = "voltage", population = "b" }
`
	_, tables := testkit.Simulate(t, text)
	if peak := floats.Max(tables.Column("v", "voltage_mV")) + 70; math.Abs(peak-1.471518) > 1e-4 {
		t.Errorf("the peak is %g mV, which is not that of a current of 10 ms", peak)
	}
	testkit.Refused(t, testkit.File(t, "run.toml", text), []string{"projection.p.receptor=nmda"}, `no receptor "nmda"`, "excitatory inhibitory")
}

package neurons_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

const oneEquation = `dt = "0.1ms"
duration = "10ms"
neuron.cell = { kind = "equations", model = "dx/dt = -x/ms : 1" }
population.cells = { size = 1, neuron = "cell" }
record.x = { kind = "signal", name = "x", population = "cells" }
`

func equationCell(keys string) string { return `neuron.cell={kind="equations", ` + keys + "}" }

func lastX(t *testing.T, settings ...string) float64 {
	t.Helper()
	_, tables := testkit.Simulate(t, oneEquation, settings...)
	return tables["x"][len(tables["x"])-1]["x"]
}

func TestExpressionsMeanWhatTheyDoInPython(t *testing.T) {
	for text, want := range map[string]float64{
		"-y**2": -0.25, "2**-y": math.Sqrt(0.5), "2**3**y": math.Pow(2, math.Sqrt(3)), "1/2ms*y*ms": 0.25, "1/y/2": 1,
		"-7*y // 2": -2, "-7*y % 2": 0.5, "int(-3*y)": -1, "floor(98*y/49)": 1, "ceil(y)": 1, "sign(-y)*abs(-y)": -0.5,
		"0 < y < 0.4": 0, "y == 0.5 and not (y > 1) or False": 1, "y != 0.5": 0, "clip(y, 0.6, inf)": 0.6, "min(y, 0.2) + max(y, 0.2)": 0.7,
		"tanh(y)": math.Tanh(0.5), "tanh(-900*y)": -1, "sinh(y)": math.Sinh(0.5), "cosh(y)": math.Cosh(0.5), "tan(y)": math.Tan(0.5),
		"arcsin(y)": math.Asin(0.5), "arccos(-2*y)": math.Pi, "log10(y)": math.Log10(0.5), "1e9*log1p(y*2e-9)": 1, "exprel(y - 0.5)": 1,
		"y*Mohm*nA/mV": 0.5, "y*uF/cm2*1000*um**2/pF": 5, "y*mM*litre/mmole": 0.5, "y*kHz*second": 500, "sqrt(y*ms)/ms**0.5": math.Sqrt(0.5),
	} {
		// As a variable y is computed on the machine, and as a parameter in float64.
		for _, y := range []string{"initial", "parameters"} {
			got := lastX(t, "duration=0.1ms", equationCell(fmt.Sprintf(`model="y : 1\nx = %s : 1", %s={y=0.5}`, text, y)))
			if !(math.Abs(got-want) <= 1e-6*math.Abs(want)) {
				t.Errorf("%s is %v with y in %s, want %v", text, got, y, want)
			}
		}
	}
}

// The equation is dx/dt = cos t - x, with t in ms.
func TestMethodsHaveTheirOrders(t *testing.T) {
	want := (math.Cos(4) + math.Sin(4) - math.Exp(-4)) / 2
	for method, order := range map[string]float64{"euler": 1, "exponential_euler": 1, "rk2": 2, "rk4": 4} {
		miss := func(dt string) float64 {
			return lastX(t, "duration=4ms", "dt="+dt, equationCell(`model="dx/dt = (cos(t/ms) - x)/ms : 1", method="`+method+`"`)) - want
		}
		if got := math.Log2(miss("0.4ms") / miss("0.2ms")); math.Abs(got-order) > 0.3 {
			t.Errorf("%s has the order %.2f, want %v", method, got, order)
		}
	}
}

func TestLinearSystemsAreExactEvenWithEqualTimeConstants(t *testing.T) {
	for _, tau := range []string{"10ms", "10.0000000001ms", "(10 + i)*ms"} {
		model := `model="dx/dt = -x/(10*ms) + I/(250*pF)/mV : 1\ndI/dt = -I/tau : amp", initial={I="100pA"}, parameters={tau="` + tau + `"}`
		if got := lastX(t, "dt=2ms", equationCell(model)); math.Abs(got-1.471518) > 1e-6 {
			t.Errorf("the peak is %v with %s", got, tau)
		}
	}
}

func TestSmallStepsAndSlowVariablesDoNotStall(t *testing.T) {
	lif := equationCell(`model="dx/dt = (-70 - x)/(10*ms) + 376*pA/(250*pF)/mV : 1", threshold="x >= -55", reset="x = -70", initial={x=-70}`)
	_, tables := testkit.Simulate(t, oneEquation, lif, "dt=0.001ms", "duration=60ms", `record={spikes={kind="spikes", population="cells"}}`)
	if got := tables.Column("spikes", "time_ms"); !slices.Equal(got, []float64{59.296}) {
		t.Errorf("fires at %v ms", got)
	}
	slow := equationCell(`model="dx/dt = (100.1 - x)/(100*second) : 1", initial={x=100}`)
	if got := lastX(t, slow, "duration=2s", "record.x.interval=2s"); math.Abs(got-(100.1-0.1*math.Exp(-0.02))) > 1e-5 {
		t.Errorf("the slow variable reaches %v", got)
	}
}

func TestNoiseHasItsVarianceAtAnyStep(t *testing.T) {
	for _, c := range []struct {
		equation, dt   string
		mean, variance float64
	}{
		{"-x/ms + 3*sqrt(2/ms)*xi", "0.02ms", 0, 9},
		{"(xi + xi_2)/sqrt(ms)", "1ms", 1, 20},
		{"0.1*x*xi/sqrt(ms)", "0.1ms", math.Exp(0.05), math.Exp(0.2) - math.Exp(0.1)}, // in Stratonovich's sense
	} {
		_, tables := testkit.Simulate(t, oneEquation, "dt="+c.dt, "population.cells.size=10000", "record.x.interval=10ms",
			equationCell(`model="dx/dt = `+c.equation+` : 1", initial={x=1}`))
		mean, variance := stat.MeanVariance(tables.Column("x", "x"), nil)
		if math.Abs(mean-c.mean) > 0.04*math.Sqrt(c.variance) || math.Abs(variance/c.variance-1) > 0.06 {
			t.Errorf("%s has the mean %v and the variance %v", c.equation, mean, variance)
		}
	}
}

func TestARefractoryPeriodGivesOneInterval(t *testing.T) {
	for _, refractory := range []string{"1ms", "(1 + 0*i + 0*x)*ms", "t - lastspike < 0.95*ms", "(1.05 + i)*ms"} {
		_, tables := testkit.Simulate(t, oneEquation, "duration=900ms", `record={spikes={kind="spikes", population="cells"}}`,
			equationCell(`model="x : 1", threshold="True", refractory="`+refractory+`"`))
		times := tables.Column("spikes", "time_ms")
		if len(times) != 900 || times[0] != 0.1 || times[899] != 899.1 {
			t.Errorf("%s gives %v", refractory, times)
		}
	}
}

func TestEquationsReadAModulatorAndItsDisruption(t *testing.T) {
	settings := []string{
		equationCell(`model="dx/dt = dopamine/ms : 1", modulators="dopamine"`), "duration=40ms",
		`modulator.dopamine={kind="schedule", times="1ms", values=3, decay="2ms"}`,
	}
	whole := lastX(t, settings...)
	half := lastX(t, append(settings, `disruption.weak={kind="scale", modulator="dopamine", factor=0.5}`)...)
	if math.Abs(whole-3) > 0.1 || math.Abs(half-whole/2) > 1e-6 {
		t.Errorf("the level's integral is %v, and %v at half strength", whole, half)
	}
}

func TestABlowUpNamesItsVariableAndTick(t *testing.T) {
	file := testkit.File(t, "x.toml", oneEquation)
	x := testkit.Start(t, 1, file, "population.cells.size=40", equationCell(`model="dx/dt = -x/ms : 1\ndy/dt = y*1e11*int(i == 37)/ms : 1", method="euler", initial={y=1}`))
	_, err := x.Step()
	testkit.Mentions(t, err, "at tick 3", "variable y of neuron 37")

	// An overflow that the reset undoes is none.
	x = testkit.Start(t, 1, file, equationCell(`model="dx/dt = exp(200*x)/ms : 1", threshold="x > 2", reset="x = 1", initial={x=1}`))
	for x.Phase() != experiment.Finished {
		_, err = x.Step()
		testkit.Must(t, err)
	}
}

// The built-in model holds for one step more, as NEST does.
func TestEquationsEqualTheBuiltInLIF(t *testing.T) {
	const network = `dt = "0.1ms"
duration = "200ms"
neuron.cell = { kind = "lif", synapse = "exponential", current = "300pA" }
neuron.noise = { kind = "poisson", rate = "900Hz" }
population = { cells = { size = 20, neuron = "cell" }, noise = { size = 20, neuron = "noise" } }
projection.in = { from = "noise", to = "cells", connect.kind = "one-to-one", receptor = "excitatory", weight = "90pA", delay = "0.5ms" }
projection.loop = { from = "cells", to = "cells", receptor = "excitatory", weight = "-20pA" }
record.spikes = { kind = "spikes", population = "cells" }
`
	_, want := testkit.Simulate(t, network)
	_, got := testkit.Simulate(t, network, equationCell(`threshold="v >= -55*mV", reset="v = -70*mV", refractory="2.1ms", initial={v="-70mV"}, model="""
dv/dt = (-70*mV - v)/(10*ms) + (excitatory + 300*pA)/(250*pF) : volt (unless refractory)
dexcitatory/dt = -excitatory/(2*ms) : amp"""`))
	if len(want["spikes"]) < 100 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("has %d spikes, and the built-in model %d; want the same ones", len(got["spikes"]), len(want["spikes"]))
	}
}

func TestSpikesTooCloseForTheStepGetAWarning(t *testing.T) {
	for reset, warnings := range map[string]int{"": 1, "x = 0": 0} {
		x, _ := testkit.Simulate(t, oneEquation, equationCell(`model="dx/dt = 1/ms : 1", threshold="x > 1", reset="`+reset+`"`))
		if got := x.Network.Warnings(); len(got) != warnings {
			t.Errorf("the reset %q gives the warnings %q", reset, got)
		}
	}
}

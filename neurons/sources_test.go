package neurons_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/internal/testkit"
)

// The cell has no leak and 1 pF, so its voltage in mV is the charge in fC.
const electrode = `dt = "0.1ms"
duration = "10ms"
neuron.cell = { kind = "lif", tau = "1e9s", capacitance = "1pF", rest = "0mV", threshold = "1V" }
neuron.electrode = { kind = "current" }
population = { cell = { size = 1, neuron = "cell" }, electrode = { size = 1, neuron = "electrode" } }
projection.p = { from = "electrode", to = "cell", weight = 2 }
record.v = { kind = "voltage", population = "cell" }
`

func TestACurrentDeliversItsChargeOnTime(t *testing.T) {
	recording := testkit.File(t, "current.csv", "time_s,current_pA\n0.002,3\n0.005,0\n")
	step := func(time float64) float64 { return 3 * min(max(time-2, 0), 3) }
	for keys, charge := range map[string]func(time float64) float64{
		`mean="3pA"`: func(time float64) float64 { return 3 * (time - 0.1) },
		`times=["2ms", "5ms"], amplitudes=["3pA", "0pA"]`:                step,
		fmt.Sprintf("path=%q", recording):                                step,
		`times=["2ms", "5ms"], amplitudes=["3pA", "0pA"], repeat="6ms"`:  func(time float64) float64 { return step(time) + step(time-6) },
		`times=["2.01ms", "2.03ms"], amplitudes=["50pA", "0pA"]`:         func(time float64) float64 { return min(max(time-2, 0)*10, 1) },
		`times=["2ms", "10ms"], amplitudes=["0pA", "8pA"], shape="ramp"`: func(time float64) float64 { return math.Pow(max(time-2, 0), 2) / 2 },
	} {
		_, tables := testkit.Simulate(t, electrode, `neuron.electrode={kind="current", `+keys+"}")
		for _, row := range tables["v"] {
			if want := 2 * charge(row["time_ms"]); math.Abs(row["voltage_mV"]-want) > 1e-4 {
				t.Fatalf("%s: %g mV at %g ms, want %g", keys, row["voltage_mV"], row["time_ms"], want)
			}
		}
	}
	testkit.Refused(t, testkit.File(t, "run.toml", electrode), []string{`neuron.cell={kind="rate"}`}, "cannot take a current")
}

func TestNoiseHasItsDeviationAndItsTimeConstantFromTheStart(t *testing.T) {
	for tau, want := range map[string]float64{`, tau="0.5ms"`: math.Exp(-1), "": 0} {
		_, tables := testkit.Simulate(t, electrode, "duration=0.6ms", "population.electrode.size=5000", "projection.p.weight=0",
			`neuron.electrode={kind="current", mean="1pA", deviation="3pA"`+tau+"}", `record.v={kind="activity", population="electrode"}`)
		values := tables.Column("v", "activity")
		first, last := values[:5000], values[5*5000:]
		mean, deviation := stat.MeanStdDev(last, nil)
		if r := stat.Correlation(first, last, nil); math.Abs(mean-1) > 0.15 || math.Abs(deviation-3) > 0.1 || math.Abs(stat.StdDev(first, nil)-3) > 0.1 || math.Abs(r-want) > 0.04 {
			t.Errorf("%s: the mean is %g, the deviation %g, and the correlation over 0.5 ms %g", tau, mean, deviation, r)
		}
	}
}

func TestAPoissonRateFollowsItsCourse(t *testing.T) {
	_, tables := testkit.Simulate(t, cell, "duration=30ms", "population.cell.size=1000",
		`neuron.cell={kind="poisson", rate="100Hz", times=["10ms", "20ms"], rates=["0Hz", "800Hz"], shape="ramp"}`)
	var counts [3]float64
	for _, time := range tables.Column("spikes", "time_ms") {
		counts[int((time-0.05)/10)]++
	}
	for i, want := range []float64{1000, 5000, 9000} {
		if math.Abs(counts[i]-want) > 4*math.Sqrt(want) {
			t.Errorf("the thirds have %v spikes", counts)
		}
	}
}

func TestSpikesFromAFileAreRoundedToTheGrid(t *testing.T) {
	source := func(text string) string {
		return fmt.Sprintf(`neuron.cell={kind="spikes", path=%q}`, testkit.File(t, "spikes.csv", text))
	}
	_, tables := testkit.Simulate(t, cell, "duration=1ms", "population.cell.size=3", source("time_ms,neuron\n0.35,2\n0,1\n0.149,0\n0.15,0\n0.44,2\n7,0\n"))
	if got := fmt.Sprint(tables.Column("spikes", "time_ms"), tables.Column("spikes", "neuron")); got != "[0.1 0.1 0.2 0.4 0.4] [0 1 0 2 2]" {
		t.Errorf("the times and neurons are %s", got)
	}
	for _, empty := range []string{source("neuron,time_s\n"), `neuron.cell={kind="spikes", times=[]}`} {
		if _, tables := testkit.Simulate(t, cell, "duration=1ms", empty); len(tables["spikes"]) > 0 {
			t.Errorf("%s fires", empty)
		}
	}
	for text, want := range map[string]string{"neuron,time\n0,1\n": "time_ms or time_s", "neuron,time_ms\n0,-1\n": "row 1", "neuron,time_ms\n1,1\n": "a neuron from 0 to 0"} {
		testkit.Refused(t, testkit.File(t, "run.toml", cell), []string{source(text)}, "neuron.cell.path", want)
	}
}

func TestStartingPotentialsCanBeNormal(t *testing.T) {
	_, tables := testkit.Simulate(t, cell, "duration=0.1ms", "population.cell.size=5000", "neuron.cell.tau=1e9s",
		"neuron.cell.initial=-80mV", "neuron.cell.initial_deviation=5mV", "record.spikes.kind=voltage")
	voltages := tables.Column("spikes", "voltage_mV")
	if mean, deviation := stat.MeanStdDev(voltages, nil); math.Abs(mean+80) > 0.25 || math.Abs(deviation-5) > 0.2 || slices.Min(voltages) > -95 {
		t.Errorf("the mean is %g, and the deviation %g", mean, deviation)
	}
}

package experiment_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

const twoChoice = "../../examples/two_choice/network.toml"

// looped has an input and an output of every kind.
const looped = `
dt = "0.1ms"
duration = "10s"
neuron.cell = { kind = "lif", rest = "0mV", threshold = "15mV" }
neuron.unit = { kind = "rate", damping = 1 }
population.cells = { size = 2, neuron = "cell" }
population.units = { size = 2, neuron = "unit" }
modulator.reward = { kind = "input", delay = "1ms" }
record.rewards = { kind = "broadcasts", modulator = "reward", population = "cells" }
record.kicks = { kind = "spikes", population = "kick" }

[input]
level = { kind = "activity", size = 2 }
kick = { kind = "spikes", size = 2 }
noise = { kind = "rates", size = 200 }

[projection]
level = { from = "level", to = "units", connect = { kind = "one-to-one" }, weight = 2 }
kick = { from = "kick", to = "cells", connect = { kind = "one-to-one" }, weight = "3mV" }

[output]
units = { population = "units" }
voltage = { population = "cells", signal = "voltage" }
noise = { population = "noise" }
`

// stepper is a loop that fails the test at an error.
type stepper struct {
	*experiment.Loop
	t testing.TB
	x *experiment.Experiment
}

func startLoop(t testing.TB, source string, settings ...string) stepper {
	x := testkit.Start(t, 1, source, settings...)
	loop, err := x.Loop()
	testkit.Must(t, err)
	return stepper{loop, t, x}
}

func (s stepper) set(name string, values ...float32) {
	in, err := s.Input(name)
	testkit.Must(s.t, err)
	testkit.Must(s.t, in.Set(values...))
}

func (s stepper) advance(time units.Time) { testkit.Must(s.t, s.Advance(time)) }

func (s stepper) read(name string) []float32 {
	out, err := s.Output(name)
	testkit.Must(s.t, err)
	return slices.Clone(out.Values())
}

func TestInputsActAsTheirKindsSay(t *testing.T) {
	s := startLoop(t, testkit.File(t, "loop.toml", looped))
	tables := testkit.Record(s.x)
	s.advance(1)
	s.set("level", 1, 3)
	s.set("kick", 0, 2)
	s.set("noise", 50)
	s.set("Reward", -0.5)
	s.advance(10.2)
	if got := s.read("units"); !slices.Equal(got, []float32{2, 6}) {
		t.Errorf("the units have %v, want twice the level that is held", got)
	}
	// The spikes fire in the first tick, arrive in the second, and then decay for one τ.
	if got := s.read("voltage"); got[0] != 0 || math.Abs(float64(got[1])-6/math.E) > 1e-4 {
		t.Errorf("the voltages are %v, want 0 and 6/e", got)
	}
	s.advance(2000)
	if spikes := tensor.Sum(s.read("noise")); math.Abs(float64(spikes)-20000) > 4*math.Sqrt(20000) {
		t.Errorf("200 neurons fired %v spikes in 2 s at 50 Hz", spikes)
	}
	s.set("noise", 0)
	s.advance(100)
	if spikes := tensor.Sum(s.read("noise")); spikes != 0 {
		t.Errorf("%v spikes at 0 Hz", spikes)
	}
	if got := tables.Column("kicks", "time_ms"); !slices.Equal(got, []float64{1.1, 1.1}) {
		t.Errorf("the given spikes fired at %v, want both at 1.1 ms", got)
	}
	if got := tables["rewards"]; len(got) != 1 || got[0]["time_ms"] != 2.1 || got[0]["value"] != -0.5 {
		t.Errorf("the broadcasts are %v, want one of -0.5 at 2.1 ms", got)
	}
}

func TestACurrentChargesTheMembraneFromTheNextTick(t *testing.T) {
	s := startLoop(t, testkit.File(t, "loop.toml", looped), "input.level.kind=current", "projection.level.to=cells")
	s.set("level", 50, 0)
	s.advance(10)
	// Twice 50 pA through 10 ms / 250 pF is 4 mV, and one τ has passed.
	if got := s.read("voltage"); math.Abs(float64(got[0])-4*(1-1/math.E)) > 1e-4 || got[1] != 0 {
		t.Errorf("the voltages are %v", got)
	}
}

func TestALoopRefusesAndChangesNothing(t *testing.T) {
	file := testkit.File(t, "loop.toml", looped)
	s := startLoop(t, file)
	for name, values := range map[string][]float32{"level": {1, float32(math.NaN())}, "kick": {0.5}, "noise": {-1}, "reward": {1, 2}} {
		in, err := s.Input(name)
		testkit.Must(t, err)
		testkit.Mentions(t, in.Set(values...), name, "want")
	}
	_, err := s.Input("levels")
	testkit.Mentions(t, err, `did you mean "level"`)
	testkit.Mentions(t, s.Advance(0.25), "whole number of ticks")
	testkit.Mentions(t, s.Advance(-1), "whole number of ticks")
	testkit.Mentions(t, s.Advance(10001), "duration")
	s.advance(1)
	if s.Time() != 1 || !slices.Equal(s.read("units"), []float32{0, 0}) {
		t.Errorf("at %v the units have %v", s.Time(), s.read("units"))
	}
	testkit.Refused(t, file, []string{"output.units.signal=spikes"}, "output.units.signal")
	testkit.Refused(t, file, []string{"projection.level.to=noise"}, "noise")
	testkit.Refused(t, file, []string{`input.reward={kind="rates", size=1}`}, "modulator.reward")
	testkit.Refused(t, "mnist", []string{`output.top.population=layer2`}, "stepped")
	testkit.Refused(t, "mnist", []string{`modulator.eta={kind="input"}`}, "stepped")
}

// However a trial is cut, and whatever is tried and undone between the cuts, the network learns the same.
func TestPiecesAndDetoursEqualOneStep(t *testing.T) {
	play := func(s stepper, advance func(ticks int)) string {
		for trial := range 2 {
			s.set("cue", 20)
			advance(100)
			s.set("dopamine", float32(1-2*trial))
			advance(600)
		}
		return s.x.Network.WeightsHash()
	}
	whole := startLoop(t, twoChoice)
	before := whole.x.Network.WeightsHash()
	want := play(whole, func(ticks int) { whole.advance(units.Time(ticks)) })
	if want == before {
		t.Fatal("the network learned nothing")
	}
	rapid.Check(t, func(r *rapid.T) {
		s := startLoop(t, twoChoice)
		got := play(s, func(ticks int) {
			for ticks > 0 {
				if rapid.IntRange(0, 9).Draw(r, "detour") == 9 {
					saved := s.x.Save()
					s.set("cue", 90)
					s.set("dopamine", 5)
					s.advance(7)
					testkit.Must(t, s.x.Restore(saved))
				}
				piece := ticks - rapid.IntRange(0, ticks).Draw(r, "left")
				s.advance(units.Time(piece))
				ticks -= piece
			}
		})
		if got != want {
			r.Fatal("the weights differ")
		}
	})
}

func TestAStepDoesNotAllocate(t *testing.T) {
	s := startLoop(t, twoChoice)
	rates := []float32{20}
	allocations := testing.AllocsPerRun(100, func() {
		testkit.Must(t, s.Inputs[0].Set(rates...))
		s.advance(1)
		s.Outputs[0].Values()
	})
	if allocations > 0 {
		t.Errorf("a step allocates %v times", allocations)
	}
}

// A controller holds a neuron's rate at 50 Hz, by the drive that it gives.
func ExampleLoop() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	d, err := experiment.Parse("clamp", `
		duration = "10s"
		input.drive = { kind = "activity", size = 1 }
		neuron.cell = { kind = "lif" }
		population.cell = { size = 1, neuron = "cell" }
		projection.drive = { from = "drive", to = "cell", weight = 1 }
		output.spikes = { population = "cell" }`)
	must(err)
	x, err := experiment.New(d)
	must(err)
	must(x.Start(tensor.NewPool(1)))
	loop, err := x.Loop()
	must(err)

	var drive, spikes float32
	for range 40 {
		must(loop.Inputs[0].Set(drive))
		must(loop.Advance(100)) // milliseconds
		spikes = loop.Outputs[0].Values()[0]
		drive += 0.03 * (5 - spikes)
	}
	fmt.Println(spikes, "spikes in the last 100 ms, at", loop.Time())
	// Output: 5 spikes in the last 100 ms, at 4000ms
}

package experiment

import (
	"slices"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
)

// Coverage is what a recording has looked at. Its rows cannot say that, since a
// silent neuron leaves none.
type Coverage struct {
	// Trial is the length of the run or of each trial, and Start and End are the
	// recorded time within it. All are in milliseconds.
	Trial float64 `json:"trial_ms"`
	Start float64 `json:"start_ms"`
	End   float64 `json:"end_ms"`
	// Neurons lists those of each population whose spikes were recorded. It is nil for other recordings.
	Neurons map[string][]int `json:"neurons"`
	// Events is set if the rows come at any time, and not at an interval.
	Events bool `json:"events"`
	// Quantity names the last column of samples, without its unit.
	Quantity string `json:"quantity"`
}

// Coverage describes each recording of a run that has ended, given the seconds
// that it has simulated, if it has a duration, and its weights.npz. The keys are
// the names of the tables, without the seed.
func (d *Description) Coverage(seconds float64, weights string) (map[string]Coverage, error) {
	all, err := d.coverage(seconds, weights)
	if err != nil {
		return nil, err
	}
	// An arm may have other trials and other recorders than its trunk.
	for _, c := range d.conditions() {
		arm, err := d.With(d.settingsOf(c)...)
		if err != nil {
			return nil, err
		}
		own, err := arm.coverage(seconds, weights)
		if err != nil {
			return nil, err
		}
		for name, covered := range own {
			all[name+"."+d.conditionID(c)] = covered
		}
	}
	return all, nil
}

func (d *Description) coverage(seconds float64, weights string) (map[string]Coverage, error) {
	timing := sim.Timing{Dt: d.Dt}
	timing.Length = timing.Ticks(sim.Duration(1000 * seconds))
	if d.Data != nil {
		timing = d.trialTiming()
	}
	all := map[string]Coverage{}
	for name, recorder := range d.Record {
		start, end := sim.Tick(0), timing.Length
		if recorder.Window != nil {
			end = min(timing.Ticks(recorder.Window[1]), end)
			start = min(timing.Ticks(recorder.Window[0]), end)
		}
		c := Coverage{Trial: float64(timing.Time(timing.Length)), Start: float64(timing.Time(start)), End: float64(timing.Time(end))}
		var err error
		switch probe := recorder.Probe.(type) {
		case *recorders.Spikes:
			c.Events = true
			c.Neurons, err = d.watchedNeurons(&probe.Neurons, weights)
		case *recorders.Broadcasts:
			c.Events = true
		case *recorders.Signal:
			c.Quantity = probe.Name
		case *recorders.Voltage:
			c.Quantity = sim.VoltageSignal
		case *recorders.Weights:
			c.Quantity = "weight"
		case *recorders.Activity:
			c.Quantity = sim.ActivitySignal
		case *recorders.Drives:
			c.Quantity = sim.DriveSignal
		}
		if err != nil {
			return nil, err
		}
		all[name] = c
	}
	return all, nil
}

func (d *Description) watchedNeurons(chosen *recorders.Neurons, weights string) (map[string][]int, error) {
	watched := map[string][]int{}
	for _, name := range chosen.Population {
		if chosen.Neurons != nil {
			watched[name] = slices.Compact(slices.Sorted(slices.Values(chosen.Neurons)))
			continue
		}
		size, err := d.populationSize(name, weights)
		if err != nil {
			return nil, err
		}
		if chosen.First != nil {
			size = min(size, *chosen.First)
		}
		for neuron := range size {
			watched[name] = append(watched[name], neuron)
		}
	}
	return watched, nil
}

// populationSize reads the weights only for a population that takes its size from the data.
func (d *Description) populationSize(name, weights string) (int, error) {
	if input := d.Input[name]; input != nil {
		return input.Size, nil
	}
	const features = -1
	expanded, _ := d.Expanded(features)
	if name != networks.Image && expanded.Population[name].Size != features {
		return expanded.Population[name].Size, nil
	}
	profile, err := requireProfile(weights, d.Data)
	if err != nil {
		return 0, err
	}
	return profile.Features(), nil
}

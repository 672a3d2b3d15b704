package experiment

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// readout averages each layer's surprise, the mean square of its activity, over
// its updates within a window. The window counts from the cue.
type readout struct {
	end      sim.Tick
	surprise tensor.Matrix // [trial, layer]
}

func newReadout(c *sim.Component, layers []*sim.Population, cue sim.Tick, window [2]sim.Duration) (*readout, error) {
	if len(layers) == 0 {
		return nil, sim.Refuse("population", "no population has readout = true, so no label can be chosen")
	}
	r := &readout{end: cue + c.Ticks(window[1])}
	c.Matrix("surprise", &r.surprise, len(layers), sim.OneTrial)
	c.Handle(sim.Stimulate, sim.Once(0), func(sim.Event) error {
		r.surprise.Rows = c.Trial().Rows
		zero(&r.surprise)
		return nil
	})
	for column, layer := range layers {
		first, _ := layer.Updates().Next(cue + c.Ticks(window[0]))
		when := sim.Schedule{First: first, Every: layer.Period, End: r.end}
		if when.Len() == 0 {
			return nil, sim.Refuse("trial.readout", "holds no update of %s, whose step is %v", layer.Name, c.Time(layer.Period))
		}
		layer.WantActivity()
		share := 1 / float32(when.Len())
		c.Part(layer.Name).Handle(sim.Observe, when, func(sim.Event) error {
			surprise := &layer.Latest().MeanSquare
			for row := range r.surprise.Rows {
				r.surprise.Row(row)[column] += share * surprise.At(row, 0)
			}
			return nil
		})
	}
	return r, nil
}

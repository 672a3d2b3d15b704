package modulators

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Schedule broadcasts given values at given times.
type Schedule struct {
	// The times, ascending, from the label's onset or the start of the run.
	Times []sim.Duration `toml:"times" range:"(0,)" is:"required one-or-many"`
	// One value for all times, or one for each.
	Values []float64 `toml:"values" is:"one-or-many"`
	// Start the times over after so long. Default: never.
	Repeat *sim.Duration `toml:"repeat" range:"(0,)"`
}

// Validate checks the lists.
func (s *Schedule) Validate() error {
	for i, time := range s.Times {
		if i > 0 && time <= s.Times[i-1] || s.Repeat != nil && time > *s.Repeat {
			return sim.Refuse("times", "must ascend, and not pass repeat; %v does not", time)
		}
	}
	if len(s.Values) != 1 && len(s.Values) != len(s.Times) {
		return sim.Refuse("values", "has %d values for %d times (want one, or one for each)", len(s.Values), len(s.Times))
	}
	return nil
}

// Build implements [Source].
func (s *Schedule) Build(c *sim.Component, _ map[string]*sim.Population) (Emitter, error) {
	cycle := c.TicksOr(s.Repeat, c.Length)
	values := map[sim.Tick]float32{} // by the tick of a cycle
	when := sim.Schedule{First: c.Onset + c.Ticks(s.Times[0]) - 1, Every: 1}
	for i, time := range s.Times {
		tick := c.Onset + c.Ticks(time) - 1
		if tick < c.Length {
			values[tick-c.Onset] = float32(s.Values[i%len(s.Values)])
			when.End = max(when.End, sim.Schedule{First: tick, Every: cycle, End: c.Length}.Last()+1)
		} else if c.Resets {
			return Emitter{}, sim.Refuse("times", "%v is after the trial's end", time)
		}
	}
	return Emitter{When: when, Emit: func(out []float32) bool {
		value, due := values[(c.Elapsed()-c.Onset)%cycle]
		tensor.Fill(out, value)
		return due
	}}, nil
}

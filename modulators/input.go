package modulators

import "github.com/etasim/etasim/sim"

func init() { sim.Register("input", func() Source { return new(Input) }) }

// Input broadcasts what the program that steps the network gives it, such as a
// reward. A value goes out at the end of the next tick.
type Input struct{}

// Build implements [Source].
func (*Input) Build(c *sim.Component, _ map[string]*sim.Population) (Emitter, error) {
	if c.Repeats {
		return Emitter{}, sim.Refuse("kind", "needs a network that is stepped: a duration, not [data]")
	}
	var value float32
	var waiting bool
	sim.Value(c, "given", &value, sim.OneTrial)
	sim.Value(c, "waiting", &waiting, sim.OneTrial)
	give := func(given float32) {
		value = given
		waiting = true
	}
	emit := func(values []float32) bool {
		due := waiting
		values[0] = value
		waiting = false
		return due
	}
	return Emitter{When: sim.Periods(0, c.Length, 1), Emit: emit, Give: give}, nil
}

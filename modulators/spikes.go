package modulators

import (
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("spikes", func() Source { return &Spikes{Amount: 1} })
	sim.Register("reward", func() Source { return &Reward{Window: 10, Amount: 1} })
}

// Spikes releases the modulator whenever a population fires, as dopamine neurons
// do. In labelled trials, it stops with the stimulus.
type Spikes struct {
	// That population.
	Population string `toml:"population" names:"population" is:"required"`
	// What each spike releases.
	Amount float64 `toml:"amount"`
}

// Build implements [Source].
func (s *Spikes) Build(c *sim.Component, populations map[string]*sim.Population) (Emitter, error) {
	p := populations[s.Population]
	if p.Spiking == nil {
		return Emitter{}, sim.Refuse("population", "%q has no spikes", p.Name)
	}
	return Emitter{When: sim.Periods(0, c.Offset, p.Period), Amounts: true, Emit: func(values []float32) (released bool) {
		for row := range values {
			spikes := float32(0)
			for _, count := range p.Latest().Fired(row) {
				spikes += count
			}
			values[row] = float32(s.Amount) * spikes
			released = released || spikes > 0
		}
		return released
	}}, nil
}

// Reward is released whenever one neuron fires soon after another (Izhikevich
// 2007). With the channel's delay and jitter, it is a distal reward.
type Reward struct {
	// The neuron that must fire first.
	Pre Neuron `toml:"pre" is:"required"`
	// The neuron that must follow.
	Post Neuron `toml:"post" is:"required"`
	// The longest time between the two spikes.
	Window sim.Duration `toml:"window" range:"(0,)"`
	// What each such pair releases.
	Amount float64 `toml:"amount"`
}

// Neuron names one neuron.
type Neuron struct {
	// Its population.
	Population string `toml:"population" names:"population" is:"required"`
	// Its number there, counted from 0.
	Index int `toml:"index" range:"[0,)"`
}

// watch returns a function that tells whether the neuron fired in this tick.
func (n Neuron) watch(key string, populations map[string]*sim.Population, problems *sim.Problems) func(row int) bool {
	p := populations[n.Population]
	if p.Spiking == nil || n.Index >= p.Size {
		problems.Add(key, "%q has no spiking neuron %d", p.Name, n.Index)
	}
	return func(row int) bool {
		f := p.Latest()
		if f.Stamp != p.Now()+1 {
			return false
		}
		_, fired := slices.BinarySearch(f.Spikes.List(row, n.Index/f.Spikes.Width), int32(n.Index))
		return fired
	}
}

// Build implements [Source].
func (r *Reward) Build(c *sim.Component, populations map[string]*sim.Population) (Emitter, error) {
	var problems sim.Problems
	pre := r.Pre.watch("pre", populations, &problems)
	post := r.Post.watch("post", populations, &problems)
	var openUntil []sim.Tick // for each trial, the first tick that is too late
	sim.Slice(c, "open until", &openUntil, c.MaxRows, sim.OneTrial)
	window := c.Ticks(r.Window)
	return Emitter{When: sim.Periods(0, c.Offset, 1), Amounts: true, Emit: func(values []float32) (released bool) {
		tensor.Fill(values, 0)
		for row := range values {
			if c.Now() < openUntil[row] && post(row) {
				values[row] = float32(r.Amount)
				released = true
			}
			if pre(row) {
				openUntil[row] = c.Now() + window + 1
			}
		}
		return released
	}}, problems.Err()
}

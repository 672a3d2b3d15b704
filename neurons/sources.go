package neurons

import (
	"cmp"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("spikes", func() sim.NeuronModel { return &Spikes{Filter: defaultFilter} })
	sim.Register("constant", func() sim.NeuronModel { return &Constant{Value: 1} })
}

// Spikes is a source that fires at given times of each trial.
type Spikes struct {
	// The times, in any order. One that is repeated is as many spikes.
	Times []sim.Duration `toml:"times" range:"(0,)" is:"required one-or-many"`
	// The neuron that fires at each of those times, counted from 0. Default: all of them.
	Neurons []int `toml:"neurons" range:"[0,)"`
	Filter
}

// Validate checks the lists against each other.
func (s *Spikes) Validate() error {
	if s.Neurons != nil && len(s.Neurons) != len(s.Times) {
		return sim.Refuse("neurons", "has %d values for %d times", len(s.Neurons), len(s.Times))
	}
	return nil
}

// volley is a spike of each of the neurons [lo, hi) in one tick.
type volley struct {
	tick   sim.Tick
	lo, hi int
}

// Build implements [sim.NeuronModel].
func (s *Spikes) Build(p *sim.Population) (sim.Neurons, error) {
	volleys := make([]volley, len(s.Times))
	for i, time := range s.Times {
		// What a tick produces is stamped with its end.
		v := volley{tick: p.Ticks(time) - 1, hi: p.Size}
		if s.Neurons != nil {
			v.lo = s.Neurons[i]
			v.hi = v.lo + 1
		}
		if v.hi > p.Size {
			return sim.Neurons{}, sim.Refuse("neurons", "has %d, but population %q has %d neurons, counted from 0", v.lo, p.Name, p.Size)
		}
		volleys[i] = v
	}
	slices.SortFunc(volleys, func(a, b volley) int { return cmp.Or(cmp.Compare(a.tick, b.tick), a.lo-b.lo) })
	n := s.spiking(p, 1, unitRate, func(b *sim.Block) int { return play(b, volleys, p.Elapsed()) })
	n.Spiking.Repeats = true
	n.IgnoresDrive = true
	return n, nil
}

// play lists a block's spikes in one tick, from sorted volleys, and returns how many neurons fired.
func play(b *sim.Block, volleys []volley, tick sim.Tick) (listed int) {
	clear(b.Counts)
	first, _ := slices.BinarySearchFunc(volleys, tick, func(v volley, tick sim.Tick) int { return cmp.Compare(v.tick, tick) })
	for _, v := range volleys[first:] {
		if v.tick != tick {
			break
		}
		for neuron := max(v.lo, b.Lo); neuron < min(v.hi, b.Hi); neuron++ {
			b.Counts[neuron-b.Lo]++
			if b.Counts[neuron-b.Lo] == 1 {
				b.Spikes[listed] = int32(neuron)
				listed++
			}
		}
	}
	return listed
}

// Constant is a source of steady activity, from its first update on. For a
// steady current in physical units, see [LIF.Current].
type Constant struct {
	// The activity of every neuron.
	Value float64 `toml:"value"`
}

// Build implements [sim.NeuronModel].
func (c *Constant) Build(*sim.Population) (sim.Neurons, error) {
	return sim.Neurons{Period: 1, Floor: 1e-8, IgnoresDrive: true, Step: func(b *sim.Block) int {
		tensor.Fill(b.Activity, float32(c.Value))
		return 0
	}}, nil
}

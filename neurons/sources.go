package neurons

import (
	"cmp"
	"slices"

	"github.com/etasim/etasim/internal/columns"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("spikes", func() sim.NeuronModel { return &Spikes{Filter: defaultFilter} })
	sim.Register("constant", func() sim.NeuronModel { return &Constant{Value: 1} })
}

// Spikes is a source that fires at given times of each trial.
type Spikes struct {
	// The times, in any order. One that is repeated is as many spikes.
	Times []sim.Duration `toml:"times" range:"(0,)" is:"one-or-many"`
	// The neuron that fires at each of those times, counted from 0. Default: all of them.
	Neurons []int `toml:"neurons" range:"[0,)"`
	// Or else a CSV file, a Parquet file or a NumPy archive, with the columns neuron,
	// and time_ms or time_s. Its times are rounded to the nearest tick, one that lies
	// halfway to the later, and one before the end of the first tick to that.
	Path string `toml:"path" is:"path"`
	Filter
}

// Validate checks the lists against each other.
func (s *Spikes) Validate() error {
	if (s.Times == nil) == (s.Path == "") {
		return sim.Refuse("times", "or path is needed, and not both")
	}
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

// listed returns the volleys of the table's own lists.
func (s *Spikes) listed(p *sim.Population) ([]volley, error) {
	volleys := make([]volley, len(s.Times))
	for i, time := range s.Times {
		// What a tick produces is stamped with its end.
		v := volley{tick: p.Ticks(time) - 1, hi: p.Size}
		if s.Neurons != nil {
			v.lo = s.Neurons[i]
			v.hi = v.lo + 1
		}
		if v.hi > p.Size {
			return nil, sim.Refuse("neurons", "has %d, but population %q has %d neurons, counted from 0", v.lo, p.Name, p.Size)
		}
		volleys[i] = v
	}
	return volleys, nil
}

// read returns those of its file.
func (s *Spikes) read(p *sim.Population) ([]volley, error) {
	table, err := columns.Read(s.Path, "neuron", "time_ms", "time_s")
	if err != nil {
		return nil, sim.Refuse("path", "%v", err)
	}
	neurons, neuronsErr := table.Neurons("neuron", p.Size)
	times, timesErr := table.Milliseconds("time")
	if err := cmp.Or(neuronsErr, timesErr); err != nil {
		return nil, sim.Refuse("path", "%v", err)
	}
	_, numbers, _ := table.OneOf("neuron")
	sim.Unchanged(p.Component, s.Path, numbers, times)
	volleys := make([]volley, len(times))
	for i, time := range times {
		neuron := int(neurons[i])
		volleys[i] = volley{tick: max(p.Nearest(units.Time(time)), 1) - 1, lo: neuron, hi: neuron + 1}
	}
	p.Reserve(64 * int64(len(volleys))) // with the columns that they are made from
	return volleys, nil
}

// Build implements [sim.NeuronModel].
func (s *Spikes) Build(p *sim.Population) (sim.Neurons, error) {
	find := s.listed
	if s.Path != "" {
		find = s.read
	}
	volleys, err := find(p)
	if err != nil {
		return sim.Neurons{}, err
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
// current in physical units, see [Current].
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

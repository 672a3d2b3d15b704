package networks

import (
	"fmt"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

const (
	// guardWindow is the simulated time over which a guard averages.
	guardWindow sim.Duration = 100
	// saturated is the share of its highest possible rate at which a population
	// that feeds back on itself has run away.
	saturated = 0.8
)

// Rate returns the mean firing rate that a reading of a population's Fired stands for.
func Rate(p *sim.Population, fired sim.Reading) units.Frequency {
	if fired.Count == 0 {
		return 0
	}
	return units.Frequency(fired.Mean() * 1000 / float64(p.Time(p.Period)))
}

func (d *Description) buildGuards(n *Network, problems *sim.Problems) {
	for _, name := range Names(d.Population) {
		p := n.Populations[name]
		limit := d.Population[name].MaxRate
		switch {
		case limit != nil && p.Spiking == nil:
			problems.Add(tableKey("population", name)+".max_rate", "applies to spiking neurons only")
		case limit != nil:
			guard(p, *limit)
		case p.Spiking != nil && p.Spiking.Ceiling > 0 && feeds(p, p, map[*sim.Population]bool{}):
			guard(p, Rate(p, sim.Reading{Sum: saturated * p.Spiking.Ceiling, Count: 1}))
		}
	}
}

// feeds reports whether projections lead from one population to another.
func feeds(from, to *sim.Population, seen map[*sim.Population]bool) bool {
	seen[to] = true
	for _, p := range to.Incoming {
		if p.Source == from || !seen[p.Source] && feeds(from, p.Source, seen) {
			return true
		}
	}
	return false
}

// guard stops the run once a population's rate over a window exceeds a limit.
func guard(p *sim.Population, limit units.Frequency) {
	c := p.Part("guard").Internal()
	window := max(p.Ticks(guardWindow), p.Period)
	every := min(window, p.Length)
	var earlier sim.Reading
	var elapsed sim.Tick
	sim.Value(c, "spikes", &earlier.Sum, sim.WholeRun)
	sim.Value(c, "updates", &earlier.Count, sim.WholeRun)
	sim.Value(c, "elapsed", &elapsed, sim.WholeRun)
	c.Handle(sim.Observe, sim.Periods(0, p.Length, every), func(sim.Event) error {
		elapsed += every
		if elapsed < window {
			return nil
		}
		now := p.Fired.Read()
		rate := Rate(p, now.Since(earlier))
		earlier = now
		elapsed = 0
		if rate > limit {
			return fmt.Errorf("runaway: the mean rate is %.0f Hz, above the limit of %.0f Hz; "+
				"weaken the excitation, or raise the population's max_rate", float64(rate), float64(limit))
		}
		return nil
	})
}

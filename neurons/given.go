package neurons

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Given holds the keys of a spiking source that a task feeds, from data or from
// another program.
type Given struct {
	// The firing rate that stands for an activity of 1.
	UnitRate units.Frequency `toml:"unit_rate" range:"(0,)"`
	Filter
}

// DefaultGiven returns the keys' defaults.
func DefaultGiven() Given { return Given{UnitRate: unitRate, Filter: defaultFilter} }

// Spikes returns a source whose spikes are those that fire lists, as the Step of
// [sim.Neurons] does. A neuron can fire several times in one tick.
func (g Given) Spikes(fire func(*sim.Block) int) sim.NeuronModel {
	return givenModel{g, func(*sim.Population) func(*sim.Block) int { return fire }}
}

// Rates returns a source of Poisson spikes, whose rates in hertz may change
// between ticks. None may be above [MaxRate].
func (g Given) Rates(hertz *[]float32) sim.NeuronModel {
	return givenModel{g, func(p *sim.Population) func(*sim.Block) int {
		source := &poissonSource{Population: p, gain: units.Frequency(1).In(p.Dt), key: p.Key("spikes")}
		return func(b *sim.Block) int {
			b.Drive = (*hertz)[b.Lo:b.Hi]
			listed := source.step(b)
			b.Drive = nil
			return listed
		}
	}}
}

// MaxRate returns the highest rate of a Poisson source.
func MaxRate(dt units.Time) units.Frequency {
	return units.Frequency(maxMean / units.Frequency(1).In(dt))
}

type givenModel struct {
	Given
	step func(*sim.Population) func(*sim.Block) int
}

func (g givenModel) Build(p *sim.Population) (sim.Neurons, error) {
	n := g.spiking(p, 1, g.UnitRate, g.step(p))
	n.Spiking.Repeats = true
	n.Random = true
	n.IgnoresDrive = true
	p.AddLoad(2 * p.Size)
	return n, nil
}

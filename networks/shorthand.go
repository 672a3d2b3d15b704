package networks

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/synapses"
)

// Shorthand stands for populations and projections: the kind of [network].
type Shorthand interface {
	// Expand returns them, for stimuli with that many features. It may be called
	// with values that are out of range.
	Expand(features int) (map[string]*Population, map[string]*synapses.Projection)
}

func init() { sim.Register("custom", func() Shorthand { return new(Custom) }) }

// Custom is a network of just the [population.NAME] and [projection.NAME] tables.
type Custom struct{}

// Expand implements [Shorthand].
func (*Custom) Expand(int) (map[string]*Population, map[string]*synapses.Projection) { return nil, nil }

// MaxLayers limits the depth of a shorthand.
const MaxLayers = 1000

func checkDepth(layers []int) error {
	if len(layers) > MaxLayers {
		return sim.Refuse("layers", "has %d layers (want at most %d)", len(layers), MaxLayers)
	}
	return nil
}

// newProjection returns an all-to-all projection of activity.
func newProjection(from, to string) *synapses.Projection {
	p := sim.Defaults[synapses.Projection]()
	p.From = from
	p.To = to
	p.Signal = "activity"
	return p
}

// identity returns a one-to-one projection of activity.
func identity(from, to string, weight float64) *synapses.Projection {
	p := newProjection(from, to)
	p.Connect = new(synapses.OneToOne)
	p.Weight.Value = weight
	return p
}

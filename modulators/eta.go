package modulators

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/labelled"
)

func init() {
	sim.Register("mismatch", func() Source { return new(Mismatch) })
	sim.Register("surprise", func() Source { return &Surprise{Theta: 1.5, Steepness: 1} })
	sim.Register("schedule", func() Source { return &Schedule{Values: []float64{1}} })
}

// Periodic holds the keys of a source that broadcasts at regular times.
type Periodic struct {
	// Time from the label's onset to the start of the first interval.
	Onset sim.Duration `toml:"onset"`
	// A broadcast ends each such interval, until the stimulus ends. Default: dt.
	Interval *sim.Duration `toml:"interval" range:"(0,)"`
}

func (p *Periodic) emitter(c *sim.Component, emit func(values []float32) bool) (Emitter, error) {
	when := sim.Periods(c.Onset+c.Ticks(p.Onset), c.Offset, c.TicksOr(p.Interval, 1))
	if when.Len() == 0 {
		return Emitter{}, sim.Refuse("onset", "leaves no whole interval before the stimulus ends, %v after the label's onset", c.Time(c.Offset-c.Onset))
	}
	return Emitter{When: when, Regular: true, Emit: emit}, nil
}

// Mismatch is the paper's η: 0 while the label is the stimulus' own, and 1
// while it is another. During a test it is silent.
type Mismatch struct{ Periodic }

// Build implements [Source].
func (m *Mismatch) Build(c *sim.Component, populations map[string]*sim.Population) (Emitter, error) {
	mismatch, err := labelled.Mismatch.In(populations)
	if err != nil {
		return Emitter{}, err
	}
	return m.emitter(c, func(values []float32) bool {
		for row := range values {
			values[row] = mismatch.Latest().Activity.At(row, 0)
		}
		return mismatch.Latest().Rows > 0
	})
}

// Surprise closes the loop that appendix A of the paper suggests: the network
// broadcasts its own verdict, η = sigmoid(steepness·(G - θ)), where G is the
// mean surprise of some populations.
type Surprise struct {
	// Those populations.
	Population []string `toml:"population" names:"population" is:"required one-or-many"`
	// θ, the surprise at which η is one half.
	Theta float64 `toml:"theta" range:"[0,)"`
	// How sharply η switches.
	Steepness float64 `toml:"steepness" range:"(0,)"`
	Periodic
}

// Build implements [Source].
func (s *Surprise) Build(c *sim.Component, populations map[string]*sim.Population) (Emitter, error) {
	var layers []*sim.Population
	for _, name := range s.Population {
		layers = append(layers, populations[name])
		populations[name].WantActivity()
	}
	return s.emitter(c, func(values []float32) bool {
		for row := range values {
			surprise := 0.0
			for _, layer := range layers {
				surprise += float64(layer.Latest().MeanSquare.At(row, 0)) / float64(len(layers))
			}
			values[row] = float32(1 / (1 + math.Exp(s.Steepness*(s.Theta-surprise))))
		}
		return true
	})
}

package sim

import (
	"math"

	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

// Channel carries a modulator's broadcasts to those that listen.
type Channel interface {
	// Listen asks for the broadcasts as they arrive at a population. Call it
	// while building.
	Listen(target *Population, receive func(Broadcast))
	// Level returns the level at a population, with a row for each trial: the
	// concentration, or else the last broadcast. Call it while building.
	Level(target *Population) *tensor.Matrix
	// Silence returns the most ticks, from the onset on, that a trial waits for a
	// broadcast at a population. It bounds the eligibility that a rule must keep.
	Silence(target *Population) Tick
	// Nature says what the broadcasts mean.
	Nature() Nature
}

// Broadcast is one signal of a modulator, as one target receives it. Its
// slices have a value for each trial, and are valid only during the call.
type Broadcast struct {
	Value []float32
	// Strength multiplies the broadcast's effect. Zero means that nothing
	// arrived in that trial, which no value can say.
	Strength []float32
}

// Nature says what a channel's broadcasts mean, so that a rule can refuse those
// for which it is not defined.
type Nature struct {
	// Amounts is set if a value counts what was released. Otherwise it can be
	// read as η: a degree of mismatch, from 0 to 1.
	Amounts bool
	// Rise and Decay are the time constants of the channel's concentration. It
	// has one if Decay is positive.
	Rise, Decay units.Time
}

// Concentration is what broadcasts leave behind, per millisecond. One of value
// 1 and strength 1 adds (exp(-t/Decay) - exp(-t/Rise)) / (Decay - Rise), whose
// area is 1. The two values are the amplitudes of those exponentials.
type Concentration [2]float64

// Add takes in a broadcast.
func (c *Concentration) Add(n Nature, amount float64) {
	amount /= float64(n.Decay - n.Rise)
	c[0] += amount
	if n.Rise > 0 {
		c[1] -= amount
	}
}

// Level returns the present concentration.
func (c *Concentration) Level() float64 { return c[0] + c[1] }

// Scale multiplies each exponential by its factor, as time does; see [Nature.Factors].
func (c *Concentration) Scale(factors [2]float64) {
	for i := range c {
		c[i] *= factors[i]
		if math.Abs(c[i]) < 1e-100 {
			c[i] = 0
		}
	}
}

// Factors returns what a time h leaves of each exponential of a Concentration.
func (n Nature) Factors(h units.Time) [2]float64 {
	return [2]float64{n.Decay.Decay(h), n.Rise.Decay(h)}
}

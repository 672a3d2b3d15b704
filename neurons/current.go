package neurons

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

func init() { sim.Register("current", func() sim.NeuronModel { return new(Current) }) }

// Current is an electrode: a source whose activity is a current in pA. It is the
// sum of a mean, of steps, ramps or a recording, and of noise. A projection
// multiplies it by its weight, which is a plain number, and injects it.
//
// It runs one tick ahead, so that it arrives on time through the least delay.
// Nothing arrives in the first tick of a run or trial.
type Current struct {
	// A steady current.
	Mean units.Current `toml:"mean"`
	// The current at each of the times. In a file, it is the column current_pA.
	Amplitudes []units.Current `toml:"amplitudes" is:"one-or-many"`
	Course
	// The standard deviation of normal noise, which each neuron of the source draws by itself.
	Deviation units.Current `toml:"deviation" range:"[0,)"`
	// The time constant of that noise, an Ornstein-Uhlenbeck process. Default: it is drawn anew on each tick.
	Tau *units.Time `toml:"tau" range:"(0,)"`
}

// Validate checks the keys against each other.
func (c *Current) Validate() error {
	if c.Tau != nil && c.Deviation == 0 {
		return sim.Refuse("tau", "is that of the noise, which needs a deviation")
	}
	return nil
}

// electrode is a population of [Current] sources.
type electrode struct {
	*Current
	*sim.Population
	course *course
	noise  tensor.Matrix
	keep   float64 // the share of the noise that a tick leaves
	key    sim.Key
}

// Build implements [sim.NeuronModel].
func (c *Current) Build(p *sim.Population) (sim.Neurons, error) {
	course, err := newCourse(p, &c.Course, "amplitudes", c.Amplitudes, "current_pA")
	if err != nil {
		return sim.Neurons{}, err
	}
	e := &electrode{Current: c, Population: p, course: course, key: p.Key("noise")}
	if c.Deviation > 0 {
		p.PerTrial("noise", &e.noise)
		p.AddLoad(32 * p.Size)
	}
	if c.Tau != nil {
		e.keep = c.Tau.Decay(p.Dt)
	}
	return sim.Neurons{Period: 1, Floor: 1e-8, IgnoresDrive: true, IsCurrent: true, Random: c.Deviation > 0, Step: e.step}, nil
}

func (e *electrode) step(b *sim.Block) int {
	tensor.Fill(b.Activity, float32(float64(e.Mean)+e.course.during(e.Elapsed()+1, e.Dt)))
	if e.Deviation == 0 {
		return 0
	}
	fresh := float64(e.Deviation)
	if e.UpdateNumber() > 1 { // the first value has the whole variance
		fresh *= math.Sqrt(1 - e.keep*e.keep)
	}
	key := e.Moment(e.key).At(int64(b.Row % e.Trial().Stimuli))
	noise := b.Of(&e.noise)
	for i := range noise {
		noise[i] = float32(e.keep*float64(noise[i]) + fresh*key.At(int64(b.Lo+i)).Normal())
	}
	tensor.Axpy(b.Activity, noise, 1)
	return 0
}

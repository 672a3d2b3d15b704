package neurons

import (
	"fmt"
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("poisson", func() sim.NeuronModel { return &Poisson{UnitRate: unitRate, Filter: defaultFilter} })
}

// maxMean limits the mean number of a neuron's spikes in one tick.
const maxMean = 500

// Poisson is a source in which each neuron fires as a Poisson process of its
// own, at max(0, rate + u·unit_rate) under a drive u. Several spikes may fall
// in one tick.
type Poisson struct {
	// The rate without any drive.
	Rate units.Frequency `toml:"rate" range:"[0,)"`
	// What is added to it at each of the times. In a file, it is the column rate_hz.
	Rates []units.Frequency `toml:"rates" range:"[0,)" is:"one-or-many"`
	Course
	// The firing rate that stands for a drive, and an activity, of 1.
	UnitRate units.Frequency `toml:"unit_rate" range:"(0,)"`
	Filter
}

// Build implements [sim.NeuronModel].
func (s *Poisson) Build(p *sim.Population) (sim.Neurons, error) {
	mean := s.Rate.In(p.Dt)
	if mean > maxMean {
		return sim.Neurons{}, sim.Refuse("rate", "%v is more than %d spikes per tick", s.Rate, maxMean)
	}
	course, err := newCourse(p, &s.Course, "rates", s.Rates, "rate_hz")
	if err != nil {
		return sim.Neurons{}, err
	}
	least, most := course.span()
	if least < 0 || mean+units.Frequency(most).In(p.Dt) > maxMean {
		return sim.Neurons{}, sim.Refuse("rates", "span %g Hz to %g Hz; want from zero to %d spikes per tick", least, most, maxMean)
	}
	source := &poissonSource{Population: p, course: course, mean: mean, gain: s.UnitRate.In(p.Dt), steady: tensor.NewPoisson(mean), key: p.Key("spikes")}
	n := s.spiking(p, 1, s.UnitRate, source.step)
	n.Spiking.Repeats = true
	n.Random = true
	p.AddLoad(2 * p.Size)
	return n, nil
}

// poissonSource is a population of [Poisson] neurons.
type poissonSource struct {
	*sim.Population
	mean, gain float64 // spikes per tick: without drive, and per unit of drive
	course     *course
	steady     *tensor.Sampler
	key        sim.Key
}

func (s *poissonSource) step(b *sim.Block) (listed int) {
	key := s.Moment(s.key).At(int64(b.Row % s.Trial().Stimuli))
	if b.Drive == nil && s.course == nil {
		return s.steady.Draw(b.Spikes, b.Counts, uint64(key), b.Lo)
	}
	clear(b.Counts)
	undriven := s.mean + units.Frequency(s.course.during(s.Elapsed(), s.Dt)).In(s.Dt)
	for i := range b.Counts {
		mean := undriven
		if b.Drive != nil {
			mean += s.gain * float64(b.Drive[i])
		}
		switch {
		case mean > maxMean:
			s.Fail(fmt.Errorf("is driven to more than %d spikes per tick", maxMean))
		case mean > 0:
			b.Counts[i] = invert(key.At(int64(b.Lo+i)).Uniform(), mean)
			b.Spikes[listed] = int32(b.Lo + i)
			listed += int(min(b.Counts[i], 1)) // without a branch, which would be mispredicted
		}
	}
	return listed
}

// invert returns the Poisson count whose upper tail holds a uniform number.
func invert(uniform, mean float64) (count float32) {
	if uniform >= mean { // which exceeds the chance of any spike
		return 0
	}
	chance := math.Exp(-mean)
	for tail := 1 - chance; uniform < tail && chance > 0; tail -= chance {
		count++
		chance *= mean / float64(count)
	}
	return count
}

package synapses

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("all-to-all", func() Connector { return new(AllToAll) })
	sim.Register("one-to-one", func() Connector { return new(OneToOne) })
	sim.Register("bernoulli", func() Connector { return new(Bernoulli) })
	sim.Register("fixed-indegree", func() Connector { return new(FixedIndegree) })
	sim.Register("list", func() Connector { return new(List) })
}

// Connector chooses the pairs of neurons that a projection joins. Within one
// population, a neuron may be joined to itself.
type Connector interface {
	// Wire prepares for populations of the given sizes.
	Wire(pre, post int) (Wiring, error)
}

// Wiring draws a projection's synapses, one target at a time.
type Wiring struct {
	// Synapses is the expected number, and Most a bound on the actual one.
	Synapses, Most int
	// Sources appends the sources of one target to a list, in any order. It must
	// give the same ones for the same key, and leave marks, which has a place
	// for each source, all false. It is called for several targets at once.
	Sources func(list []int32, target int, key sim.Key, marks []bool) []int32
	// Weights, if set, has the weights of each target, in the order of its sources.
	Weights map[int][]units.Weight
	// Distinct is set if no pair is joined twice.
	Distinct bool

	identity bool // set if each target has just the source of its own number
}

// AllToAll joins every source to every target.
type AllToAll struct{}

// Wire implements [Connector].
func (*AllToAll) Wire(pre, post int) (Wiring, error) { return (&Bernoulli{1}).Wire(pre, post) }

// OneToOne joins each source to the target of the same number.
type OneToOne struct{}

// Wire implements [Connector].
func (*OneToOne) Wire(pre, post int) (Wiring, error) {
	if pre != post {
		return Wiring{}, fmt.Errorf("one-to-one needs populations of one size, not %d and %d", pre, post)
	}
	sources := func(list []int32, target int, _ sim.Key, _ []bool) []int32 { return append(list, int32(target)) }
	return Wiring{Synapses: post, Most: post, Sources: sources, Distinct: true, identity: true}, nil
}

// Bernoulli joins each pair with the same probability, independently.
type Bernoulli struct {
	// The probability.
	Probability float64 `toml:"probability" range:"(0,1]" is:"required"`
}

// Wire implements [Connector]. It skips from one synapse to the next, so its
// time grows with their number, not with that of the pairs.
func (b *Bernoulli) Wire(pre, post int) (Wiring, error) {
	mean := float64(pre) * float64(post) * b.Probability
	scale := 1 / math.Log1p(-b.Probability)
	return Wiring{
		Synapses: int(math.Ceil(mean)),
		Most:     min(pre*post, int(mean+12*math.Sqrt(mean)+50)),
		Distinct: true,
		Sources: func(list []int32, _ int, key sim.Key, _ []bool) []int32 {
			for source := 0.0; ; source++ {
				if b.Probability < 1 {
					source += math.Floor(math.Log(1-key.At(int64(len(list))).Uniform()) * scale)
				}
				if !(source < float64(pre)) {
					return list
				}
				list = append(list, int32(source))
			}
		},
	}, nil
}

// FixedIndegree gives each target the same number of different sources, drawn uniformly.
type FixedIndegree struct {
	// The number of sources.
	Indegree int `toml:"indegree" range:"[1,)" is:"required"`
}

// Wire implements [Connector], by Floyd's method of sampling.
func (f *FixedIndegree) Wire(pre, post int) (Wiring, error) {
	if f.Indegree > pre {
		return Wiring{}, sim.Refuse("indegree", "%d is more than the %d sources", f.Indegree, pre)
	}
	return Wiring{
		Synapses: f.Indegree * post,
		Most:     f.Indegree * post,
		Distinct: true,
		Sources: func(list []int32, _ int, key sim.Key, marks []bool) []int32 {
			for last := pre - f.Indegree; last < pre; last++ {
				source := key.At(int64(last)).Below(last + 1)
				if marks[source] {
					source = last
				}
				list = append(list, int32(source))
				marks[source] = true
			}
			for _, source := range list {
				marks[source] = false
			}
			return list
		},
	}, nil
}

// List gives the synapses one by one. A pair that is repeated is as many synapses.
type List struct {
	// The source of each synapse, counted from 0.
	Pre []int `toml:"pre" range:"[0,)" is:"required"`
	// Its target.
	Post []int `toml:"post" range:"[0,)" is:"required"`
	// Its weight. Default: drawn as for any other projection.
	Weights []units.Weight `toml:"weights"`
}

// Validate checks the lists against one another.
func (l *List) Validate() error {
	if len(l.Post) != len(l.Pre) || l.Weights != nil && len(l.Weights) != len(l.Pre) {
		return fmt.Errorf("has %d sources, %d targets and %d weights; want as many of each", len(l.Pre), len(l.Post), len(l.Weights))
	}
	return nil
}

// Wire implements [Connector].
func (l *List) Wire(pre, post int) (Wiring, error) {
	if last := slices.Max(l.Pre); last >= pre {
		return Wiring{}, sim.Refuse("pre", "has %d, but there are %d sources, counted from 0", last, pre)
	}
	if last := slices.Max(l.Post); last >= post {
		return Wiring{}, sim.Refuse("post", "has %d, but there are %d targets, counted from 0", last, post)
	}
	sources := map[int][]int32{}
	w := Wiring{Synapses: len(l.Pre), Most: len(l.Pre), Sources: func(list []int32, target int, _ sim.Key, _ []bool) []int32 {
		return append(list, sources[target]...)
	}}
	if l.Weights != nil {
		w.Weights = map[int][]units.Weight{}
	}
	for i, target := range l.Post {
		sources[target] = append(sources[target], int32(l.Pre[i]))
		if l.Weights != nil {
			w.Weights[target] = append(w.Weights[target], l.Weights[i])
		}
	}
	return w, nil
}

package synapses

import (
	"errors"
	"fmt"
	"math"

	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("all-to-all", func() Connector { return new(AllToAll) })
	sim.Register("one-to-one", func() Connector { return new(OneToOne) })
	sim.Register("bernoulli", func() Connector { return new(Bernoulli) })
	sim.Register("fixed-indegree", func() Connector { return new(FixedIndegree) })
	sim.Register("fixed-total", func() Connector { return new(FixedTotal) })
}

// Connector chooses the pairs of neurons that a projection joins.
type Connector interface {
	// Wire prepares for populations of the given sizes.
	Wire(pre, post int) (Wiring, error)
}

// Wiring draws a projection's synapses, one target at a time. For synapses that
// are given one by one, see [Listing].
type Wiring struct {
	// Synapses is the expected number, and Most a bound on the actual one.
	Synapses, Most int
	// Prepare, if set, draws what all targets share, before any call of Sources.
	Prepare func(key sim.Key)
	// Sources appends the sources of one target to a list, in any order. It must
	// give the same ones for the same key, and leave marks, which has a place
	// for each source, all false. It is called for several targets at once.
	Sources func(list []int32, target int, key sim.Key, marks []bool) []int32
	// Distinct is set if no pair is joined twice.
	Distinct bool
	// Uniform is set if every source is as likely as any other.
	Uniform bool

	identity bool // set if each target has just the source of its own number
	listed   Listing
}

// withoutAutapses wires a population of some size to itself, as if each target
// were missing among its own sources.
func withoutAutapses(connector Connector, size int) (Wiring, error) {
	whole, err := connector.Wire(size, size)
	if err != nil {
		return whole, err
	}
	if !whole.Uniform {
		return whole, errors.New("chooses its own pairs, so autapses = false does not go with it")
	}
	w, err := connector.Wire(size-1, size)
	others := w.Sources
	w.Sources = func(list []int32, target int, key sim.Key, marks []bool) []int32 {
		list = others(list, target, key, marks)
		for i, source := range list {
			if int(source) >= target {
				list[i]++
			}
		}
		return list
	}
	return w, err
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
	Probability float64 `toml:"probability" range:"[0,1]" is:"required"`
}

// Wire implements [Connector]. It skips from one synapse to the next, so its
// time grows with their number, not with that of the pairs.
func (b *Bernoulli) Wire(pre, post int) (Wiring, error) {
	mean := float64(pre) * float64(post) * b.Probability
	scale := 1 / math.Log1p(-b.Probability)
	sources := func(list []int32, _ int, key sim.Key, _ []bool) []int32 {
		for source := 0.0; b.Probability > 0; source++ {
			if b.Probability < 1 {
				source += math.Floor(math.Log(1-key.At(int64(len(list))).Uniform()) * scale)
			}
			if !(source < float64(pre)) {
				break
			}
			list = append(list, int32(source))
		}
		return list
	}
	most := min(pre*post, int(mean+12*math.Sqrt(mean)+50))
	return Wiring{Synapses: int(math.Ceil(mean)), Most: most, Sources: sources, Distinct: true, Uniform: true}, nil
}

// FixedIndegree gives each target the same number of sources, drawn uniformly.
type FixedIndegree struct {
	// The number of sources.
	Indegree int `toml:"indegree" range:"[0,1000000000]" is:"required"`
	// Whether a pair may be joined more than once, as NEST's multapses are.
	Repeats bool `toml:"repeats"`
}

// Wire implements [Connector].
func (f *FixedIndegree) Wire(pre, post int) (Wiring, error) {
	if f.Indegree > pre && (!f.Repeats || pre == 0) {
		return Wiring{}, sim.Refuse("indegree", "%d is more than the %d sources", f.Indegree, pre)
	}
	sources := func(list []int32, _ int, key sim.Key, marks []bool) []int32 {
		return sample(list, f.Indegree, pre, f.Repeats, key, marks)
	}
	total := f.Indegree * post
	return Wiring{Synapses: total, Most: total, Sources: sources, Distinct: !f.Repeats, Uniform: true}, nil
}

// sample appends n of so many sources to an empty list. Without repeats, it uses Floyd's method.
func sample(list []int32, n, sources int, repeats bool, key sim.Key, marks []bool) []int32 {
	if repeats {
		for i := range n {
			list = append(list, int32(key.At(int64(i)).Below(sources)))
		}
		return list
	}
	for last := sources - n; last < sources; last++ {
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
}

// FixedTotal draws a given number of synapses uniformly from all pairs.
type FixedTotal struct {
	// The number of synapses.
	Synapses *int `toml:"synapses" range:"[0,)"`
	// Or else, the chance that a pair is joined at least once. With repeats, that
	// makes ln(1 - probability)/ln(1 - 1/pairs) synapses (Potjans and Diesmann 2014).
	Probability *float64 `toml:"probability" range:"[0,1)"`
	// Whether a pair may be joined more than once, as NEST's multapses are.
	Repeats bool `toml:"repeats"`
}

// Validate checks the keys against each other.
func (f *FixedTotal) Validate() error {
	if (f.Synapses == nil) == (f.Probability == nil) {
		return sim.Refuse("synapses", "or probability is needed, and not both")
	}
	return nil
}

func (f *FixedTotal) total(pairs float64) int {
	switch {
	case f.Synapses != nil:
		return *f.Synapses
	case f.Repeats && pairs > 0:
		return int(math.Round(math.Log1p(-*f.Probability) / math.Log1p(-1/pairs)))
	}
	return int(math.Round(*f.Probability * pairs))
}

// Wire implements [Connector]. It first deals the synapses out to the targets.
func (f *FixedTotal) Wire(pre, post int) (Wiring, error) {
	total := f.total(float64(pre) * float64(post))
	if total > pre*post && (!f.Repeats || pre == 0) {
		return Wiring{}, sim.Refuse("synapses", "%d is more than the %d pairs", total, pre*post)
	}
	var indegrees []uint32
	deal := func(key sim.Key) {
		indegrees = make([]uint32, post)
		for draw, left := int64(0), total; left > 0; draw++ {
			drawn := key.At(draw)
			target := drawn.Below(post)
			// Without repeats, a draw that hits a pair which is taken does not count.
			if f.Repeats || drawn.At(0).Below(pre) >= int(indegrees[target]) {
				indegrees[target]++
				left--
			}
		}
	}
	sources := func(list []int32, target int, key sim.Key, marks []bool) []int32 {
		return sample(list, int(indegrees[target]), pre, f.Repeats, key, marks)
	}
	return Wiring{Synapses: total, Most: total, Prepare: deal, Sources: sources, Distinct: !f.Repeats, Uniform: true}, nil
}

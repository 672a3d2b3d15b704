package synapses

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/columns"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("list", func() Connector { return new(List) })
	sim.Register("file", func() Connector { return new(File) })
}

// Listing gives synapses one by one, in any order. A pair that is repeated is as many synapses.
type Listing struct {
	Pre, Post []int32
	// Weights, if not nil, replace the projection's drawn ones. They have one Unit.
	Weights []float64
	Unit    string
	// Delays, if not nil, replace the projection's. They are in milliseconds.
	Delays []float64

	file string // that they were read from, if any
	// order lists the synapses by their target, and starts has the first of each target, and the end.
	order, starts []int32
}

// Wiring returns the wiring of the synapses, onto so many targets.
func (l *Listing) Wiring(targets int) Wiring {
	l.starts = make([]int32, targets+1)
	for _, target := range l.Post {
		l.starts[target+1]++
	}
	for target := range targets {
		l.starts[target+1] += l.starts[target]
	}
	next := slices.Clone(l.starts)
	l.order = make([]int32, len(l.Post))
	for i, target := range l.Post {
		l.order[next[target]] = int32(i)
		next[target]++
	}
	sources := func(list []int32, target int, _ sim.Key, _ []bool) []int32 {
		for _, i := range l.onto(target) {
			list = append(list, l.Pre[i])
		}
		return list
	}
	return Wiring{Synapses: len(l.Pre), Most: len(l.Pre), Sources: sources, listed: *l}
}

// refuse returns an error about the listed weights.
func (l *Listing) refuse(format string, args ...any) error {
	if l.file == "" {
		return sim.Refuse("connect.weights", format, args...)
	}
	return sim.Refuse("connect.path", "%s: %s", l.file, fmt.Sprintf(format, args...))
}

// check compares the listed weights with their projection's unit and bounds.
func (l *Listing) check(p *sim.Projection) error {
	nonzero := slices.ContainsFunc(l.Weights, func(weight float64) bool { return weight != 0 })
	switch {
	case l.Unit == p.Unit || !nonzero:
	case l.file != "":
		return l.refuse("this projection's weights are %s, so name their column %s", unitNames[p.Unit], strings.TrimSuffix("weight_"+p.Unit, "_"))
	default:
		return l.refuse("have the wrong unit: this projection's weights are %s", unitNames[p.Unit])
	}
	for i, weight := range l.Weights {
		if math.Abs(weight) > math.MaxFloat32 {
			return l.refuse("the weight %v of synapse %d is too large", weight, i+1)
		}
		if err := p.CheckWeight(int(l.Pre[i]), float32(weight)); err != nil {
			return l.refuse("synapse %d %v", i+1, err)
		}
	}
	return nil
}

// onto returns the numbers of one target's synapses.
func (l *Listing) onto(target int) []int32 { return l.order[l.starts[target]:l.starts[target+1]] }

// List gives the synapses one by one. A pair that is repeated is as many synapses.
type List struct {
	// The source of each synapse, counted from 0.
	Pre []int `toml:"pre" range:"[0,)" is:"required may-be-empty"`
	// Its target.
	Post []int `toml:"post" range:"[0,)" is:"required may-be-empty"`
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
	var listing Listing
	for i := range l.Pre {
		if l.Pre[i] >= pre {
			return Wiring{}, sim.Refuse("pre", "has %d, but there are %d sources, counted from 0", l.Pre[i], pre)
		}
		if l.Post[i] >= post {
			return Wiring{}, sim.Refuse("post", "has %d, but there are %d targets, counted from 0", l.Post[i], post)
		}
		listing.Pre = append(listing.Pre, int32(l.Pre[i]))
		listing.Post = append(listing.Post, int32(l.Post[i]))
	}
	for _, weight := range l.Weights {
		listing.Unit = cmp.Or(listing.Unit, weight.Unit)
		listing.Weights = append(listing.Weights, weight.Value)
	}
	for _, weight := range l.Weights {
		if weight.Unit != listing.Unit && weight != (units.Weight{}) {
			return Wiring{}, sim.Refuse("weights", "%v has the wrong unit: others are in %s", weight, listing.Unit)
		}
	}
	return listing.Wiring(post), nil
}

// File reads the synapses from a table, with a row for each. The columns pre and
// post count neurons from 0. A column weight, weight_mV, weight_pA or weight_nS
// gives the weights. A column delay_ms or delay_s gives the delays, which are
// rounded to the nearest tick. Other columns are passed over.
type File struct {
	// A CSV or Parquet file, or a NumPy archive with a vector for each column.
	Path string `toml:"path" is:"required path"`
}

var weightColumns = []string{"weight", "weight_mV", "weight_pA", "weight_nS"}

// misspelled matches a column that was probably meant to give weights or delays.
var misspelled = regexp.MustCompile(`(?i)^(weight|delay|[wd]($|[_ (]))`)

// Wire implements [Connector].
func (f *File) Wire(pre, post int) (Wiring, error) {
	listing, err := f.read(pre, post)
	if err != nil {
		return Wiring{}, sim.Refuse("path", "%v", err)
	}
	return listing.Wiring(post), nil
}

func (f *File) read(pre, post int) (*Listing, error) {
	table, err := columns.Read(f.Path, slices.Concat([]string{"pre", "post", "delay_ms", "delay_s"}, weightColumns)...)
	if err != nil {
		return nil, err
	}
	for _, name := range table.Unread() {
		if misspelled.MatchString(name) {
			return nil, fmt.Errorf("%s: the column %q would be passed over; weights are named one of %s, and delays delay_ms or delay_s",
				f.Path, name, strings.Join(weightColumns, ", "))
		}
	}
	l := &Listing{file: f.Path}
	l.Pre, err = table.Neurons("pre", pre)
	if err != nil {
		return nil, err
	}
	if len(l.Pre) > math.MaxInt32 {
		return nil, fmt.Errorf("%s has more than %d rows", f.Path, math.MaxInt32)
	}
	l.Post, err = table.Neurons("post", post)
	if err != nil {
		return nil, err
	}
	if table.Has(weightColumns...) {
		var name string
		name, l.Weights, err = table.OneOf(weightColumns...)
		if err != nil {
			return nil, err
		}
		_, l.Unit, _ = strings.Cut(name, "_")
	}
	if table.Has("delay_ms", "delay_s") {
		l.Delays, err = table.Milliseconds("delay")
	}
	return l, err
}

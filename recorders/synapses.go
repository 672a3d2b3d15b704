package recorders

import (
	"cmp"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("synapses", func() Probe { return new(Synapses) }) }

// Synapses records a variable of a rule that is written as equations, such as an
// eligibility, with a row for each synapse and trial.
type Synapses struct {
	// The projection.
	Projection string `toml:"projection" names:"projection" is:"required"`
	// The variable.
	Name string `toml:"name" is:"required"`
	// The source neurons, counted from 0. Default: all.
	Pre []int `toml:"pre" range:"[0,)"`
	// The target neurons. Default: all.
	Post []int `toml:"post" range:"[0,)"`
	// Time between samples. Default: dt.
	Interval *sim.Duration `toml:"interval" range:"(0,)"`
}

// Attach implements [Probe].
func (s *Synapses) Attach(r *Recording, n *networks.Network) error {
	p := n.Projection(s.Projection)
	if p.Watch == nil {
		return sim.Refuse("projection", "no rule that is written as equations runs on %q at that time", p.Name)
	}
	variable, err := p.Watch(s.Name)
	if err != nil {
		return sim.Refuse("name", "%v", err)
	}
	r.Declare(true, Column{"projection", Label, []string{p.Name}}, Column{Name: "pre"}, Column{Name: "post"}, Column{Name: withUnit(s.Name, variable.Unit), Type: Float32})
	pre, preErr := selectNeurons(p.Source, "pre", s.Pre)
	post, postErr := selectNeurons(p.Target, "post", s.Post)
	return cmp.Or(preErr, postErr, r.Sample(r.TicksOr(s.Interval, 1), func(row int) {
		pre.each(func(source int) {
			variable.Each(row, source, func(target int, value float32) {
				if post.has(target) {
					r.Emit(0, float64(source), float64(target), float64(value))
				}
			})
		})
	}))
}

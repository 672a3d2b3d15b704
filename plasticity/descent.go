package plasticity

import "github.com/etasim/etasim/sim"

// Descent holds the keys of a rule that follows a gradient.
type Descent struct {
	// A table with a kind, such as { kind = "adam", rate = 1e-3 }.
	Optimizer Optimizer `toml:"optimizer"`
	// Whether the optimiser steps at every broadcast, or once on the sum over a trial.
	Apply string `toml:"apply" choices:"broadcast trial"`
	// The last share of training, over which the rate falls linearly to zero.
	Cooldown float64 `toml:"cooldown" range:"[0,1]"`
	// The share of each weight that a step takes away. It falls with the cooldown.
	Decay float64 `toml:"decay" range:"[0,1)"`
}

// Descends returns these keys of the rule that embeds them.
func (d *Descent) Descends() *Descent { return d }

// descender steps the projections into one population.
type descender struct {
	*Descent
	c         *sim.Component
	gradients []*gradient
	atOnce    bool // whether every addition is a whole gradient
	due       bool // whether anything was added since the last step
}

// newDescender makes room for that many additions per broadcast and per trial.
func newDescender(d *Descent, c *sim.Component, projections []*sim.Projection, perBroadcast, perTrial int) *descender {
	additions := perBroadcast
	if d.Apply == "trial" {
		additions = max(2, perTrial)
	}
	s := &descender{Descent: d, c: c, atOnce: additions == 1}
	for _, p := range projections {
		s.gradients = append(s.gradients, newGradient(p, d.Optimizer, additions))
	}
	sim.Value(c, "due", &s.due, sim.OneTrial)
	if d.Apply == "trial" {
		c.Handle(sim.Learn, sim.Once(c.Length-1), func(sim.Event) error {
			s.step()
			return nil
		})
	}
	return s
}

// add adds a sample to every gradient, given a gate for each trial.
func (s *descender) add(taken *sample, gates []float32) {
	for i, g := range s.gradients {
		if g.HasFactor() {
			g.addLesioned(taken, i, gates)
		} else {
			g.add(taken.frames[i], &taken.post, gates)
		}
		if s.atOnce {
			s.descend(s.gradients[i : i+1])
		}
	}
	s.c.Pool.Wait()
	s.due = !s.atOnce
}

// delivered is called when a broadcast has gated all the samples that it reaches.
func (s *descender) delivered() {
	if s.Apply == "broadcast" {
		s.step()
	}
}

// step descends, unless nothing was added: not even momentum then moves a weight.
func (s *descender) step() {
	if s.due {
		s.due = false
		s.descend(s.gradients)
	}
}

func (s *descender) descend(gradients []*gradient) {
	factor := 1.0
	left := 1 - s.c.Trial().Progress
	if left < s.Cooldown {
		factor = left / s.Cooldown
	}
	s.c.Pool.Wait()
	for _, g := range gradients {
		if g.steps() {
			g.finish(factor, s.Decay)
		}
	}
	s.c.Pool.Wait()
	for _, g := range gradients {
		if g.steps() {
			g.descend()
		}
	}
	s.c.Pool.Wait()
}

// byTarget groups the projections that learn, in their order, by their target.
func byTarget(projections []*sim.Projection) (groups [][]*sim.Projection) {
	index := map[*sim.Population]int{}
	for _, p := range projections {
		if p.RateFactor == 0 {
			continue
		}
		if _, seen := index[p.Target]; !seen {
			index[p.Target] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[p.Target]] = append(groups[index[p.Target]], p)
	}
	return groups
}

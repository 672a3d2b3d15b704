package plasticity

import (
	"maps"
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
)

// scope says between which synapses a value can differ. A trace of the source's
// spikes, say, is the same for all its synapses, and so is kept only once.
type scope uint8

const (
	perSource scope = 1 << iota
	perTarget
	perSynapse = perSource | perTarget
)

// rulePlan is [Equations] read for one projection.
type rulePlan struct {
	*Equations
	*equations.System
	projection *sim.Projection
	learns     bool
	weight     *equations.Variable
	signals    map[string]neuronSignal // by the name of their input
	scopes     map[*formula.Node]scope // of the variables

	onPre, onPost, onBroadcast equations.Effect
	// shapesSpikes is set if on_pre says what a spike delivers.
	shapesSpikes bool
}

func (r *Equations) plan(projection *sim.Projection, learns bool) *rulePlan {
	p := &rulePlan{Equations: r, projection: projection, learns: learns, signals: map[string]neuronSignal{}}
	g := formula.NewGraph()
	p.System = r.Check(g, p.surroundings(g))
	p.weight = p.Variable("w")
	p.weight.Bound = p.bounded
	outlet := p.outlet()
	p.onPre = p.Statements("on_pre", r.OnPre, outlet)
	p.onPost = p.Statements("on_post", r.OnPost, equations.Outlet{})
	p.weight.Bound = nil // a broadcast's change is bounded once its strength has acted
	p.onBroadcast = p.Statements("on_broadcast", r.OnBroadcast, equations.Outlet{})
	if outlet.Node != nil {
		delivered := p.onPre[outlet.Node]
		p.shapesSpikes = delivered != nil
		p.onPre[outlet.Node] = p.weight.Node
		if p.shapesSpikes {
			p.onPre[outlet.Node] = p.Substitute(map[*formula.Node]*formula.Node{outlet.Node: g.Number(0)}, delivered)[0]
		}
	}
	p.check()
	p.applyStrength()
	p.findScopes()
	return p
}

func (p *rulePlan) check() {
	projection := p.projection
	switch {
	case p.OnPre != "" && projection.Source.Spiking == nil:
		p.Refuse("on_pre", "needs spikes, and %q, the source of %q, has none", projection.Source.Name, projection.Name)
	case p.OnPost != "" && projection.Target.Spiking == nil:
		p.Refuse("on_post", "needs spikes, and %q, the target of %q, has none", projection.Target.Name, projection.Name)
	case p.weight.Flag == equations.EventDriven && !projection.CarriesSpikes:
		p.RefuseLine(p.weight, "w cannot be event-driven, as %q carries activity and needs its weights at every step", projection.Name)
	case p.Modulator != "" && p.OnBroadcast == "" && !p.readsLevel():
		p.Refuse("modulator", "%q is read by no equation, and there is no on_broadcast", p.Modulator)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Lists)) {
		p.Refuse(key, "is a list; in a rule, write an expression of i, j and rand()")
	}
	for _, v := range p.moving(equations.ClockDriven) {
		lazy := p.DependsOn(v.Derivative, p.moving(equations.EventDriven))
		if lazy != nil {
			p.RefuseLine(v, "d%s/dt is clock-driven, so it cannot read %s, which is event-driven; give both the same flag", v.Name, lazy.Name)
		}
	}
}

// moving returns the variables whose differential equation has a flag. Without one, it is clock-driven.
func (p *rulePlan) moving(flag string) []*equations.Variable {
	return slices.DeleteFunc(slices.Clone(p.Variables), func(v *equations.Variable) bool {
		return v.Derivative == nil || (v.Flag == equations.EventDriven) != (flag == equations.EventDriven)
	})
}

// readsLevel reports whether anything but on_broadcast reads the modulator.
func (p *rulePlan) readsLevel() bool {
	roots := slices.AppendSeq(slices.Collect(maps.Values(p.onPre)), maps.Values(p.onPost))
	for _, v := range p.Variables {
		roots = append(roots, v.Initial)
		if v.Derivative != nil {
			roots = append(roots, v.Derivative)
		}
	}
	return slices.Contains(formula.Leaves(roots...), p.Input(equations.LevelInput(p.Modulator), formula.ByTime))
}

// bounded limits a weight to the projection's bounds.
func (p *rulePlan) bounded(weight *formula.Node) *formula.Node {
	excitatory := p.projection.Source.Excitatory
	excites := p.Above(p.Number(float64(excitatory)), p.Input(sourceInput, formula.ByLane))
	either := func(a, b float32) *formula.Node { return p.Where(excites, p.Number(float64(a)), p.Number(float64(b))) }
	low, high := p.projection.Bounds(0)
	inhibitoryLow, inhibitoryHigh := p.projection.Bounds(excitatory)
	return p.Min(p.Max(weight, either(low, inhibitoryLow)), either(high, inhibitoryHigh))
}

// applyStrength lets a broadcast's strength multiply the change of the weight, and
// whatever is added to another variable. So disruptions act without a word in the rule.
func (p *rulePlan) applyStrength() {
	strength := p.Input(strengthInput, formula.ByTime)
	for _, v := range p.Variables {
		value := p.onBroadcast[v.Node]
		if value == nil {
			continue
		}
		line, linear := p.Linear(value, v.Node)
		if v == p.weight || linear && line.Slope.Is(1) {
			p.onBroadcast[v.Node] = p.Add(v.Node, p.Rounded(p.Mul(strength, p.Sub(value, v.Node))))
		}
	}
}

// scopeOf returns the scope of a formula, or zero if it is the same for all synapses.
func (p *rulePlan) scopeOf(n *formula.Node) (s scope) {
	for _, leaf := range formula.Leaves(n) {
		switch {
		case leaf.IsRandom():
			s |= perSynapse
		case leaf.Name == sourceInput:
			s |= perSource
		case leaf.Name == targetInput:
			s |= perTarget
		default:
			s |= p.scopes[leaf] | p.signals[leaf.Name].scope
		}
	}
	return s
}

// findScopes gives each variable the narrowest scope that what it depends on allows.
func (p *rulePlan) findScopes() {
	p.scopes = map[*formula.Node]scope{p.weight.Node: perSynapse}
	p.spreadScopes()
	for _, v := range p.Variables {
		if p.scopes[v.Node] == 0 {
			p.scopes[v.Node] = perTarget
		}
	}
	p.spreadScopes()
}

func (p *rulePlan) spreadScopes() {
	changed := true
	widen := func(variable *formula.Node, s scope) {
		changed = changed || p.scopes[variable]|s != p.scopes[variable]
		p.scopes[variable] |= s
	}
	for changed {
		changed = false
		for _, v := range p.Variables {
			widen(v.Node, p.scopeOf(v.Initial))
			for event, effect := range map[scope]equations.Effect{perSource: p.onPre, perTarget: p.onPost, 0: p.onBroadcast} {
				if effect[v.Node] != nil {
					widen(v.Node, event|p.scopeOf(effect[v.Node]))
				}
			}
			if v.Derivative == nil {
				continue
			}
			widen(v.Node, p.scopeOf(v.Derivative))
			if equations.HasNoise(v.Derivative) {
				widen(v.Node, perSynapse)
			}
			// A synapse is brought up to date from its own last event, so it needs the values that it had then.
			for _, leaf := range formula.Leaves(v.Derivative) {
				if v.Flag == equations.EventDriven && p.scopes[v.Node] == perSynapse && leaf.Varies == formula.Always {
					widen(leaf, perSynapse)
				}
			}
		}
	}
}

package plasticity

import (
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
)

// stages holds what happens at once to the values of each scope.
type stages struct {
	of [perSynapse + 1]formula.Stage
	// weightChange is set if they add that to the weight.
	weightChange *formula.Node
}

func (s *stages) add(of scope, assignments ...formula.Assignment) {
	s.of[of].Assignments = append(s.of[of].Assignments, assignments...)
}

// addChange adds a change to a variable.
func (p *rulePlan) addChange(s *stages, v *equations.Variable, change *formula.Node) {
	s.add(p.scopes[v.Node], p.changing(v, change)...)
	if v == p.weight {
		s.weightChange = change
	}
}

// changesOnlyWeights reports whether the synapses have nothing else to do.
func (p *rulePlan) changesOnlyWeights(s stages) bool {
	isOther := func(a formula.Assignment) bool { return a.To != p.weight.Node && a.To != p.weight.Remainder }
	return s.weightChange != nil && !slices.ContainsFunc(s.of[perSynapse].Assignments, isOther)
}

// result returns the stage that computes a formula for the caller.
func (p *rulePlan) result(n *formula.Node) formula.Stage {
	return formula.Stage{Assignments: []formula.Assignment{{To: p.Input(resultInput, formula.Always), Value: n}}}
}

// compensate gives remainders to the variables that take many small steps.
func (p *rulePlan) compensate() {
	for _, v := range p.Variables {
		ticks := v.Derivative != nil && (v.Flag != equations.EventDriven || p.scopes[v.Node] != perSynapse)
		isShared := v == p.weight && p.projection.Repeats
		if isShared || ticks && p.IsSlow(v, float64(p.projection.Dt)) {
			p.Compensate(v)
		}
	}
}

// share returns the factor on each change of the weight. The trials of a batch
// have the same weights, so each makes its share of a change.
func (p *rulePlan) share() *formula.Node {
	if p.projection.Repeats {
		return p.Input(shareInput, formula.ByTime)
	}
	return p.Number(p.projection.RateFactor)
}

// changing returns the assignments that add a change to a variable.
func (p *rulePlan) changing(v *equations.Variable, change *formula.Node) []formula.Assignment {
	if v != p.weight {
		return p.Advance(v, change, p.Number(1))
	}
	if !p.learns {
		return nil
	}
	assignments := p.Advance(v, p.Mul(p.share(), change), p.share())
	assignments[0].Value = p.bounded(assignments[0].Value)
	return assignments
}

// ticking returns what every tick does: it advances the clock-driven variables,
// and those event-driven ones that neurons keep for all their synapses.
func (p *rulePlan) ticking() (s stages) {
	h := float64(p.projection.Dt)
	clocked := p.moving(equations.ClockDriven)
	for i, change := range p.Integrate(clocked, h, p.Number(1)) {
		p.addChange(&s, clocked[i], change)
	}
	p.CheckStability(clocked, h, func(slope *formula.Node) float64 {
		value, isConstant := slope.Constant()
		if !isConstant { // it is not known until the synapses are drawn
			return 0
		}
		return value
	})
	for _, v := range p.moving(equations.EventDriven) {
		if p.scopes[v.Node] != perSynapse {
			p.addChange(&s, v, p.Solve(v, p.Number(h)))
		}
	}
	return s
}

// catchingUp returns the stage that brings a synapse's own event-driven variables up to date.
func (p *rulePlan) catchingUp() (stage formula.Stage) {
	elapsed := p.Input(elapsedInput, formula.Always)
	for _, v := range p.moving(equations.EventDriven) {
		if p.scopes[v.Node] == perSynapse {
			stage.Assignments = append(stage.Assignments, p.changing(v, p.Solve(v, elapsed))...)
		}
	}
	return stage
}

// reacting returns what an event does.
func (p *rulePlan) reacting(effect equations.Effect, isBroadcast bool) (s stages) {
	delivered := p.Input(deliveredInput, formula.Always)
	if effect[delivered] != nil {
		s.add(perSynapse, formula.Assignment{To: delivered, Value: effect[delivered]})
	}
	for _, v := range p.Variables {
		value := effect[v.Node]
		isScaled := !p.learns || p.projection.Repeats || p.projection.RateFactor != 1 || isBroadcast
		switch {
		case value == nil:
		case v == p.weight && isScaled:
			p.addChange(&s, v, p.Sub(value, v.Node))
		default:
			s.add(p.scopes[v.Node], formula.Assignment{To: v.Node, Value: value})
			if v.Remainder != nil {
				s.add(p.scopes[v.Node], formula.Assignment{To: v.Remainder, Value: p.Number(0)})
			}
		}
	}
	return s
}

// starting returns what sets the variables at the start of a trial.
func (p *rulePlan) starting() (s stages) {
	for _, v := range p.Variables {
		if !v.Initial.Is(0) {
			s.add(p.scopes[v.Node], formula.Assignment{To: v.Node, Value: v.Initial})
		}
	}
	return s
}

package neurons

import (
	"maps"
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
)

// longAgo is the count of a neuron that has not fired. Float32 counts no further.
const longAgo = 1 << 24

// count returns a neuron's count of steps. So that a step need not write it, it is the
// sum of a clock that the neuron keeps, and a phase that all share. Whenever the phase
// returns to zero, the clocks make up for it.
func count(g *formula.Graph) *formula.Node {
	return g.Add(g.Input(clockInput, formula.Always), g.Input(phaseInput, formula.ByTime))
}

// stepPlan holds the formulas for one step of a model.
type stepPlan struct {
	*model
	// clock is nil if nothing needs the count, which starts from countAtSpike at each spike.
	clock        *formula.Node
	countAtSpike float64
	// free is positive unless the neuron is refractory. The flag, if there is one, remembers it.
	free, flag *formula.Node
	// leastInterval is the fewest steps between two spikes.
	leastInterval float64

	moving                   []*equations.Variable // those with a differential equation
	timekeeping, integration []formula.Assignment
	copies                   []formula.Assignment // for rules that read what the reset changes
}

func newStepPlan(m *model) *stepPlan {
	p := &stepPlan{model: m, free: m.Number(1), leastInterval: 1}
	p.planRefractoriness()
	for _, v := range m.Variables {
		if v.Derivative != nil {
			p.moving = append(p.moving, v)
		}
	}
	for i, change := range m.Integrate(p.moving, m.h, p.free) {
		v := p.moving[i]
		if m.IsSlow(v, m.h) {
			m.Compensate(v)
		}
		p.integration = append(p.integration, m.Advance(v, change, p.freedomOf(v))...)
	}
	return p
}

// freedomOf returns what is positive while a variable may change.
func (p *stepPlan) freedomOf(v *equations.Variable) *formula.Node {
	if v.Flag == equations.UnlessRefractory {
		return p.free
	}
	return p.Number(1)
}

// planRefractoriness follows Brian2: a neuron that fires in step k is free again in step k + refractory/dt.
func (p *stepPlan) planRefractoriness() {
	clock := p.Input(clockInput, formula.Always)
	period := p.refractory.Node
	if period == nil {
		period = p.Number(0)
	}
	time, isConstant := period.Constant()
	isConstant = isConstant && !p.refractory.Truth
	steps := math.Round(time / p.h)
	if isConstant {
		p.leastInterval = max(1, steps)
		if time < 0 || steps > maxRefractory || math.Abs(time/p.h-steps) > 1e-6 {
			p.Refuse("refractory", "%vms is not a whole number of steps of %vms, from 0 to %d", time, p.h, maxRefractory)
		}
	}
	if isConstant && !p.reads(clockInput) && !p.reads(freeInput) {
		if steps > 0 {
			p.clock = clock
			p.countAtSpike = 1 - steps
			p.free = p.Above(clock, p.Scale(-1, p.Input(phaseInput, formula.ByTime)))
		}
		return
	}
	p.clock = clock
	p.flag = p.Input(freeInput, formula.Always)
	p.free = p.flag
	free := p.AtLeast(count(p.Graph), p.Floor(p.Affine(1/p.h, period, 1e-3)))
	if p.refractory.Truth {
		free = p.Max(p.flag, p.Not(period))
	}
	p.timekeeping = []formula.Assignment{{To: p.flag, Value: free}}
}

// inbox returns the input in which spikes wait for a variable, or nil if they can
// be added to it between two steps. They cannot if the reset has a say, or refractoriness.
func (p *stepPlan) inbox(v *equations.Variable) *formula.Node {
	resetReads := slices.Contains(formula.Leaves(slices.Collect(maps.Values(p.reset))...), v.Node)
	if resetReads || p.reset[v.Node] != nil || v.Flag == equations.UnlessRefractory {
		return p.Input("spikes for "+v.Name, formula.Always)
	}
	return nil
}

// stages returns a step. The inputs for which exists is false are zero throughout.
func (p *stepPlan) stages(exists func(input string) bool) []formula.Stage {
	stages := []formula.Stage{{Assignments: p.timekeeping}, {Assignments: p.integration}, p.arrival(exists), p.ending()}
	if exists(driveInput) {
		return stages
	}
	undriven := map[*formula.Node]*formula.Node{p.Input(driveInput, formula.Always): p.Number(0)}
	stages[1].Assignments = slices.Clone(p.integration)
	for i, a := range p.integration {
		stages[1].Assignments[i].Value = p.Substitute(undriven, a.Value)[0]
	}
	return stages
}

// arrival tests the threshold, and adds the spikes that wait. A variable that
// stands still while refractory loses them, from the step of the spike on.
func (p *stepPlan) arrival(exists func(input string) bool) (stage formula.Stage) {
	zero := p.Number(0)
	stage.Assignments = slices.Clone(p.copies)
	if p.threshold.Node != nil {
		stage.List = p.Where(p.free, p.threshold.Node, zero)
	}
	for _, v := range p.Variables {
		inbox := p.inbox(v)
		if inbox == nil || !exists(inbox.Name) {
			continue
		}
		taken := inbox
		if v.Flag == equations.UnlessRefractory && p.clock != nil {
			taken = p.Where(stage.List, zero, p.Where(p.free, inbox, zero))
		}
		stage.Assignments = append(stage.Assignments, formula.Assignment{To: v.Node, Value: p.Add(v.Node, taken)}, formula.Assignment{To: inbox, Value: zero})
	}
	return stage
}

// ending resets the neurons that have fired, or else sets the activity.
func (p *stepPlan) ending() (stage formula.Stage) {
	if p.threshold.Node == nil {
		activity := p.Value(sim.ActivitySignal).Node
		if activity == nil {
			activity = p.Number(0)
		}
		return p.result(activity)
	}
	fired := p.Input(formula.Listed, formula.Always)
	set := func(to, value *formula.Node) {
		if to != nil {
			stage.Assignments = append(stage.Assignments, formula.Assignment{To: to, Value: p.Where(fired, value, to)})
		}
	}
	for _, v := range p.Variables {
		if p.reset[v.Node] != nil {
			set(v.Node, p.reset[v.Node])
			set(v.Remainder, p.Number(0))
		}
	}
	set(p.clock, p.Affine(-1, p.Input(phaseInput, formula.ByTime), p.countAtSpike))
	set(p.flag, p.Number(0))
	return stage
}

// result returns the stage that computes a formula for the caller.
func (p *stepPlan) result(n *formula.Node) formula.Stage {
	return formula.Stage{Assignments: []formula.Assignment{{To: p.Input(resultInput, formula.Always), Value: n}}}
}

// starting returns the stage that sets the state at the start of a trial.
func (p *stepPlan) starting() (stage formula.Stage) {
	for _, v := range p.Variables {
		if !v.Initial.Is(0) {
			stage.Assignments = append(stage.Assignments, formula.Assignment{To: v.Node, Value: v.Initial})
		}
	}
	return stage
}

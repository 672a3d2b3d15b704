package neurons

import (
	"maps"
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() { sim.Register("equations", func() sim.NeuronModel { return NewEquations() }) }

// Equations is a neuron written in the notation of Brian2, with checked units;
// see the guide to equations. A step integrates the model, tests the threshold,
// adds the spikes that arrive, and resets.
//
// The library has adex, conductance-lif, hodgkin-huxley and izhikevich.
type Equations struct {
	equations.Definition
	// The condition under which the neuron fires. Default: it never does.
	Threshold string `toml:"threshold"`
	// The assignments that follow a spike, as in "v = v_reset; w += b".
	Reset string `toml:"reset"`
	// The least time from one spike to the next, or a condition that holds for as long as the neuron is refractory.
	Refractory equations.Expression `toml:"refractory"`
	// The [modulator.NAME] tables whose levels the equations read, under those names.
	Modulators []string `toml:"modulators" names:"modulator" is:"one-or-many"`
	// Time from one update to the next. Default: dt.
	Step *sim.Duration `toml:"step" range:"(0,)"`
	// The firing rate that stands for an activity of 1.
	UnitRate units.Frequency `toml:"unit_rate" range:"(0,)"`
	Filter
}

// NewEquations returns a model without equations.
func NewEquations() *Equations { return &Equations{UnitRate: unitRate, Filter: defaultFilter} }

func (e *Equations) texts() (*equations.Definition, []*string) {
	return &e.Definition, []*string{&e.Threshold, &e.Reset, (*string)(&e.Refractory)}
}

// Validate checks names and units. It writes out a model of the library, so that a
// stored experiment holds its equations.
func (e *Equations) Validate() error {
	if err := equations.Resolve("neuron", e, (*Equations).texts); err != nil {
		return err
	}
	const anyStep, anySize = 0.1, 1000
	return e.read(anyStep, anySize).Finish()
}

// The names of the inputs of a neuron's formulas, besides its variables and modulators.
const (
	driveInput  = "drive"
	indexInput  = "i"
	clockInput  = "steps since spike"
	phaseInput  = "phase of the clock"
	freeInput   = "not refractory"
	resultInput = "result"
)

// model is [Equations] with its text read.
type model struct {
	*equations.System
	h float64
	// Threshold and refractory have no Node if they are not given.
	threshold, refractory equations.Value
	reset                 equations.Effect
}

func (e *Equations) read(h float64, size int) *model {
	g := formula.NewGraph()
	scope := equations.NewScope(g, h, equations.UnlessRefractory)
	scope.Given["i"] = equations.Value{Node: g.Input(indexInput, formula.ByLane)}
	scope.Given["N"] = equations.Value{Node: g.Number(float64(size))}
	scope.Given["drive"] = equations.Value{Node: g.Input(driveInput, formula.Always)}
	if e.Threshold != "" {
		lastSpike := g.Sub(scope.Given["t"].Node, g.Scale(h, count(g)))
		scope.Given["lastspike"] = equations.Value{Node: lastSpike, Dimension: equations.Time}
		scope.Given["not_refractory"] = equations.Value{Node: g.Input(freeInput, formula.Always), Truth: true}
	}
	for _, name := range e.Modulators {
		scope.Given[name] = equations.Value{Node: g.Input(equations.LevelInput(name), formula.ByTime)}
	}
	m := &model{System: e.Check(g, scope), h: h}
	if e.Model == "" && e.Threshold == "" {
		m.Refuse("model", "is missing; write equations, or set library to one of %v", equations.Ready("neuron"))
	}
	if e.Threshold != "" {
		m.threshold = m.Expression("threshold", e.Threshold)
	}
	if e.Refractory != "" {
		m.refractory = m.Expression("refractory", string(e.Refractory))
	}
	m.reset = m.Statements("reset", e.Reset, equations.Outlet{})
	e.check(m)
	return m
}

// check compares the keys with one another.
func (e *Equations) check(m *model) {
	spikes := e.Threshold != ""
	activity := m.Value(sim.ActivitySignal)
	switch {
	case spikes && !m.threshold.Truth:
		m.Refuse("threshold", `is no condition; want one such as "v > -50*mV"`)
	case !spikes && e.Reset != "":
		m.Refuse("reset", "needs a threshold")
	case !spikes && e.Refractory != "":
		m.Refuse("refractory", "needs a threshold")
	case !spikes && (e.UnitRate != unitRate || e.Filter != defaultFilter):
		m.Refuse("threshold", "is missing, and unit_rate, filter and norm_floor apply to spikes")
	case e.Refractory != "" && !m.refractory.Truth && !m.refractory.Fits(equations.Time):
		m.Refuse("refractory", `is neither a time, such as "2ms", nor a condition`)
	case spikes && activity.Node != nil:
		m.Refuse("model", "defines activity, but that of a spiking neuron is its filtered spike train; choose another name")
	case activity.Dimension != equations.Plain || m.Value(sim.SlopeSignal).Dimension != equations.Plain:
		m.Refuse("model", "must define activity and slope as plain numbers")
	}
	for _, name := range e.Modulators {
		if !m.reads(equations.LevelInput(name)) {
			m.Refuse("modulators", "has %q, which no equation reads", name)
		}
	}
}

// reads reports whether any of the model's formulas depends on an input.
func (m *model) reads(input string) bool {
	roots := slices.Collect(maps.Values(m.reset))
	roots = append(roots, m.threshold.Node, m.refractory.Node)
	for _, v := range m.Variables {
		roots = append(roots, v.Derivative, v.Initial)
	}
	for _, named := range m.Named {
		roots = append(roots, named.Node)
	}
	roots = slices.DeleteFunc(roots, func(n *formula.Node) bool { return n == nil })
	return slices.ContainsFunc(formula.Leaves(roots...), func(n *formula.Node) bool { return n.Name == input })
}

// drivePerPicoampere reads the parameter unit_current as the current that a drive of 1 stands for.
func (m *model) drivePerPicoampere() float64 {
	current, isConstant := m.Parameter("unit_current", equations.Current)
	if !isConstant || current == 0 {
		return 0
	}
	return 1 / current
}

// Build implements [sim.NeuronModel].
func (e *Equations) Build(p *sim.Population) (sim.Neurons, error) {
	resolved := *e
	if err := equations.Resolve("neuron", &resolved, (*Equations).texts); err != nil {
		return sim.Neurons{}, err
	}
	period := p.TicksOr(e.Step, 1)
	m := resolved.read(float64(p.Time(period)), p.Size)
	for _, key := range slices.Sorted(maps.Keys(m.Lists)) {
		if len(m.Lists[key]) != p.Size {
			m.Refuse(key, "has %d values, and population %q has %d neurons", len(m.Lists[key]), p.Name, p.Size)
		}
	}
	if err := m.Finish(); err != nil {
		return sim.Neurons{}, err
	}
	c := newEquationCells(p, newStepPlan(m), e.Modulators)
	n := sim.Neurons{Period: period, Step: c.step, Floor: 1e-8}
	if m.threshold.Node != nil {
		n = e.spiking(p, period, e.UnitRate, c.step)
		n.Spiking.Ceiling = 1 / c.leastInterval
		n.Warning = c.warning
	} else if m.Value(sim.ActivitySignal).Node == nil {
		n.NoActivity = `its equations have no threshold, and define no "activity = … : 1"`
	}
	if !m.reads(driveInput) {
		n.NoDrive = `its equations do not read "drive"; add a term such as drive*1nA`
	}
	n.DrivePerPicoampere = m.drivePerPicoampere()
	n.Modulators = e.Modulators
	n.Random = c.random
	n.Ports = c.ports()
	n.Signals = c.signals()
	return n, m.Err()
}

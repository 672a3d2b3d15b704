package neurons

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// instructionsPerLoad is how many of the machine's instructions take as long as touching a value does.
const instructionsPerLoad = 12

// equationCells is a population of [Equations] neurons.
type equationCells struct {
	*stepPlan
	population *sim.Population
	matrices   map[string]*tensor.Matrix // by the name of their input
	decaying   []*tensor.Matrix
	modulators map[string]string // by the name of their input
	random     bool
	key        sim.Key

	stepper, starter *boundProgram
}

func newEquationCells(p *sim.Population, plan *stepPlan, modulators []string) *equationCells {
	c := &equationCells{
		stepPlan: plan, population: p, key: p.Key("equations"),
		matrices: map[string]*tensor.Matrix{driveInput: &p.Drive}, modulators: map[string]string{},
	}
	for _, name := range modulators {
		c.modulators[equations.LevelInput(name)] = name
	}
	for _, v := range c.Variables {
		c.decaying = append(c.decaying, c.declare(v.Node))
		if v.Remainder != nil {
			c.decaying = append(c.decaying, c.declare(v.Remainder))
		}
	}
	if c.clock != nil {
		c.matrices[clockInput] = new(tensor.Matrix)
		toCount := func(clock float32) float32 { return min(clock+c.phase(), longAgo) }
		p.PerTrialAs(clockInput, c.matrices[clockInput], toCount, func(count float32) float32 { return count - c.phase() })
	}
	if c.flag != nil {
		c.declare(c.flag)
	}
	// Which inputs exist is known only once the projections are built. This is the most that a step can be.
	fullest := formula.Compile(c.stages(func(string) bool { return true })...)
	start := formula.Compile(c.starting())
	c.CheckStability(c.moving, c.h, c.least)
	c.GuardTime(p.Component, fullest)
	c.random = fullest.IsRandom() || start.IsRandom()
	p.AddLoad(p.Size * fullest.Len() / instructionsPerLoad)
	p.Reserve(4 * int64(p.Size) * int64(fullest.FixedVectors()+start.FixedVectors()))
	p.OnStart(func() {
		c.stepper = c.bind(formula.Compile(c.stages(c.exists)...))
		c.starter = c.bind(start)
	})
	p.OnReset(c.start)
	return c
}

func (c *equationCells) declare(input *formula.Node) *tensor.Matrix {
	m := new(tensor.Matrix)
	c.population.PerTrial(input.Name, m)
	c.matrices[input.Name] = m
	return m
}

func (c *equationCells) phase() float32 { return float32(c.population.UpdateNumber() % clockSpan) }

func (c *equationCells) exists(input string) bool {
	return c.matrices[input] != nil && c.matrices[input].Data != nil
}

// ports has a port for each variable in a unit that weights can have. Brian2 adds
// a spike at the end of a step, which is the start of the next.
func (c *equationCells) ports() map[string]*sim.Port {
	ports := map[string]*sim.Port{}
	for _, v := range c.Variables {
		unit, _ := v.Shown()
		if !slices.Contains([]string{"", "mV", "pA", "nS"}, unit) || v.Truth {
			continue
		}
		inbox := c.inbox(v)
		if inbox == nil {
			ports[v.Name] = sim.NewPort(unit, c.matrices[v.Node.Name])
			ports[v.Name].Late = true
			continue
		}
		c.matrices[inbox.Name] = new(tensor.Matrix)
		ports[v.Name] = sim.NewPort(unit, c.matrices[inbox.Name])
	}
	return ports
}

// signals offers every variable and named expression.
func (c *equationCells) signals() map[string]sim.Signal {
	signals := map[string]sim.Signal{}
	if c.threshold.Node != nil {
		signals[sim.SlopeSignal] = c.signal(equations.Value{Node: c.Above(c.Input(driveInput, formula.Always), c.Number(0))})
	}
	for _, v := range slices.Backward(c.Variables) {
		if v.Dimension == equations.Voltage && (c.Value("v").Dimension != equations.Voltage || v.Name == "v") {
			signals[sim.VoltageSignal] = c.signal(v.Value)
		}
	}
	for _, name := range c.Names() {
		if name != sim.ActivitySignal && name != sim.DriveSignal && !equations.HasNoise(c.Value(name).Node) {
			signals[name] = c.signal(c.Value(name))
		}
	}
	return signals
}

func (c *equationCells) signal(v equations.Value) sim.Signal {
	unit, factor := v.Shown()
	value := c.Scale(factor, v.Node)
	read := c.reader(value)
	return sim.Signal{Unit: unit, Read: read, BeforeReset: func() func([]float32, int) {
		early := c.reader(c.beforeReset(value))
		return func(dst []float32, row int) {
			if c.population.Latest().Stamp > c.population.Now() {
				early(dst, row)
			} else {
				read(dst, row)
			}
		}
	}}
}

// reader compiles a formula when it is first read.
func (c *equationCells) reader(n *formula.Node) func(dst []float32, row int) {
	stage := c.result(n)
	program := sync.OnceValue(func() *boundProgram { return c.bind(formula.Compile(stage)) })
	return func(dst []float32, row int) {
		program().run(&sim.Block{Row: row, Hi: c.population.Size, Activity: dst}, c.population.UpdateNumber())
	}
}

// beforeReset returns a formula in terms of copies, which each step then makes of the variables that its reset changes.
func (c *equationCells) beforeReset(n *formula.Node) *formula.Node {
	copies := map[*formula.Node]*formula.Node{}
	for _, leaf := range formula.Leaves(n) {
		if c.reset[leaf] == nil {
			continue
		}
		copies[leaf] = c.Input(leaf.Name+" before reset", formula.Always)
		if c.matrices[copies[leaf].Name] == nil {
			c.declare(copies[leaf])
			c.copies = append(c.copies, formula.Assignment{To: copies[leaf], Value: leaf})
		}
	}
	return c.Substitute(copies, n)[0]
}

func (c *equationCells) start() {
	p := c.population
	if c.clock != nil {
		tensor.Fill(c.matrices[clockInput].Values(), longAgo)
	}
	if c.flag != nil {
		tensor.Fill(c.matrices[freeInput].Values(), 1)
	}
	rows := 1
	if c.starter.IsRandom() {
		rows = p.Trial().Stimuli
	}
	for _, m := range c.decaying {
		m.Fork(rows)
	}
	for row := range rows {
		c.starter.run(&sim.Block{Row: row, Hi: p.Size}, 0)
	}
}

func (c *equationCells) step(b *sim.Block) int {
	number := c.population.UpdateNumber()
	if number%sim.FlushEvery == 0 {
		for _, m := range c.decaying {
			tensor.Flush(b.Of(m))
		}
	}
	if number%clockSpan == 0 && c.clock != nil {
		clocks := b.Of(c.matrices[clockInput])
		for i := range clocks {
			clocks[i] = min(clocks[i]+clockSpan, longAgo)
		}
	}
	fired, finite := c.stepper.run(b, number-1)
	if !finite {
		c.findBlowUp(b)
	}
	return fired
}

// warning reports spikes that come too close for the step to time them.
func (c *equationCells) warning() string {
	const fewestSteps = 5
	spikesPerStep := c.population.Fired.Sum / float64(c.population.Fired.Count)
	if !(spikesPerStep*fewestSteps > 1) {
		return ""
	}
	return fmt.Sprintf("its neurons fire once in %.1f steps of %vms, so the step limits or distorts their rate; "+
		"use a shorter step, and check the reset", 1/spikesPerStep, c.h)
}

// findBlowUp stops the run, unless the reset has put right all that overflowed.
func (c *equationCells) findBlowUp(b *sim.Block) {
	for _, v := range c.Variables {
		for i, value := range b.Of(c.matrices[v.Node.Name]) {
			if !(math.Abs(float64(value)) <= math.MaxFloat32) {
				c.population.Fail(fmt.Errorf("the variable %s of neuron %d has become %v; check its equation, or try a shorter dt or another method",
					v.Name, b.Lo+i, value))
				return
			}
		}
	}
}

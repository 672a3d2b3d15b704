package experiment

import (
	"errors"
	"fmt"
	"math"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Loop puts a network with a duration into a closed loop: the caller sets its
// inputs, advances it, and reads its outputs. However the time is cut into steps,
// the same inputs at the same ticks give the same bits.
//
// The experiment's Save and Restore work between any two steps.
type Loop struct {
	// Inputs has the [input.NAME] tables and then the modulators of the kind
	// "input". Outputs has the [output.NAME] tables. Each is in the order of names.
	Inputs  []*Inlet
	Outputs []*Outlet

	x *Experiment
	// until is the tick at which the step under way ends.
	until    sim.Tick
	finished bool
}

// stepped is the task of a [Loop]: a timed one that goes only as far as it is told to.
type stepped struct {
	*timed
}

func (s stepped) Phase() Phase {
	if s.loop.finished {
		return Finished
	}
	return Simulating
}

func (s stepped) Step() (*Evaluation, error) {
	if s.loop.Arrived() {
		return nil, errors.New("the network is in a loop, which has given it no time to advance by")
	}
	return nil, s.network.RunTo(min(s.network.Elapsed()+ticksPerStep, s.loop.until))
}

func (s stepped) Restore(state *State) error {
	err := s.timed.Restore(state)
	s.loop.begin(0)
	return err
}

// Loop hands the experiment's time over to the caller. The experiment must be
// started before the loop is used.
func (x *Experiment) Loop() (*Loop, error) {
	switch task := x.Task.(type) {
	case stepped:
		return task.loop, nil
	case *timed:
		x.Task = stepped{task}
		return task.loop, nil
	}
	return nil, errors.New("only a network with a duration can be stepped, and this one runs on labelled trials")
}

// NeedsLoop reports whether the experiment has inputs that nothing sets.
func (x *Experiment) NeedsLoop() bool {
	task, ok := x.Task.(*timed)
	return ok && len(task.loop.Inputs) > 0
}

// Input returns an input, or a modulator of the kind "input", by its name in any letter case.
func (l *Loop) Input(name string) (*Inlet, error) {
	return find("input", name, l.Inputs, func(in *Inlet) string { return in.Name })
}

// Output returns an output by its name in any letter case.
func (l *Loop) Output(name string) (*Outlet, error) {
	return find("output", name, l.Outputs, func(out *Outlet) string { return out.Name })
}

func find[T any](noun, name string, all []*T, nameOf func(*T) string) (*T, error) {
	for _, one := range all {
		if nameOf(one) == name {
			return one, nil
		}
	}
	var names []string
	for _, one := range all {
		names = append(names, nameOf(one))
	}
	if spelled, ok := schema.Match(name, names); ok {
		return find(noun, spelled, all, nameOf)
	}
	return nil, schema.Unknown(noun, name, names)
}

// Time returns how far the network has run.
func (l *Loop) Time() units.Time { return l.x.Network.Time(l.x.Network.Elapsed()) }

// Advance runs the network for a whole number of ticks, which may be none.
func (l *Loop) Advance(time units.Time) error {
	if err := l.Begin(time); err != nil {
		return err
	}
	for !l.Arrived() {
		if _, err := l.x.Step(); err != nil {
			return err
		}
	}
	return nil
}

// Begin is the first half of Advance, for a caller that must be able to break a
// long one off. It then calls the experiment's Step until the loop has Arrived.
// A time that is refused changes nothing.
func (l *Loop) Begin(time units.Time) error {
	n := l.x.Network
	exact := float64(time / n.Dt)
	ticks := math.Round(exact)
	switch {
	case !(exact >= 0) || math.Abs(exact-ticks) > 1e-9*max(ticks, 1):
		return fmt.Errorf("cannot advance by %v: want a whole number of ticks of %v", time, n.Dt)
	case ticks > float64(n.Length-n.Elapsed()):
		return fmt.Errorf("cannot advance by %v: the run is at %v, and its duration is %v", time, l.Time(), n.Time(n.Length))
	}
	l.begin(sim.Tick(ticks))
	return nil
}

func (l *Loop) begin(ticks sim.Tick) {
	l.until = l.x.Network.Elapsed() + ticks
	l.finished = false
	for _, out := range l.Outputs {
		clear(out.values)
	}
}

// Arrived reports whether the network has run as far as it was told to.
func (l *Loop) Arrived() bool { return l.x.Network.Elapsed() >= l.until }

// Finish ends the experiment where it is, even before its duration.
func (l *Loop) Finish() { l.finished = true }

// newLoop builds a timed task's network, with its inputs and outputs.
func newLoop(x *Experiment, e *sim.Engine) (*Loop, error) {
	d := x.Description
	inlets, inputs, err := d.buildInputs(e)
	if err != nil {
		return nil, err
	}
	x.Network, err = x.expanded.Build(e, inputs...)
	if err != nil {
		return nil, err
	}
	channels, err := d.modulatorInlets(x.Network)
	if err != nil {
		return nil, err
	}
	outlets, err := d.buildOutputs(x.Network)
	return &Loop{Inputs: append(inlets, channels...), Outputs: outlets, x: x}, err
}

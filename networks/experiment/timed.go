package experiment

import (
	"fmt"
	"strconv"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// ticksPerStep is how far one step takes a timed task.
const ticksPerStep = 256

// timed is the task that runs a network for a duration, as one long trial.
type timed struct {
	x       *Experiment
	network *networks.Network
	loop    *Loop
}

func newTimed(x *Experiment) (*timed, error) {
	d := x.Description
	timing := sim.Timing{Dt: d.Dt}
	timing.Length = timing.Ticks(*d.Duration)
	timing.Offset = timing.Length

	x.expanded, _ = d.Expanded(0)
	loop, err := newLoop(x, sim.NewEngine(sim.Seed(d.Seed), timing, 1))
	if err != nil {
		return nil, err
	}
	network := x.Network
	if err := x.expanded.Attach(network); err != nil {
		return nil, err
	}
	err = x.equip(func(*recorders.Recorder) (*networks.Network, recorders.Trials) {
		return network, recorders.Trials{}
	})
	return &timed{x, network, loop}, err
}

func (t *timed) profile() *data.Profile { return nil }

func (t *timed) vet() error { return t.x.expanded.Vet(t.network) }

func (t *timed) start(pool *tensor.Pool) error {
	if err := t.x.startNetwork(pool); err != nil {
		return err
	}
	t.network.Begin(sim.Trial{Stimuli: 1, Rows: 1}, true)
	return nil
}

func (t *timed) Phase() Phase {
	if t.network.Elapsed() < t.network.Length {
		return Simulating
	}
	return Finished
}

func (t *timed) Step() (*Evaluation, error) {
	return nil, t.network.RunTo(min(t.network.Elapsed()+ticksPerStep, t.network.Length))
}

func (t *timed) Status() Status {
	elapsed := t.network.Elapsed()
	return Status{Done: int64(elapsed), Total: int64(t.network.Length), Simulated: elapsed}
}

func (t *timed) milliseconds() float64 { return float64(t.network.Time(t.network.Elapsed())) }

func (t *timed) Position() []Coordinate {
	return []Coordinate{{"time_ms", strconv.FormatFloat(t.milliseconds(), 'f', -1, 64)}}
}

func (t *timed) Report() Report {
	return Report{Unit: Ticks, Clock: &ClockReport{SimulatedSeconds: t.milliseconds() / 1000}}
}

func (t *timed) Parts() []*Part {
	return whole(t.x, t.Bytes(), t.network.SnapshotBytes(sim.Working))
}

func (t *timed) Observer() (*Observer, bool) { return nil, false }

func (t *timed) Bytes() int64 { return t.network.Bytes() }

func (t *timed) Save() *State { return &State{Network: t.network.Save(sim.Working)} }

func (t *timed) Restore(s *State) error {
	if err := t.network.Restore(s.Network); err != nil {
		return err
	}
	if t.network.Elapsed() > t.network.Length {
		return fmt.Errorf("the run is at %v, which is past its duration", t.network.Time(t.network.Elapsed()))
	}
	return nil
}

package modulators

import (
	"slices"

	"github.com/etasim/etasim/sim"
)

// Disruption describes a perturbation of a channel, and where it applies.
// Disruptions compose: each acts on what the one before has left.
type Disruption struct {
	Effect
	// The [modulator.NAME] table that is disrupted.
	Modulator string `toml:"modulator" names:"modulator" is:"required"`
	// The [stage.NAME] tables in which it applies. Default: all.
	Stages []string `toml:"stages" names:"stage" is:"one-or-many"`
	// Start and end of the time, from the label's onset, in which broadcasts
	// that leave the source are affected. Default: all.
	Window *[2]sim.Duration `toml:"window"`
	// The populations at which it applies, as with local optogenetics. Default: all.
	Layers []string `toml:"layers" names:"population" is:"one-or-many"`
	// The chance that it applies.
	Share float64 `toml:"share" range:"[0,1]"`
	// Whether that chance is drawn once for each trial, or anew for each of its broadcasts.
	Per string `toml:"per" choices:"trial broadcast"`
}

// SetDefaults sets what a table may leave out.
func (d *Disruption) SetDefaults() {
	d.Share = 1
	d.Per = "trial"
}

// Effect is what a disruption does: the table's kind.
type Effect interface {
	// Build returns the effect on a channel of the given nature.
	Build(c *sim.Component, nature sim.Nature) (Action, error)
}

// Action is an effect in a running network.
type Action struct {
	// Apply changes the chosen trials of a signal. It is called once for each
	// target, and must then do the same, as one source serves them all.
	Apply func(s *Signal, rows []int)
	// Delay is the most that it adds to a delay.
	Delay sim.Tick
}

// Signal is a broadcast that is about to leave, with a delay for each trial.
type Signal struct {
	sim.Broadcast
	Delay []sim.Tick
}

// disruption is a Disruption in a network.
type disruption struct {
	*Disruption
	Action
	c          *sim.Component
	key        sim.Key
	start, end sim.Tick
	rows       []int
	affected   *sim.Meter
}

// Build adds the disruption to a channel, after those that it already has.
func (d *Disruption) Build(c *sim.Component, ch *Channel) error {
	action, err := d.Effect.Build(c, ch.nature)
	if err != nil {
		return err
	}
	built := &disruption{Disruption: d, Action: action, c: c, key: c.Key("share"), end: c.Length, affected: c.Meter("disrupted", c.Name)}
	if d.Window != nil {
		built.start = c.Onset + c.Ticks(d.Window[0])
		built.end = c.Onset + c.Ticks(d.Window[1])
	}
	first, _ := ch.When.Next(built.start)
	affected := sim.Schedule{First: first, Every: ch.When.Every, End: min(ch.When.End, built.end)}
	if affected.Len() == 0 {
		return sim.Refuse("window", "holds no broadcast of %q", d.Modulator)
	}
	sim.Slice(c, "chosen rows", &built.rows, c.MaxRows, sim.Scratch)
	ch.disruptions = append(ch.disruptions, built)
	arrival := affected.Last() + ch.delay + ch.jitter
	for _, each := range ch.disruptions {
		if each.start <= affected.Last() && each.end > first {
			arrival += each.Delay
		}
	}
	return ch.inTime("", arrival)
}

func (d *disruption) apply(s *Signal) {
	trial := d.c.Trial()
	tick := d.c.Elapsed()
	if tick < d.start || tick >= d.end || d.Stages != nil && !slices.Contains(d.Stages, trial.Stage) {
		return
	}
	key := d.key.At(trial.Index)
	if d.Per == "broadcast" {
		key = d.c.Moment(d.key)
	}
	rows := d.rows[:0]
	for row := range trial.Rows {
		if key.At(int64(row)).Uniform() < d.Share {
			rows = append(rows, row)
		}
	}
	d.affected.Add(float64(len(rows)), trial.Rows)
	d.Apply(s, rows)
}

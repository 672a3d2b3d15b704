package modulators

import (
	"slices"

	"github.com/etasim/etasim/sim"
)

// Disruption describes a perturbation of a channel or of the circuit, and where it applies.
// Disruptions compose: each acts on what the one before has left.
type Disruption struct {
	Effect
	// The [modulator.NAME] table that is disrupted. All kinds need it but lesion, inhibit and stimulate.
	Modulator string `toml:"modulator" names:"modulator" is:"optional"`
	// The [stage.NAME] tables in which it applies. Default: all.
	Stages []string `toml:"stages" names:"stage" is:"one-or-many"`
	// Start and end of the time in which it applies, from the label's onset or the
	// start of the run. Before the label, times are negative. A broadcast counts
	// by when it leaves its source. Default: all.
	Window *[2]sim.Duration `toml:"window" is:"signed"`
	// The populations at which a modulator is disrupted, as with local optogenetics. Default: all.
	Layers []string `toml:"layers" names:"population" is:"one-or-many"`
	// The chance that it applies.
	Share float64 `toml:"share" range:"[0,1]"`
	// Whether that chance is drawn once for each trial, or anew for each of its broadcasts.
	Per string `toml:"per" choices:"trial broadcast" needs:"share!=1"`
}

// SetDefaults sets what a table may leave out.
func (d *Disruption) SetDefaults() {
	d.Share = 1
	d.Per = "trial"
}

// Validate checks that the keys suit the kind.
func (d *Disruption) Validate() error {
	const reason = "applies to disruptions of a modulator, and this one acts on the circuit"
	switch {
	case d.Window != nil && d.Window[0] >= d.Window[1]:
		return sim.Refuse("window", "want a start and a later end")
	case !d.IsOnCircuit() && d.Modulator == "":
		return sim.Refuse("modulator", "is missing")
	case !d.IsOnCircuit():
		return nil
	case d.Modulator != "":
		return sim.Refuse("modulator", reason)
	case d.Layers != nil:
		return sim.Refuse("layers", reason)
	case d.Per != "trial":
		return sim.Refuse("per", reason)
	}
	return nil
}

// IsOnCircuit reports whether the disruption acts on projections or neurons.
func (d *Disruption) IsOnCircuit() bool {
	_, ok := d.Effect.(CircuitEffect)
	return ok
}

// Span returns the ticks [start, end) of a trial in which the disruption applies.
func (d *Disruption) Span(t sim.Timing) (start, end sim.Tick, err error) {
	if d.Window == nil {
		return 0, t.Length, nil
	}
	start = t.Onset + t.Ticks(d.Window[0])
	if start < 0 {
		return 0, 0, sim.Refuse("window", "starts at %v, and the earliest time is %v", d.Window[0], t.Time(-t.Onset))
	}
	return start, t.Onset + t.Ticks(d.Window[1]), nil
}

// CircuitEffect is a kind that disrupts no channel; see package lesions.
type CircuitEffect interface {
	Effect
	OnCircuit()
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
	built := &disruption{Disruption: d, Action: action, c: c, key: c.Key("share"), affected: c.Meter("disrupted", c.Name)}
	built.start, built.end, err = d.Span(c.Timing)
	if err != nil {
		return err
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

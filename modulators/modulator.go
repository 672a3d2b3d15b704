// Package modulators holds the neuromodulator channels, [modulator.NAME], and
// their disruptions, [disruption.NAME].
//
// A channel's source says when there is something to broadcast, and what. A
// line for each listening population then applies the disruptions that reach
// that population, and carries the result there as an event.
package modulators

import (
	"maps"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
	"github.com/etasim/etasim/sim/units"
)

// Modulator describes a channel.
type Modulator struct {
	Source
	// Time from the source to the targets.
	Delay sim.Duration `toml:"delay"`
	// Each broadcast is later still by a time drawn uniformly from zero to this.
	Jitter sim.Duration `toml:"jitter"`
	// If positive, broadcasts build up a concentration that decays with this time constant.
	Decay units.Time `toml:"decay" range:"[0,)"`
	// The time constant with which the concentration rises.
	Rise units.Time `toml:"rise" range:"[0,)"`
	// For each population named here, all synaptic input is multiplied by
	// 1 + gain·level. The level is the concentration, or else the last broadcast.
	Gain map[string]float64 `toml:"gain" keys:"population"`
	// For each population named here, excitability·level is added to the drive.
	Excitability map[string]float64 `toml:"excitability" keys:"population"`
}

// Validate checks the time constants.
func (m *Modulator) Validate() error {
	if m.Rise > 0 && m.Rise > 0.999*m.Decay {
		return sim.Refuse("rise", "%v is not shorter than decay, %v", m.Rise, m.Decay)
	}
	return nil
}

// Source is the origin of a channel's broadcasts: the table's kind.
type Source interface {
	// Build declares the source's state and returns its behaviour.
	Build(c *sim.Component, populations map[string]*sim.Population) (Emitter, error)
}

// Emitter is a source in a running network.
type Emitter struct {
	// When are the ticks on which the source may broadcast. If Regular is set,
	// it does on all of them.
	When    sim.Schedule
	Regular bool
	// Amounts is as in [sim.Nature].
	Amounts bool
	// Emit sets a value for each trial, and reports whether to broadcast them.
	Emit func(values []float32) bool
	// Give is set for a source that the task feeds with its values.
	Give func(value float32)
}

// Channel is a modulator in a network. It implements [sim.Channel].
type Channel struct {
	*sim.Component
	Emitter
	nature        sim.Nature
	delay, jitter sim.Tick
	jitterKey     sim.Key
	disruptions   []*disruption
	lines         []*line
	values        []float32
}

// Build adds the channel to a network. Add its disruptions next, then call Connect.
func (m *Modulator) Build(c *sim.Component, populations map[string]*sim.Population) (*Channel, error) {
	sim.Follow(c, m.Source)
	emitter, err := m.Source.Build(c, populations)
	if err != nil {
		return nil, err
	}
	ch := &Channel{
		Component: c,
		Emitter:   emitter,
		nature:    sim.Nature{Amounts: emitter.Amounts, Rise: m.Rise, Decay: m.Decay},
		delay:     c.Ticks(m.Delay),
		jitter:    c.Ticks(m.Jitter),
		jitterKey: c.Key("jitter"),
	}
	if err := ch.inTime("delay", emitter.When.Last()+ch.delay+ch.jitter); err != nil {
		return nil, err
	}
	sim.Slice(c, "values", &ch.values, c.MaxRows, sim.Unsaved)
	c.Handle(sim.Modulate, emitter.When, ch.emit)
	return ch, nil
}

// inTime refuses a broadcast that a reset would swallow.
func (ch *Channel) inTime(key string, arrival sim.Tick) error {
	late := arrival + 1 - ch.Length
	if late > 0 && ch.Resets {
		return sim.Refuse(key, "the last broadcast would arrive %v after the trial's end; lengthen trial.gap by that much", ch.Time(late))
	}
	return nil
}

// Connect has the populations that read the channel's level listen to it.
func (m *Modulator) Connect(ch *Channel, populations map[string]*sim.Population) error {
	readers := slices.Concat(slices.Collect(maps.Keys(m.Gain)), slices.Collect(maps.Keys(m.Excitability)))
	slices.Sort(readers)
	for _, name := range slices.Compact(readers) {
		p := populations[name]
		if p.IsInput() || p.IgnoresDrive {
			return sim.Refuse("", "%q is an input, which has no gain or excitability", name)
		}
		if p.NoDrive != "" && m.Excitability[name] != 0 {
			return sim.Refuse("excitability", "cannot act on %q: %s", name, p.NoDrive)
		}
		p.Modulate(sim.Modulation{Level: ch.Level(p), Gain: float32(m.Gain[name]), Excitability: float32(m.Excitability[name])})
	}
	return nil
}

// Listeners names the populations at which something listens to the channel.
func (ch *Channel) Listeners() (names []string) {
	for _, l := range ch.lines {
		names = append(names, l.target.Name)
	}
	return names
}

// Nature implements [sim.Channel].
func (ch *Channel) Nature() sim.Nature { return ch.nature }

// Listen implements [sim.Channel].
func (ch *Channel) Listen(target *sim.Population, receive func(sim.Broadcast)) {
	l := ch.line(target)
	l.listeners = append(l.listeners, receive)
}

// Level implements [sim.Channel].
func (ch *Channel) Level(target *sim.Population) *tensor.Matrix {
	l := ch.line(target)
	if l.levels == nil {
		l.levels = l.level()
	}
	return l.levels
}

// Silence implements [sim.Channel].
func (ch *Channel) Silence(target *sim.Population) sim.Tick {
	regular := ch.Regular && ch.jitter == 0 && len(ch.line(target).disruptions) == 0
	first := ch.When.First + ch.delay + 1 - ch.Onset
	switch {
	case regular && ch.Continues:
		return max(first, ch.When.Every, ch.Length-ch.When.Last()+ch.When.First)
	case regular:
		return max(first, ch.When.Every)
	case ch.Continues:
		return 1 << 62
	}
	return ch.Length - ch.Onset
}

func (ch *Channel) line(target *sim.Population) *line {
	i := slices.IndexFunc(ch.lines, func(l *line) bool { return l.target == target })
	if i < 0 {
		i = len(ch.lines)
		ch.lines = append(ch.lines, newLine(ch, target))
	}
	return ch.lines[i]
}

func (ch *Channel) emit(sim.Event) error {
	values := ch.values[:ch.Trial().Rows]
	if !ch.Emit(values) {
		return nil
	}
	delay := ch.delay + sim.Tick(ch.Moment(ch.jitterKey).Below(int(ch.jitter)+1))
	for _, l := range ch.lines {
		l.send(values, delay)
	}
	return nil
}

package modulators

import (
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// line carries a channel's broadcasts to one population. Those in flight wait
// in a ring, and the event names only the place.
type line struct {
	*sim.Component
	nature      sim.Nature
	target      *sim.Population
	disruptions []*disruption
	listeners   []func(sim.Broadcast)
	outgoing    Signal
	ring        []float32
	capacity    int64
	sent        int64
	arrival     *sim.Handler
	values      *sim.Meter
	levels      *tensor.Matrix // once something reads them
}

func newLine(ch *Channel, target *sim.Population) *line {
	c := ch.Part(target.Name)
	l := &line{Component: c, nature: ch.nature, target: target, values: c.Meter("broadcast", ch.Name)}
	l.values.At = target.Name
	longest := ch.delay + ch.jitter
	pieces := int64(1) // how many delays the trials of one broadcast can have
	for _, d := range ch.disruptions {
		if d.Layers != nil && !slices.Contains(d.Layers, target.Name) {
			continue
		}
		l.disruptions = append(l.disruptions, d)
		if d.Delay > 0 {
			longest += d.Delay
			pieces = min(2*pieces, int64(c.MaxRows))
		}
	}
	// Broadcasts are no closer than the source's interval, and no more than the trials that the delay spans have.
	inFlight := min(longest/ch.When.Every, sim.Tick(ch.When.Len())*(longest/ch.Length+2))
	l.capacity = (int64(inFlight) + 1) * pieces
	sim.Slice(c, "ring", &l.ring, 2*int(l.capacity)*c.MaxRows, sim.Unsaved)
	sim.Value(c, "sent", &l.sent, sim.OneTrial)
	c.Store(sim.OneTrial, l.save, l.load)
	sim.Slice(c, "outgoing values", &l.outgoing.Value, c.MaxRows, sim.Scratch)
	sim.Slice(c, "outgoing strengths", &l.outgoing.Strength, c.MaxRows, sim.Scratch)
	sim.Slice(c, "outgoing delays", &l.outgoing.Delay, c.MaxRows, sim.Scratch)
	l.arrival = c.Handle(sim.Modulate, sim.Never, l.arrive)
	return l
}

// broadcast returns the place in the ring of a broadcast, by its number.
func (l *line) broadcast(number int64) sim.Broadcast {
	place := l.ring[2*l.MaxRows*int(number%l.capacity):]
	rows := l.Trial().Rows
	return sim.Broadcast{Value: place[:rows], Strength: place[l.MaxRows:][:rows]}
}

// save stores the latest broadcasts, from the oldest on. Those in flight are among them.
func (l *line) save(a *sim.Arrays) {
	count := min(l.sent, l.capacity)
	rows := l.Trial().Rows
	values := sim.Export[float32](a, "latest values", int(count), rows)
	strengths := sim.Export[float32](a, "latest strengths", int(count), rows)
	for i := range int(count) {
		b := l.broadcast(l.sent - count + int64(i))
		copy(values[i*rows:], b.Value)
		copy(strengths[i*rows:], b.Strength)
	}
}

func (l *line) load(a *sim.Arrays) {
	rows := max(l.Trial().Rows, 1) // there are none before the first trial
	values, _ := sim.Import[float32](a, "latest values", sim.AnyLength, l.Trial().Rows)
	strengths, _ := sim.Import[float32](a, "latest strengths", len(values)/rows, l.Trial().Rows)
	count := int64(len(strengths) / rows)
	if !a.Check("latest values", count <= l.sent) {
		return
	}
	for i := range int(count) {
		b := l.broadcast(l.sent - count + int64(i))
		copy(b.Value, values[i*rows:])
		copy(b.Strength, strengths[i*rows:])
	}
}

// send posts one broadcast for each delay that some trial has. What is blocked
// in every trial is not sent.
func (l *line) send(values []float32, delay sim.Tick) {
	s := &l.outgoing
	for row, value := range values {
		s.Value[row] = value
		s.Strength[row] = 1
		s.Delay[row] = delay
	}
	for _, d := range l.disruptions {
		d.apply(s)
	}
	for first := range values {
		if s.Strength[first] == 0 {
			continue
		}
		b := l.broadcast(l.sent)
		copy(b.Value, s.Value)
		clear(b.Strength)
		for row := first; row < len(values); row++ {
			if s.Delay[row] == s.Delay[first] {
				b.Strength[row] = s.Strength[row]
				s.Strength[row] = 0 // marks the trial as served
			}
		}
		l.arrival.Post(s.Delay[first], l.sent)
		l.sent++
	}
}

func (l *line) arrive(event sim.Event) error {
	b := l.broadcast(event.Arg)
	for row, strength := range b.Strength {
		if strength != 0 {
			l.values.Add(float64(b.Value[row]), 1)
		}
	}
	for _, receive := range l.listeners {
		receive(b)
	}
	return nil
}

// level returns the channel's level in each trial, as of the end of the last
// tick. Trials share one row until a broadcast arrives.
func (l *line) level() *tensor.Matrix {
	level := new(tensor.Matrix)
	factors := l.nature.Factors(l.Dt)
	var amplitudes []float64
	l.Matrix("level", level, 1, sim.OneTrial)
	sim.Slice(l.Component, "concentration", &amplitudes, 2*l.MaxRows, sim.OneTrial)
	concentration := func(row int) *sim.Concentration { return (*sim.Concentration)(amplitudes[2*row:]) }
	l.listeners = append(l.listeners, func(b sim.Broadcast) {
		level.Fork(len(b.Value))
		for row, strength := range b.Strength {
			amount := strength * b.Value[row]
			if l.nature.Decay > 0 {
				concentration(row).Add(l.nature, float64(amount))
			} else if strength != 0 {
				level.Data[row] = amount
			}
		}
	})
	if l.nature.Decay > 0 {
		l.Handle(sim.Stimulate, sim.Periods(0, l.Length, 1), func(sim.Event) error {
			for row := range level.Rows {
				level.Data[row] = float32(concentration(row).Level())
				concentration(row).Scale(factors)
			}
			tensor.Flush(level.Values())
			return nil
		})
	}
	return level
}

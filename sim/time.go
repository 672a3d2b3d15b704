package sim

import (
	"math"

	"github.com/etasim/etasim/sim/units"
)

// Tick counts steps of dt. Tick k covers the time from k·dt to (k+1)·dt.
type Tick int64

// Duration is a time that must be a whole number of ticks.
type Duration units.Time

// UnmarshalText reads a duration such as "20ms".
func (d *Duration) UnmarshalText(text []byte) error { return (*units.Time)(d).UnmarshalText(text) }

func (d Duration) String() string { return units.Time(d).String() }

// Timing holds the length of a tick and the layout of a trial.
type Timing struct {
	Dt     units.Time
	Onset  Tick // from which the times of rules and modulators count
	Offset Tick // when the inputs end
	Length Tick
	// Repeats is set if there are many trials, and not one for the whole run.
	// Resets is set if any starts with a reset, and Continues if any does not.
	Repeats, Resets, Continues bool
}

// Ticks converts a duration to ticks.
func (t Timing) Ticks(d Duration) Tick { return Tick(math.Round(float64(d) / float64(t.Dt))) }

// Nearest rounds a time to the nearest tick, and one that lies halfway to the later.
func (t Timing) Nearest(time units.Time) Tick {
	const slack = 1e-6 // so that a decimal such as 0.15 counts as halfway from 0.1 to 0.2
	return Tick(math.Floor(float64(time/t.Dt) + 0.5 + slack))
}

// TicksOr converts an optional duration to ticks.
func (t Timing) TicksOr(d *Duration, otherwise Tick) Tick {
	if d == nil {
		return otherwise
	}
	return t.Ticks(*d)
}

// Time converts ticks to time. Dividing by the ticks per millisecond makes
// three ticks of 0.1 ms exactly the number written 0.3.
func (t Timing) Time(ticks Tick) units.Time { return units.Time(ticks) / (1 / t.Dt) }

// Schedule selects the ticks First, First+Every, ... before End, counted from
// the start of each trial.
type Schedule struct{ First, Every, End Tick }

// Never is the schedule of a handler that runs only for posted events.
var Never = Schedule{Every: 1}

// Once selects one tick.
func Once(tick Tick) Schedule { return Schedule{tick, 1, tick + 1} }

// Periods cuts the ticks [start, end) into periods, and selects the last tick
// of each whole one.
func Periods(start, end, period Tick) Schedule { return Schedule{start + period - 1, period, end} }

// Next returns the first selected tick at or after from, and whether there is one.
func (s Schedule) Next(from Tick) (Tick, bool) {
	next := s.First
	if from > next {
		next += (from - next + s.Every - 1) / s.Every * s.Every
	}
	return next, next < s.End
}

// Has reports whether a tick is selected.
func (s Schedule) Has(tick Tick) bool {
	next, ok := s.Next(tick)
	return ok && next == tick
}

// Len returns the number of selected ticks.
func (s Schedule) Len() int { return int(max(0, s.End-s.First+s.Every-1) / s.Every) }

// Last returns the last selected tick. There must be one.
func (s Schedule) Last() Tick { return s.First + Tick(s.Len()-1)*s.Every }

package sim_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func start(e *sim.Engine) {
	e.Start(tensor.NewPool(1))
	e.Begin(sim.Trial{Stimuli: 1, Rows: 1}, true)
}

func TestEventsRunByTickSlotHandlerAndSequence(t *testing.T) {
	e := sim.NewEngine(0, sim.Timing{Dt: 1, Length: 4}, 1)
	var log []string
	handle := func(name string, slot sim.Slot, when sim.Schedule) *sim.Handler {
		return e.Component("test", name).Handle(slot, when, func(event sim.Event) error {
			log = append(log, fmt.Sprint(event.At, name, event.Arg))
			return nil
		})
	}
	handle("observe", sim.Observe, sim.Periods(0, 4, 2))
	posted := handle("posted", sim.Modulate, sim.Never)
	handle("first", sim.Deliver, sim.Once(1))
	handle("second", sim.Deliver, sim.Once(1))
	start(e)
	posted.Post(3, 9)
	posted.Post(1, 8)
	posted.Post(1, 7)
	if err := e.RunTo(4); err != nil {
		t.Fatal(err)
	}
	if want := []string{"1first0", "1second0", "1posted8", "1posted7", "1observe0", "3posted9", "3observe0"}; !slices.Equal(log, want) {
		t.Errorf("ran %v, want %v", log, want)
	}
}

func TestAnErrorNamesItsComponentAndTick(t *testing.T) {
	e, broken := sim.NewEngine(0, sim.Timing{Dt: 1, Length: 9}, 1), errors.New("broken")
	e.Component("test", "part").Handle(sim.Learn, sim.Once(5), func(sim.Event) error { return broken })
	start(e)
	if err := e.RunTo(9); !errors.Is(err, broken) || err.Error() != "test part at tick 5: broken" {
		t.Errorf("got %v", err)
	}
}

// echoes is a network whose result depends on every event in flight.
func echoes() (*sim.Engine, *uint64) {
	e := sim.NewEngine(sim.Seed(3), sim.Timing{Dt: 1, Length: 60}, 1)
	c, state := e.Component("test", "echo"), new(uint64)
	sim.Value(c, "state", state, sim.OneTrial)
	echo := c.Handle(sim.Modulate, sim.Never, func(event sim.Event) error {
		*state = uint64(sim.Key(*state).At(event.Arg).At(int64(event.At)))
		return nil
	})
	c.Handle(sim.Integrate, sim.Periods(0, 60, 2), func(event sim.Event) error {
		echo.Post(sim.Tick(c.Moment(c.Key("delay")).Below(9)), int64(event.At))
		return nil
	})
	start(e)
	return e, state
}

func TestARestoredEngineContinuesExactly(t *testing.T) {
	unbroken, want := echoes()
	if err := unbroken.RunTo(60); err != nil || *want == 0 {
		t.Fatal(err, *want)
	}
	for stop := range sim.Tick(60) {
		first, _ := echoes()
		second, got := echoes()
		err := errors.Join(first.RunTo(stop), second.Restore(first.Save(sim.Working)), second.RunTo(60))
		if err != nil || *got != *want {
			t.Fatalf("resumed at tick %d: state %x, want %x; error %v", stop, *got, *want, err)
		}
	}
}

func TestScheduleAgreesWithItsTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, least int) sim.Tick { return sim.Tick(rapid.IntRange(least, 20).Draw(t, name)) }
		from, end, period := draw("start", 0), draw("end", 0), draw("period", 1)
		s, count := sim.Periods(from, end, period), 0
		for tick := range sim.Tick(50) {
			want := tick >= from && tick < end && (tick-from+1)%period == 0
			if s.Has(tick) != want {
				t.Fatalf("Has(%d) is %v", tick, !want)
			}
			if want {
				count++
			}
		}
		if s.Len() != count || count > 0 && (!s.Has(s.Last()) || s.Has(s.Last()+period)) {
			t.Fatalf("Len is %d and Last %d, with %d ticks", s.Len(), s.Last(), count)
		}
	})
}

// Stored runs must continue with the same numbers, so keys may never change.
func TestKeysAreSplitMix64(t *testing.T) {
	for n, want := range []sim.Key{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := sim.Key(1234567).At(int64(n)); got != want {
			t.Errorf("output %d is %d, want %d", n, got, want)
		}
	}
}

func TestATrialThatWasCutShortLeavesNoScheduledEvents(t *testing.T) {
	e := sim.NewEngine(0, sim.Timing{Dt: 1, Length: 4}, 1)
	calls := 0
	e.Component("test", "count").Handle(sim.Observe, sim.Periods(0, 4, 1), func(sim.Event) error {
		calls++
		return nil
	})
	start(e)
	err := e.RunTo(2)
	e.Begin(sim.Trial{Stimuli: 1, Rows: 1}, false)
	if err = errors.Join(err, e.RunTo(4)); err != nil || calls != 2+4 {
		t.Errorf("%d calls; error %v", calls, err)
	}
	if e.RunTo(3) == nil || e.RunTo(5) == nil || e.Elapsed() != 4 {
		t.Errorf("time has moved backward or past the end, to %d", e.Elapsed())
	}
}

func TestANewVariableHasItsDefaultAndARenamedOneIsRefused(t *testing.T) {
	build := func(names ...string) (*sim.Engine, []float64) {
		e := sim.NewEngine(0, sim.Timing{Dt: 1, Length: 4}, 1)
		c := e.Component("test", "part")
		values := make([]float64, len(names))
		for i, name := range names {
			sim.Value(c, name, &values[i], sim.OneTrial)
			c.OnReset(func() { values[i] = 7 })
		}
		start(e)
		return e, values
	}
	old, values := build("voltage")
	values[0] = 1
	saved := old.Save(sim.Working)
	grown, values := build("added", "voltage")
	if err := grown.Restore(saved); err != nil || !slices.Equal(values, []float64{7, 1}) {
		t.Errorf("restored %v; error %v", values, err)
	}
	renamed, _ := build("potential")
	if err := renamed.Restore(saved); err == nil {
		t.Error("the saved voltage was dropped without a word")
	}
}

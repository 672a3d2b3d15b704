package sim

import (
	"fmt"

	"github.com/etasim/etasim/sim/tensor"
)

// Engine runs the components of one network. It has the fields of [Timing], and
// MaxRows, the most trials that a batch can hold, and Pool, its threads.
type Engine struct {
	*core
	key         Key
	mostPending int
}

// NewEngine returns an engine without components.
func NewEngine(key Key, timing Timing, maxRows int) *Engine {
	c := &core{Timing: timing, MaxRows: maxRows, kinds: map[string]string{}, supplied: map[string]bool{}}
	return &Engine{core: c, key: key}
}

// Start allocates all declared state and initialises it.
func (e *Engine) Start(pool *tensor.Pool) {
	e.Pool = pool
	e.allocate()
	for _, initialise := range e.onStart {
		initialise()
	}
}

// Begin starts a batch of trials. With reset, time returns to zero, posted
// events are dropped and state that lasts [OneTrial] is cleared. Without, the
// batch continues from where the last one stopped. The first batch must reset.
func (e *Engine) Begin(trial Trial, reset bool) {
	e.clock.trial = trial
	if reset {
		e.reset()
	}
	e.clock.start = e.clock.now
	e.queue.dropScheduled() // those of a trial that was not run to its end
	e.schedule()
}

func (e *Engine) reset() {
	e.clock = clock{trial: e.clock.trial}
	e.queue = e.queue[:0]
	for _, zero := range e.clears {
		zero()
	}
	for _, initialise := range e.onReset {
		initialise()
	}
}

// schedule queues the next scheduled event of every handler.
func (e *Engine) schedule() {
	for _, h := range e.handlers {
		if next, ok := h.Schedule.Next(e.Elapsed()); ok {
			e.queue.push(queued{Event{At: e.clock.start + next}, h.order})
		}
	}
}

// RunTo runs all events before a tick of the current trial. After a handler's
// error the state is that of an unfinished tick.
func (e *Engine) RunTo(tick Tick) error {
	if tick < e.Elapsed() || tick > e.Length {
		return fmt.Errorf("cannot run to tick %d: the trial is at tick %d, and ends at %d", tick, e.Elapsed(), e.Length)
	}
	c := e.core
	end := c.clock.start + tick
	for len(c.queue) > 0 && c.queue[0].At < end {
		next := c.queue[0]
		e.mostPending = max(e.mostPending, len(c.queue))
		h := c.handlers[next.handler()]
		again := next.At + h.Schedule.Every
		if !next.posted() && again < c.clock.start+h.Schedule.End {
			c.queue.replace(queued{Event{At: again}, next.order})
		} else {
			c.queue.pop()
		}
		c.clock.now = next.At
		h.Calls++
		if err := h.run(next.Event); err != nil {
			h.Fail(err)
		}
		slotGoesOn := len(c.queue) > 0 && c.queue[0].At == next.At && c.queue[0].slot() == h.Slot
		if slotGoesOn {
			continue
		}
		c.Pool.Wait()
		if failure := c.failure.Load(); failure != nil {
			c.failure.Store(nil)
			return fmt.Errorf("%s at tick %d: %w", failure.handler.Component, c.Elapsed(), failure.err)
		}
	}
	c.clock.now = end
	for _, m := range c.meters {
		m.settle()
	}
	return nil
}

// MostPending returns the most events that have been queued at once.
func (e *Engine) MostPending() int { return e.mostPending }

// Handlers returns all handlers, in the order in which they were added.
func (e *Engine) Handlers() []*Handler { return e.handlers }

// Meters returns all meters, in the order in which they were declared.
func (e *Engine) Meters() []*Meter { return e.meters }

package sim

import (
	"fmt"
	"sync/atomic"

	"github.com/etasim/etasim/sim/tensor"
)

// Engine runs the components of one network.
type Engine struct {
	Timing
	MaxRows int          // the most trials that a batch can hold
	Pool    *tensor.Pool // set by Start

	key         Key
	clock       clock
	queue       queue
	mostPending int
	handlers    []*Handler
	variables   []*variable
	reserved    int64
	onSeal      []func()
	load        int // the estimated cost of a tick, in values touched per trial
	onStart     []func()
	onReset     []func()
	failure     atomic.Pointer[failure]
	meters      []*Meter
}

// clock is the engine's own state, apart from the queue.
type clock struct {
	trial      Trial
	start, now Tick
	posted     int64
}

// Trial describes a batch of trials that run side by side.
type Trial struct {
	Index    int64   // keys the batch's random numbers
	Stimuli  int     // distinct stimuli; row r shows stimulus r mod Stimuli
	Rows     int     // trials in the batch: a multiple of Stimuli
	Progress float64 // the share of the stage that is done
	Stage    string  // the stage of training
	Frozen   bool    // set if rules must leave the weights alone
}

// NewEngine returns an engine without components.
func NewEngine(key Key, timing Timing, maxRows int) *Engine {
	return &Engine{Timing: timing, MaxRows: maxRows, key: key}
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
// batch continues from where the last one ended. The first batch must reset.
func (e *Engine) Begin(trial Trial, reset bool) {
	e.clock.trial = trial
	if reset {
		e.clock.now, e.clock.posted, e.queue = 0, 0, e.queue[:0]
		for _, v := range e.variables {
			if v.life == OneTrial {
				v.clear()
			}
		}
		for _, initialise := range e.onReset {
			initialise()
		}
	}
	e.clock.start = e.clock.now
	e.arm()
}

// arm queues the next scheduled event of every handler.
func (e *Engine) arm() {
	for _, h := range e.handlers {
		if next, ok := h.Schedule.Next(e.Elapsed()); ok {
			e.queue.push(queued{Event{At: e.clock.start + next}, h.order})
		}
	}
}

// RunTo runs all events before a tick of the current trial. After an error
// the state is that of an unfinished tick.
func (e *Engine) RunTo(tick Tick) error {
	end := e.clock.start + tick
	for len(e.queue) > 0 && e.queue[0].At < end {
		next := e.queue[0]
		e.mostPending = max(e.mostPending, len(e.queue))
		h := e.handlers[next.handler()]
		if again := next.At + h.Schedule.Every; next.sequence() == 0 && again < e.clock.start+h.Schedule.End {
			e.queue.replace(queued{Event{At: again}, next.order})
		} else {
			e.queue.pop()
		}
		e.clock.now = next.At
		h.Calls++
		if err := h.run(next.Event); err != nil {
			h.Fail(err)
		}
		if len(e.queue) == 0 || e.queue[0].At != next.At || e.queue[0].slot() != h.Slot {
			e.Pool.Wait()
			if failure := e.failure.Load(); failure != nil {
				e.failure.Store(nil)
				return fmt.Errorf("%s at tick %d: %w", failure.handler.Component, e.Elapsed(), failure.err)
			}
		}
	}
	e.clock.now = end
	for _, m := range e.meters {
		m.settle()
	}
	return nil
}

// failure is an error of a handler.
type failure struct {
	handler *Handler
	err     error
}

// Fail stops the run at the end of the slot. It is for work that a handler has
// queued on the pool. If several handlers fail, the first in order is reported.
func (h *Handler) Fail(err error) {
	for mine := (&failure{h, err}); ; {
		first := h.engine.failure.Load()
		if first != nil && first.handler.order <= h.order || h.engine.failure.CompareAndSwap(first, mine) {
			return
		}
	}
}

// Trial returns the current batch.
func (e *Engine) Trial() Trial { return e.clock.trial }

// Copies returns how many trials each of so many distinct ones stands for.
func (e *Engine) Copies(rows int) int {
	if rows == e.clock.trial.Rows {
		return 1
	}
	return e.clock.trial.Rows / rows
}

// Now returns the current tick, counted from the last reset.
func (e *Engine) Now() Tick { return e.clock.now }

// Elapsed returns the current tick, counted from the start of the trial.
func (e *Engine) Elapsed() Tick { return e.clock.now - e.clock.start }

// MostPending returns the most events that have been queued at once.
func (e *Engine) MostPending() int { return e.mostPending }

// Handlers returns all handlers, in the order in which they were added.
func (e *Engine) Handlers() []*Handler { return e.handlers }

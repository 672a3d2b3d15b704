package sim

import (
	"sync/atomic"

	"github.com/etasim/etasim/sim/tensor"
)

// core is what an engine shares with its components. Its exported fields and
// methods are those that a model may use.
type core struct {
	Timing
	MaxRows int          // the most trials that a batch can hold
	Pool    *tensor.Pool // set when the engine starts

	clock    clock
	queue    queue
	handlers []*Handler
	failure  atomic.Pointer[failure]
	meters   []*Meter
	load     int // the estimated cost of a tick, in values touched per trial

	allocations []allocation
	reserved    int64 // bytes that components allocate for themselves
	variables   []variable
	kinds       map[string]string // by the path of a component
	supplied    map[string]bool   // the variables that need no starting value

	onSeal  []func() // run when the building ends
	onStart []func()
	clears  []func() // run at a reset, before onReset
	onReset []func()
}

// clock is the engine's own state, apart from the queue.
type clock struct {
	trial  Trial
	start  Tick // of the trial
	now    Tick
	posted int64 // counts the events posted since the last reset
}

// Trial describes a batch of trials that run side by side.
type Trial struct {
	Index    int64   `json:"index"`    // keys the batch's random numbers
	Stimuli  int     `json:"stimuli"`  // distinct stimuli; row r shows stimulus r mod Stimuli
	Rows     int     `json:"rows"`     // trials in the batch: a multiple of Stimuli
	Progress float64 `json:"progress"` // the share of the stage that is done
	Stage    string  `json:"stage"`    // the stage of training
	Frozen   bool    `json:"frozen"`   // set if rules must leave the weights alone
	Testing  bool    `json:"testing"`  // set in a test or a probe, as opposed to training
}

// Trial returns the current batch.
func (c *core) Trial() Trial { return c.clock.trial }

// Copies returns how many trials each of so many distinct ones stands for.
func (c *core) Copies(rows int) int {
	if rows == c.clock.trial.Rows {
		return 1
	}
	return c.clock.trial.Rows / rows
}

// Now returns the current tick, counted from the last reset.
func (c *core) Now() Tick { return c.clock.now }

// Elapsed returns the current tick, counted from the start of the trial.
func (c *core) Elapsed() Tick { return c.clock.now - c.clock.start }

// Moment narrows a key to the current trial and tick.
func (c *core) Moment(key Key) Key { return key.At(c.clock.trial.Index).At(int64(c.Elapsed())) }

// OnStart adds a function that runs once, when all state has been allocated.
func (c *core) OnStart(initialise func()) { c.onStart = append(c.onStart, initialise) }

// OnReset adds a function that runs whenever a trial's state has been cleared.
func (c *core) OnReset(initialise func()) { c.onReset = append(c.onReset, initialise) }

package sim

import (
	"fmt"
	"reflect"

	"github.com/etasim/etasim/internal/kinds"
)

// Component is a named part of a network, through which a model declares its
// handlers and state, draws its random numbers and reads the clock. It has the
// fields of [Timing], and the engine's MaxRows and Pool. It cannot run or
// restore the engine.
type Component struct {
	*core
	Name string

	role     string
	path     string // role and name, and those of the parts below
	key      Key
	model    string // the path of the nearest component that has a kind
	internal bool
	stored   Lifetime // of the Store that saves its Unsaved memory, if any
	layout   Layout   // of the slices that have its length
}

// Component adds a part. Role and name together must be unique: they key its
// random numbers and name its saved state.
func (e *Engine) Component(role, name string) *Component {
	path := role + " " + name
	return &Component{core: e.core, Name: name, role: role, path: path, key: e.key.With(path)}
}

// Part returns a component within this one.
func (c *Component) Part(name string) *Component {
	part := *c
	part.Name = name
	part.path = c.path + "/" + name
	part.key = c.key.With(name)
	return &part
}

// Internal returns the same component, for [WholeRun] variables that are not
// what a model has learned, such as counters and an optimiser's moments. They
// are saved in checkpoints, but do not go with the weights.
func (c *Component) Internal() *Component {
	internal := *c
	internal.internal = true
	return &internal
}

// Stored returns the same component, for [Unsaved] memory of which a
// [Component.Store] of that lifetime saves a copy. The copy then counts in the
// estimate of memory.
func (c *Component) Stored(life Lifetime) *Component {
	stored := *c
	stored.stored = life
	return &stored
}

// InLayout returns the same component, for slices that have a value for each
// place of a layout, such as a projection's synapses. A [Slice] of the layout's
// length is then saved in the layout's shape.
func (c *Component) InLayout(layout Layout) *Component {
	laid := *c
	laid.layout = layout
	return &laid
}

// Follow notes that a component's state is that of a registered model. An arm
// that changes the model's kind then starts that state afresh.
func Follow[T any](c *Component, model T) {
	c.model = c.path
	c.kinds[c.path] = kinds.NameOf(reflect.ValueOf(&model).Elem())
}

// Key returns the component's random key for a purpose.
func (c *Component) Key(purpose string) Key { return c.key.With(purpose) }

// Handler is a function that the engine calls on a schedule, or when posted.
type Handler struct {
	Component string
	Slot      Slot
	Schedule  Schedule
	Calls     int64 // so far in this process

	core  *core
	order uint64
	run   func(Event) error
}

// Handle adds a handler. Those of one slot run in the order in which they were
// added, and loops that they queue on the pool are finished when the slot ends.
// An error stops the run. Only a handler whose schedule is [Never] takes posted
// events, and a component has at most one such in each slot.
func (c *Component) Handle(slot Slot, when Schedule, run func(Event) error) *Handler {
	h := &Handler{
		Component: c.path,
		Slot:      slot,
		Schedule:  when,
		core:      c.core,
		order:     (uint64(slot)<<handlerBits | uint64(len(c.handlers))) << sequenceBits,
		run:       run,
	}
	c.handlers = append(c.handlers, h)
	return h
}

// Post queues a call after a delay, which may be zero unless the handler's
// slot has passed. Calls for one tick run in the order in which they were posted.
func (h *Handler) Post(delay Tick, arg int64) {
	if delay < 0 {
		panic(fmt.Sprintf("sim: %s posted an event %d ticks into the past", h.Component, -delay))
	}
	clock := &h.core.clock
	clock.posted++
	h.core.queue.push(queued{Event{clock.now + delay, arg}, h.order | uint64(clock.posted)})
}

// failure is an error of a handler.
type failure struct {
	handler *Handler
	err     error
}

// Fail stops the run at the end of the slot. It is for work that a handler has
// queued on the pool. If several handlers fail, the first in order is reported.
func (h *Handler) Fail(err error) {
	mine := &failure{h, err}
	for {
		first := h.core.failure.Load()
		if first != nil && first.handler.order <= h.order {
			return
		}
		if h.core.failure.CompareAndSwap(first, mine) {
			return
		}
	}
}

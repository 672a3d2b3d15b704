package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/etasim/etasim/internal/array"
)

// Snapshot is the state of an engine between two ticks. Restoring it into
// another engine that was built alike resumes or forks the run. Components
// without state, such as recorders, may differ between the two.
type Snapshot struct {
	// Transient is set if it also holds what a reset would clear.
	Transient bool          `json:"transient"`
	Trial     Trial         `json:"trial"`
	Start     Tick          `json:"start"`
	Now       Tick          `json:"now"`
	Posted    int64         `json:"posted"`
	Events    []postedEvent `json:"events"`
	// Variables are named by their component and their own name, as in
	// "population layer1/voltage".
	Variables map[string]*array.Array `json:"variables"`
	// Kinds has the kind of model that each of some components followed.
	Kinds map[string]string `json:"kinds"`
}

// postedEvent is an event in flight.
type postedEvent struct {
	At        Tick   `json:"at"`
	Arg       int64  `json:"argument"`
	Component string `json:"component"`
	Slot      string `json:"slot"`
	Sequence  int64  `json:"sequence"`
}

// Save returns a copy of the state that lasts at least as long as from.
// [Working] saves everything. [WholeRun] is enough before a reset.
func (e *Engine) Save(from Lifetime) *Snapshot {
	s := &Snapshot{
		Transient: from < WholeRun,
		Trial:     e.clock.trial,
		Start:     e.clock.start,
		Now:       e.clock.now,
		Posted:    e.clock.posted,
		Kinds:     maps.Clone(e.kinds),
	}
	s.Variables = e.save(s.holds)
	for _, event := range e.queue {
		if s.Transient && event.posted() {
			h := e.handlers[event.handler()]
			s.Events = append(s.Events, postedEvent{event.At, event.Arg, h.Component, h.Slot.String(), event.sequence()})
		}
	}
	return s
}

func (s *Snapshot) holds(v variable) bool { return s.Transient || v.life == WholeRun }

// Expect tells an engine that has not started which snapshot it will be
// restored to. It then draws no starting values for what that holds.
func (e *Engine) Expect(s *Snapshot) {
	for name := range s.Variables {
		e.supplied[name] = true
	}
}

// Restore sets a started engine to a saved state. A variable that the snapshot
// lacks has the value that it starts with. One that the engine lacks is an error.
func (e *Engine) Restore(s *Snapshot) error {
	e.clock = clock{trial: s.Trial, start: s.Start, now: s.Start}
	if s.Transient && s.Trial.Rows > 0 {
		e.reset()
	}
	used, err := e.load(&Arrays{all: s.Variables}, s.holds)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if !used[name] {
			return fmt.Errorf("the saved state has %q, which this network lacks", name)
		}
	}
	e.clock = clock{trial: s.Trial, start: s.Start, now: s.Now, posted: s.Posted}
	e.queue = e.queue[:0]
	for _, event := range s.Events {
		i := slices.IndexFunc(e.handlers, func(h *Handler) bool {
			return h.Component == event.Component && h.Slot.String() == event.Slot && h.Schedule.Len() == 0
		})
		if i < 0 {
			return fmt.Errorf("the saved state has an event for %s, which this network lacks", event.Component)
		}
		e.queue.push(queued{Event{event.At, event.Arg}, e.handlers[i].order | uint64(event.Sequence)})
	}
	e.schedule()
	return nil
}

// Adopt takes over what lasts a [WholeRun] from a network that may differ, as
// an arm of an experiment differs from its trunk. What that network lacked, or
// had from another kind of model, keeps its starting value. Begin with a reset
// afterwards.
func (e *Engine) Adopt(s *Snapshot) error {
	_, err := e.load(&Arrays{all: s.Variables, Adopted: true}, func(v variable) bool {
		kind, known := s.Kinds[v.owner.model]
		return v.life == WholeRun && (!known || kind == e.kinds[v.owner.model])
	})
	return err
}

// Learned returns a copy of what the components of some roles have learned:
// their [WholeRun] variables, but for the [Component.Internal] ones.
func (e *Engine) Learned(roles ...string) map[string]*array.Array {
	return e.save(func(v variable) bool { return v.learned() && slices.Contains(roles, v.owner.role) })
}

// SetLearned is the inverse of Learned. It passes over names that the engine lacks.
func (e *Engine) SetLearned(arrays map[string]*array.Array) error {
	_, err := e.load(&Arrays{all: arrays}, variable.learned)
	return err
}

func (v variable) learned() bool { return v.life == WholeRun && !v.owner.internal }

func (e *Engine) save(chosen func(variable) bool) map[string]*array.Array {
	a := &Arrays{all: map[string]*array.Array{}}
	for _, v := range e.variables {
		if chosen(v) {
			a.prefix = v.owner.path + "/"
			v.save(a)
		}
	}
	return a.all
}

// load returns the names of the arrays that it used.
func (e *Engine) load(a *Arrays, chosen func(variable) bool) (map[string]bool, error) {
	a.used = map[string]bool{}
	for _, custom := range []bool{false, true} {
		for _, v := range e.variables {
			if v.custom == custom && chosen(v) && a.err == nil {
				a.prefix = v.owner.path + "/"
				v.load(a)
			}
		}
	}
	return a.used, a.err
}

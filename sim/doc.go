// Package sim is etasim's discrete-event engine, and the interfaces that
// models implement.
//
// Time is an integer [Tick]. An [Event] concerns a whole population and a whole
// batch of trials, and events run one at a time, ordered by tick, [Slot],
// handler and sequence. Threads work inside an event.
//
// A network is built in two steps. First each [Component] declares its
// handlers and its state, which costs no memory and so yields an estimate.
// [Engine.Start] then allocates. The same declarations serve to reset the
// network between trials and to save it in a [Snapshot], as named arrays that do
// not depend on how memory is laid out.
//
// A model sees its [Component], [Population] or [Projection]. Only the task that
// drives the network holds the [Engine].
package sim

// Package recorders holds the kinds of [record.NAME] table. Each turns events
// into the rows of one tidy table, and changes nothing in the network.
package recorders

import (
	"slices"
	"strings"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// Recorder describes a recording.
type Recorder struct {
	Probe
	// With labelled trials: whether to record training, the final test, or the
	// sequences that [responses] plays after it.
	During string `toml:"during" choices:"train test sequences"`
	// With labelled trials: record only one batch in so many.
	Every int64 `toml:"every" range:"[1,)"`
	// Start and end of the time to record, from the start of the run or trial. Default: all.
	Window *[2]sim.Duration `toml:"window"`
}

// SetDefaults sets what a table may leave out.
func (r *Recorder) SetDefaults() {
	r.During = "train"
	r.Every = 1
}

// Validate checks the window.
func (r *Recorder) Validate() error {
	if r.Window != nil && r.Window[0] >= r.Window[1] {
		return sim.Refuse("window", "want a start and a later end")
	}
	return nil
}

// Probe is what a recorder looks at: the table's kind.
type Probe interface {
	// Attach declares the recording's columns and the handlers that fill them.
	Attach(r *Recording, n *networks.Network) error
}

// Column describes one column of a table. Its name ends in its unit, if it has one.
type Column struct {
	Name   string
	Type   Type
	Labels []string // for a Label: the text that each value stands for
}

// placeColumns say where and when a value is from.
var placeColumns = strings.Fields("stage probe trial stimulus true_label negative label time_ms population neuron projection pre post strength")

// withUnit names the column of a value. A user's variable may be called as a place is, and then gets a prefix.
func withUnit(name, unit string) string {
	column := strings.TrimSuffix(name+"_"+unit, "_")
	if slices.Contains(placeColumns, column) {
		return "variable_" + column
	}
	return column
}

// Type is how a column's values are stored.
type Type uint8

// The types.
const (
	Int Type = iota
	Bool
	Label
	Float32
	Float64
)

// Sink takes the rows of a table. A row is valid only during the call.
type Sink func(row []float64) error

// Trials tells the trials of a batch apart in a table.
type Trials struct {
	// Columns come first in every row. The first counts stimuli.
	Columns []Column
	// OfBatch is how many of them, from the first on, are kept in a row that
	// concerns a whole batch. The first always is.
	OfBatch int
	// Fill sets their values for one trial of the current batch.
	Fill func(values []float64, row int)
	// Batch returns the number of the current batch, or -1 for one not to record.
	Batch func() int64
}

// Recording is a recorder in a network.
type Recording struct {
	*sim.Component
	Columns []Column
	// Sink must be set before the network runs, or the rows are dropped.
	Sink Sink

	every      int64
	start, end sim.Tick
	trials     Trials
	leading    int // columns of the trial
	row        []float64
	failure    error
}

// Build adds a recorder to a network. Without labelled trials, trials is zero.
func (r *Recorder) Build(name string, n *networks.Network, trials Trials) (*Recording, error) {
	rec := &Recording{Component: n.Component("record", name), every: r.Every, end: n.Length, trials: trials}
	if r.Window != nil {
		rec.start = n.Ticks(r.Window[0])
		rec.end = min(n.Ticks(r.Window[1]), n.Length)
		if rec.start >= n.Length {
			return nil, sim.Refuse("window", "starts after the end, which is at %v", n.Time(n.Length))
		}
	}
	return rec, r.Attach(rec, n)
}

// Declare sets the columns that follow those of the trial and the time. Unless
// perTrial is set, a row concerns a whole batch.
func (r *Recording) Declare(perTrial bool, columns ...Column) {
	r.leading = len(r.trials.Columns)
	if !perTrial {
		r.leading = min(r.leading, max(r.trials.OfBatch, 1))
	}
	r.Columns = slices.Concat(r.trials.Columns[:r.leading], []Column{{Name: "time_ms", Type: Float64}}, columns)
	r.row = make([]float64, len(r.Columns)+len(r.trials.Columns))
}

// On reports whether the current tick is to be recorded.
func (r *Recording) On() bool {
	if r.trials.Batch != nil && (r.trials.Batch() < 0 || r.trials.Batch()%r.every != 0) {
		return false
	}
	return r.Sink != nil && r.start <= r.Elapsed() && r.Elapsed() < r.end
}

// Sample has record called for each trial at the end of every interval, counted
// from the start of the run or trial, that ends within the window.
func (r *Recording) Sample(interval sim.Tick, record func(row int)) error {
	first, ok := sim.Periods(0, r.end, interval).Next(r.start)
	if !ok {
		return sim.Refuse("interval", "no interval of %v ends within the time to record", r.Time(interval))
	}
	r.Handle(sim.Observe, sim.Schedule{First: first, Every: interval, End: r.end}, func(sim.Event) error {
		if r.On() {
			r.EachTrial(record)
		}
		return r.failure
	})
	return nil
}

// EachTrial calls record for each trial, with its columns set for Emit.
func (r *Recording) EachTrial(record func(row int)) {
	rows := r.Trial().Rows
	if r.leading < len(r.trials.Columns) {
		rows = 1
	}
	for row := range rows {
		if r.trials.Fill != nil {
			r.trials.Fill(r.row, row)
		}
		r.row[r.leading] = float64(r.Time(r.Elapsed() + 1))
		record(row)
	}
}

// Emit writes a row, given the values of the declared columns.
func (r *Recording) Emit(values ...float64) {
	copy(r.row[r.leading+1:], values)
	if r.failure == nil {
		r.failure = r.Sink(r.row[:len(r.Columns)])
	}
}

// Err returns the sink's first error.
func (r *Recording) Err() error { return r.failure }

package data

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/neurons"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	sim.Register("spikes", func() Source { return &Events{Label: "label", Given: neurons.DefaultGiven()} })
}

// MaxChannels limits the channels of spike events.
const MaxChannels = 1_000_000

// Events is a CSV or Parquet table with a row for each spike, and the columns
// trial, time, channel and a label. The input "image" is then a population that
// fires those spikes, with a neuron for each channel.
type Events struct {
	// The table.
	Path string `toml:"path" is:"required path"`
	// A second such table, for testing. Default: a share of the first one's trials.
	TestPath string `toml:"test_path" is:"path"`
	// The column with the labels.
	Label string `toml:"label"`
	// Other columns that may vary within a trial, such as an amplitude. Without this they are refused,
	// since a column such as a session may tell two trials of one number apart.
	Ignore []string `toml:"ignore" is:"one-or-many"`
	// The unit of the column time. A column time_s, time_ms or time_us needs none.
	TimeUnit string `toml:"time_unit" choices:"s ms us" is:"optional"`
	// The number of channels, which count from 0. Default: up to the highest that fires.
	Channels *int `toml:"channels" range:"[1,1000000]"`
	// Take only the spikes between these two times, and begin the trial at the first. Default: all, from zero.
	Window *[2]units.Time `toml:"window"`
	neurons.Given
}

// Validate checks the window.
func (e *Events) Validate() error {
	if e.Window != nil && e.Window[0] >= e.Window[1] {
		return sim.Refuse("window", "want a start and a later end")
	}
	return nil
}

// Spike is an event within a trial.
type Spike struct {
	Time    float32 // in milliseconds from the trial's start
	Channel int32
}

// Spikes returns a row's events in the order of their times, or nil if the data has none.
func (s Split) Spikes(row int) []Spike {
	if s.file.array.spikes == nil || row == Blank {
		return nil
	}
	return s.file.array.spikes[s.rows[row]]
}

// LastSpike returns the latest time at which any trial has an event.
func (s *Set) LastSpike() (latest Spike) {
	for _, f := range s.files() {
		for _, spikes := range f.array.spikes {
			if len(spikes) > 0 && spikes[len(spikes)-1].Time > latest.Time {
				latest = spikes[len(spikes)-1]
			}
		}
	}
	return latest
}

// eventTable is one table's trials, in the order of their names.
type eventTable struct {
	path     string
	names    []string
	spikes   [][]Spike
	labels   []int // the number of each trial's spelling
	channels int   // up to the highest that fires
}

// Open implements [Source].
func (e *Events) Open() (Arrays, error) { return e.openFor(nil) }

// openFor gives the events as many channels as a trained network has, if there is one.
func (e *Events) openFor(trained *Profile) (Arrays, error) {
	labels := new(spellings)
	train, err := e.read(e.Path, labels, trained)
	if err != nil {
		return Arrays{}, refusePath(err)
	}
	test := new(eventTable)
	if e.TestPath != "" {
		test, err = e.read(e.TestPath, labels, trained)
		if err != nil {
			return Arrays{}, sim.Refuse("test_path", "%v", err)
		}
	}
	channels := cmp.Or(e.channels(trained), max(train.channels, test.channels))
	if channels == 0 {
		return Arrays{}, sim.Refuse("path", "%s has no spike, or none within the window", e.Path)
	}
	names, classes := labels.classify(true)
	a := Arrays{ClassNames: names, Train: train.array(channels), TrainLabels: labelArray(train.labels, classes)}
	if e.TestPath != "" {
		a.Test = test.array(channels)
		a.TestLabels = labelArray(test.labels, classes)
	}
	a.doubts.Include("label", labels.checkNumbers())
	if err := labels.checkCase(); err != nil {
		a.doubts.Add("label", "some labels differ only in letter case; spell each class one way")
	}
	return a, nil
}

// channels returns their number, or zero if the events are to settle it.
func (e *Events) channels(trained *Profile) int {
	switch {
	case e.Channels != nil:
		return *e.Channels
	case trained != nil:
		return len(trained.mean)
	}
	return 0
}

// array returns the events, with each trial's spike counts as its features.
func (t *eventTable) array(channels int) *Array {
	a := &Array{Name: t.path, Shape: []int{len(t.spikes), channels}, spikes: t.spikes}
	a.Bytes = 4 * int64(product(a.Shape))
	for _, spikes := range t.spikes {
		a.Bytes += 8 * int64(cap(spikes))
	}
	a.Read = func() (Values, error) {
		counts := make([]float32, product(a.Shape))
		for trial, spikes := range t.spikes {
			for _, spike := range spikes {
				counts[trial*channels+int(spike.Channel)]++
			}
		}
		return Values{Floats: counts}, nil
	}
	return a
}

// noLabel marks a trial whose rows have had no label so far.
const noLabel = -1

// read reads a table. If labels is nil, it needs none.
func (e *Events) read(path string, labels *spellings, trained *Profile) (*eventTable, error) {
	required := []string{"trial", "channel"}
	if labels != nil {
		required = append(required, e.Label)
	}
	r, err := table.Open(path, required...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	reader := &eventReader{
		Reader:  r,
		trial:   r.Column("trial"),
		channel: r.Column("channel"),
		label:   r.Column(e.Label),
		window:  e.Window,
		limit:   cmp.Or(e.channels(trained), MaxChannels),
	}
	reader.time, reader.milliseconds, err = e.timeColumn(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for column, name := range r.Columns {
		_, ignored := schema.Match(name, e.Ignore)
		known := slices.Contains([]int{reader.trial, reader.time, reader.channel, reader.label}, column)
		if !ignored && !known && !r.IsIndex(column) {
			reader.others = append(reader.others, column)
		}
	}
	for r.Next() {
		trial := reader.readTrial()
		reader.checkOthers(trial)
		if labels != nil {
			reader.readLabel(trial, labels)
		}
		reader.readSpike(trial)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return reader.table(path, labels != nil)
}

// timeColumns are the names that the column with the times can have.
var timeColumns = []string{"time", "time_s", "time_ms", "time_us"}

// checkNoEvents returns an error for the features of a table that seems to list spikes.
func checkNoEvents(columns []string) error {
	has := func(name string) bool {
		_, found := schema.Match(name, columns)
		return found
	}
	if !has("trial") || !has("channel") || !slices.ContainsFunc(timeColumns, has) {
		return nil
	}
	return errors.New(`the table has the columns trial, time and channel, so its rows seem to be spikes, not stimuli; ` +
		`set data.kind = "spikes", or leave trial out with data.ignore`)
}

// millisecondsIn has the length of each unit of time.
var millisecondsIn = map[string]float64{"s": 1000, "ms": 1, "us": 0.001}

// timeColumn returns the column with the times, and the length of its unit.
func (e *Events) timeColumn(r *table.Reader) (column int, milliseconds float64, err error) {
	var found []string
	for _, name := range timeColumns {
		if r.Column(name) >= 0 {
			found = append(found, name)
		}
	}
	if len(found) != 1 {
		return 0, 0, fmt.Errorf("want one column time, time_s, time_ms or time_us (have: %s)", strings.Join(r.Columns, ", "))
	}
	_, unit, named := strings.Cut(found[0], "_")
	switch {
	case !named && e.TimeUnit == "":
		return 0, 0, errors.New(`the column time has no unit; set data.time_unit to "s", "ms" or "us", or call it time_ms`)
	case named && e.TimeUnit != "" && e.TimeUnit != unit:
		return 0, 0, fmt.Errorf("has the column %s, but data.time_unit is %q", found[0], e.TimeUnit)
	}
	return r.Column(found[0]), millisecondsIn[cmp.Or(unit, e.TimeUnit)], nil
}

// appendSpikes appends a trial's events as they are hashed.
func appendSpikes(bytes []byte, spikes []Spike) []byte {
	for _, spike := range spikes {
		bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(spike.Time))
		bytes = binary.LittleEndian.AppendUint32(bytes, uint32(spike.Channel))
	}
	return bytes
}

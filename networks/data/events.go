package data

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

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
	for r.Next() {
		trial := reader.readTrial()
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

// millisecondsIn has the length of each unit of time.
var millisecondsIn = map[string]float64{"s": 1000, "ms": 1, "us": 0.001}

// timeColumn returns the column with the times, and the length of its unit.
func (e *Events) timeColumn(r *table.Reader) (column int, milliseconds float64, err error) {
	var found []string
	for _, name := range []string{"time", "time_s", "time_ms", "time_us"} {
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

// eventReader gathers a table's rows by trial, in the order in which trials first appear.
type eventReader struct {
	*table.Reader
	trial, time, channel, label int // the columns
	milliseconds                float64
	window                      *[2]units.Time
	limit                       int // of the channels

	trials   spellings
	spikes   [][]Spike
	labels   []int
	channels int
}

func (r *eventReader) readTrial() int {
	name := r.Text(r.trial)
	if slices.Contains(missingLabels, name) {
		r.Refuse(r.trial, "the trial is missing")
	}
	trial := r.trials.number(name)
	if trial == len(r.spikes) {
		r.spikes = append(r.spikes, nil)
		r.labels = append(r.labels, noLabel)
	}
	return trial
}

// readLabel lets any of a trial's rows give its label.
func (r *eventReader) readLabel(trial int, labels *spellings) {
	text := r.Text(r.label)
	earlier := r.labels[trial]
	switch {
	case earlier != noLabel && labels.texts[earlier] == text:
	case slices.Contains(missingLabels, text):
	case earlier == noLabel:
		r.labels[trial] = labels.number(text)
	default:
		r.Refuse(r.label, fmt.Sprintf("an earlier row of trial %s has the label %q", r.trials.texts[trial], labels.texts[earlier]))
	}
}

// readSpike passes over a row without time and channel, which only lists its trial.
func (r *eventReader) readSpike(trial int) {
	if slices.Contains(missingLabels, r.Text(r.channel)) && slices.Contains(missingLabels, r.Text(r.time)) {
		return
	}
	channel := r.Number(r.channel)
	time := r.Number(r.time) * r.milliseconds
	if channel < 0 || channel >= float64(r.limit) || channel != math.Trunc(channel) {
		r.Refuse(r.channel, fmt.Sprintf("want a whole number from 0 to %d", r.limit-1))
		return
	}
	r.channels = max(r.channels, int(channel)+1)
	if r.window != nil {
		// Rounding to float32 puts 0.007 s on the same side of "7ms" as 7 ms.
		if float32(time) < float32(r.window[0]) || float32(time) > float32(r.window[1]) {
			return
		}
		time = max(0, time-float64(r.window[0]))
	}
	if time < 0 {
		r.Refuse(r.time, "the time is before the trial's start; data.window can begin it earlier, or leave the spike out")
	}
	r.spikes[trial] = append(r.spikes[trial], Spike{float32(time), int32(channel)})
}

// table sorts the trials by name and their spikes by time, so that the order of the rows does not matter.
func (r *eventReader) table(path string, labelled bool) (*eventTable, error) {
	names, places := r.trials.classify(true)
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no rows under its header", path)
	}
	t := &eventTable{path: path, names: names, channels: r.channels}
	t.spikes = make([][]Spike, len(names))
	t.labels = slices.Repeat([]int{noLabel}, len(names))
	taken := make([]bool, len(names))
	for trial, place := range places {
		name := r.trials.texts[trial]
		if taken[place] {
			return nil, fmt.Errorf("%s: a trial is spelled both %q and %q", path, names[place], name)
		}
		if labelled && r.labels[trial] == noLabel {
			return nil, fmt.Errorf("%s: no row of trial %s has a label", path, name)
		}
		slices.SortFunc(r.spikes[trial], func(a, b Spike) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Channel, b.Channel))
		})
		taken[place] = true
		t.spikes[place] = r.spikes[trial]
		t.labels[place] = r.labels[trial]
	}
	return t, nil
}

// appendSpikes appends a trial's events as they are hashed.
func appendSpikes(bytes []byte, spikes []Spike) []byte {
	for _, spike := range spikes {
		bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(spike.Time))
		bytes = binary.LittleEndian.AppendUint32(bytes, uint32(spike.Channel))
	}
	return bytes
}

package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/sim/units"
)

// eventReader gathers a table's rows by trial, in the order in which trials first appear.
type eventReader struct {
	*table.Reader
	trial, time, channel, label int // the columns
	milliseconds                float64
	window                      *[2]units.Time
	limit                       int // of the channels

	// others are the columns that must not vary within a trial, and firstCells has their text for each trial.
	others     []int
	firstCells []string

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
		r.firstCells = append(r.firstCells, make([]string, len(r.others))...)
	}
	return trial
}

// checkOthers refuses a row that may belong to another trial of the same name.
func (r *eventReader) checkOthers(trial int) {
	cells := r.firstCells[trial*len(r.others):]
	for i, column := range r.others {
		switch text := r.Text(column); {
		case cells[i] == "":
			cells[i] = strings.Clone(text)
		case text != cells[i] && text != "":
			r.Refuse(column, fmt.Sprintf("an earlier row of trial %s has %q; give each trial a name of its own, "+
				"or list a column that describes single spikes in data.ignore", r.trials.texts[trial], cells[i]))
		}
	}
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
	for trial, name := range r.trials.texts {
		if first := names[places[trial]]; first != name {
			return nil, fmt.Errorf("%s: a trial is spelled both %q and %q", path, first, name)
		}
	}
	if !allNumbers(names) {
		inNaturalOrder(names)
	}
	t := &eventTable{path: path, names: names, channels: r.channels}
	for _, name := range names {
		trial := r.trials.numbers[name]
		if labelled && r.labels[trial] == noLabel {
			return nil, fmt.Errorf("%s: no row of trial %s has a label", path, name)
		}
		slices.SortFunc(r.spikes[trial], func(a, b Spike) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Channel, b.Channel))
		})
		t.spikes = append(t.spikes, r.spikes[trial])
		t.labels = append(t.labels, r.labels[trial])
	}
	return t, nil
}

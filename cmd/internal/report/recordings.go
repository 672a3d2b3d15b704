package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
)

// recordedRows is how much of a recording its figure shows.
const recordedRows = 20_000

// placeColumns say where and when a recorded value is from.
var placeColumns = []string{
	"stage", "probe", "trial", "stimulus", "true_label", "negative", "label", "time_ms",
	"population", "neuron", "projection", "pre", "post", "strength",
}

func (r *run) recordings() Section {
	s := Section{Title: "Recordings"}
	for _, name := range networks.Names(r.description.Record) {
		s.Figures = append(s.Figures, r.recording(name))
	}
	if r.Timed != nil {
		s.Figures = append(s.Figures, r.rates())
	}
	return s
}

// recording chooses a figure by the columns, so that a plugin's recorder gets one too.
func (r *run) recording(name string) figure.Figure {
	f := figure.Figure{Name: "record-" + name, Title: "Recording " + name, Wide: true}
	file := name + ".parquet"
	recorded := r.read(file, recordedRows)
	if len(recorded) == 0 {
		return f
	}
	values := slices.DeleteFunc(slices.Clone(recorded[0].Columns), func(column string) bool { return slices.Contains(placeColumns, column) })
	ofSynapses := recorded[0].Has("pre")
	if ofSynapses && len(recorded.by("projection", "pre", "post")) > figure.MaxSeries {
		r.histograms(&f, file, values[0])
		return f
	}
	if len(recorded) == recordedRows {
		f.Caption = fmt.Sprintf("From its first %d rows. ", recordedRows)
	}
	if r.Training != nil && (!ofSynapses || recorded[0].Has("stimulus")) {
		recorded = recorded.by("trial", "stimulus", "negative", "label")[0].rows
		f.Caption += "The first trial. "
	}
	if len(values) == 0 {
		raster(&f, recorded)
	} else {
		traces(&f, recorded, values[0])
	}
	return f
}

func (r *run) rates() figure.Figure {
	f := figure.Figure{Name: "rates", Title: "Firing rates", Caption: "The mean rate of each spiking population, since the point before."}
	progress := r.read(rundir.ProgressFile, maxRows)
	if len(progress) < 2 {
		return f
	}
	for _, name := range networks.Names(r.Populations) {
		rate := progress.series("", "time_ms", "rate_hz."+name)
		f.Panels = append(f.Panels, figure.Panel{Title: name, X: "time (ms)", Y: "rate (Hz)", Floor: true, Series: []figure.Series{rate}})
	}
	return f
}

// axisOf turns a column such as "weight_mV" into "weight (mV)".
func axisOf(column string) string {
	cut := strings.LastIndex(column, "_")
	if cut <= 0 {
		return column
	}
	return column[:cut] + " (" + column[cut+1:] + ")"
}

// traces draws a line for each neuron or synapse. Of many it draws the range instead.
func traces(f *figure.Figure, recorded rows, value string) {
	x := "time_ms"
	panel := figure.Panel{X: "time (ms)", Y: axisOf(value)}
	if len(recorded.by("trial")) > 1 {
		x = "trial"
		panel.X = "trial"
	}
	// Name the lines by just the columns that tell them apart.
	names := slices.DeleteFunc(columns("population", "projection", "neuron", "pre", "post"), func(column string) bool {
		return len(recorded.by(column)) == 1
	})
	lines := recorded.by(names...)
	samples := recorded.by(x)
	switch {
	case len(lines) <= figure.MaxSeries:
		for _, line := range lines {
			s := figure.Series{Name: line.name, X: line.numbers(x), Y: line.numbers(value)}
			if len(names) > 0 && names[0] == "neuron" {
				s.Name = "neuron " + s.Name
			}
			if line.rows[0].Has("strength") {
				s.Style = figure.Raster
			}
			panel.Series = append(panel.Series, s)
		}
		f.Caption += "Each recorded value over time."
	case len(samples) == 1:
		panel = figure.Panel{X: axisOf(value), Y: "neurons", Floor: true, Series: histograms(sample{values: recorded.numbers(value)})}
		f.Caption += "The distribution of the recorded values."
	default:
		panel.Series = []figure.Series{medianAndRange(samples, x, value)}
		f.Caption += "The median of the values, and their range."
	}
	f.Panels = []figure.Panel{panel}
}

func medianAndRange(samples []group, x, value string) (s figure.Series) {
	for _, sample := range samples {
		values := slices.Sorted(slices.Values(sample.numbers(value)))
		s.X = append(s.X, sample.rows[0].Number(x))
		s.Y = append(s.Y, values[len(values)/2])
		s.Low = append(s.Low, values[0])
		s.High = append(s.High, values[len(values)-1])
	}
	return s
}

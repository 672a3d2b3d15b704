package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
)

// recordedRows is how much of a recording its figure shows.
const recordedRows = 20_000

// placeColumns say where and when a recorded value is from.
var placeColumns = []string{"trial", "stimulus", "true_label", "negative", "label", "time_ms", "population", "neuron", "projection", "pre", "post", "strength"}

func (r *run) recordings() Section {
	s := Section{Title: "Recordings"}
	if r.Timed != nil {
		s.Figures = append(s.Figures, r.rates())
	}
	for _, name := range networks.Names(r.description.Record) {
		recorded := r.read(name+".parquet", recordedRows)
		if len(recorded) == 0 {
			continue
		}
		f := figure.Figure{Name: "record-" + name, Title: "Recording " + name, Wide: true}
		if len(recorded) == recordedRows {
			f.Caption = fmt.Sprintf("From its first %d rows. ", recordedRows)
		}
		if r.Training != nil && !recorded[0].Has("pre") {
			recorded = recorded.by("trial", "stimulus", "negative", "label")[0].rows
			f.Caption += "The first trial. "
		}
		value := slices.DeleteFunc(slices.Clone(recorded[0].Columns), func(column string) bool { return slices.Contains(placeColumns, column) })
		if len(value) == 0 {
			raster(&f, recorded)
		} else {
			traces(&f, recorded, value[0])
		}
		s.Figures = append(s.Figures, f)
	}
	return s
}

func (r *run) rates() figure.Figure {
	f := figure.Figure{Name: "rates", Title: "Firing rates", Caption: "The mean rate of each spiking population, since the point before."}
	progress := r.read(rundir.ProgressFile, maxRows)
	for _, name := range networks.Names(r.Populations) {
		if len(progress) > 1 {
			f.Panels = append(f.Panels, figure.Panel{Title: name, X: "time (ms)", Y: "rate (Hz)", Floor: true, Series: []figure.Series{progress.series("", "time_ms", "rate_hz."+name)}})
		}
	}
	return f
}

func raster(f *figure.Figure, spikes rows) {
	const bins = 200
	times := spikes.numbers("time_ms")
	first, width := slices.Min(times)-1e-9, max(math.Ceil((slices.Max(times)-slices.Min(times))/bins), 1)
	dots, rates, offset := figure.Panel{X: "time (ms)", Y: "recorded neuron"}, figure.Panel{X: "time (ms)", Y: "rate (Hz)", Floor: true}, 0.0
	for _, p := range spikes.by("population") {
		s, rate := figure.Series{Name: p.name, Style: figure.Raster, X: p.numbers("time_ms"), Y: p.numbers("neuron")}, figure.Series{Name: p.name}
		neurons := slices.Compact(slices.Sorted(slices.Values(s.Y)))
		for bin := 0.0; bin < math.Floor((slices.Max(times)-first)/width); bin++ {
			rate.X, rate.Y = append(rate.X, first+(bin+0.5)*width), append(rate.Y, 0)
		}
		for i, time := range s.X {
			rank, _ := slices.BinarySearch(neurons, s.Y[i])
			if s.Y[i] = offset + float64(rank); int((time-first)/width) < len(rate.Y) {
				rate.Y[int((time-first)/width)] += 1000 / width / float64(len(neurons))
			}
		}
		dots.Series, rates.Series, offset = append(dots.Series, s), append(rates.Series, rate), offset+float64(len(neurons))
	}
	f.Panels = []figure.Panel{dots, rates}
	f.Caption += fmt.Sprintf("Each spike, and the mean rate in bins of %.3g ms, of the recorded neurons that fired.", width)
}

// traces draws a line for each neuron or synapse. Of many it draws the range instead.
func traces(f *figure.Figure, recorded rows, value string) {
	axis, x := value, "time_ms"
	if cut := strings.LastIndex(value, "_"); cut > 0 {
		axis = value[:cut] + " (" + value[cut+1:] + ")"
	}
	panel := figure.Panel{X: "time (ms)", Y: axis}
	if len(recorded.by("trial")) > 1 {
		x, panel.X = "trial", "trial"
	}
	// Name the lines by just the columns that tell them apart.
	names := slices.DeleteFunc(columns("population", "projection", "neuron", "pre", "post"), func(column string) bool { return len(recorded.by(column)) == 1 })
	lines, samples := recorded.by(names...), recorded.by(x)
	switch {
	case len(samples) == 1 && len(recorded) > figure.MaxSeries:
		values := slices.Sorted(slices.Values(recorded.numbers(value)))
		s := figure.Series{}
		for i := range 201 {
			s.X, s.Y = append(s.X, float64(i)/2), append(s.Y, values[i*(len(values)-1)/200])
		}
		panel.X, panel.Series, f.Caption = "percentile", []figure.Series{s}, f.Caption+"The distribution of the values at the first sample."
	case len(lines) > figure.MaxSeries:
		s := figure.Series{}
		for _, sample := range samples {
			values := slices.Sorted(slices.Values(sample.numbers(value)))
			s.X, s.Y = append(s.X, sample.rows[0].Number(x)), append(s.Y, values[len(values)/2])
			s.Low, s.High = append(s.Low, values[0]), append(s.High, values[len(values)-1])
		}
		panel.Series, f.Caption = []figure.Series{s}, f.Caption+"The median of the values, and their range."
	default:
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
	}
	f.Panels = []figure.Panel{panel}
}

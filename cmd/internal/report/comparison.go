package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/cortex"
	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

// Comparison sets the order of brain areas beside that of a run's layers. The run may be nil.
func Comparison(found *cortex.Results, model *rundir.Folder) (*Page, error) {
	areas := Table{Header: []string{"area", "hierarchy", "units"}}
	orders := Table{Header: []string{"response", "earliest to latest", "Kendall's τ", "order", "r with hierarchy"}}
	for i, area := range found.Timings[0].Areas {
		areas.Add(area.Name, fmt.Sprint(area.Score), fmt.Sprint(found.Timings[0].Units[i]))
	}
	for _, t := range found.Timings {
		areas.Header = append(areas.Header, t.Name+" (ms)")
		var names []string
		var times []float64
		for i, time := range t.Times {
			areas.Rows[i], names, times = append(areas.Rows[i], known("%.1f", time)), append(names, t.Areas[i].Name), append(times, time.Mean)
		}
		tau := verdict.Interval{Mean: t.Order.Tau, Low: t.Order.Low, High: t.Order.High, Confidence: 1 - verdict.Alpha}
		orders.Add("areas, "+t.Name, earliestFirst(names, times), known("%.2f", tau), t.Order.Order, known("%.3f", verdict.Mean([]float64{t.Correlation()})))
	}
	if model != nil {
		if err := addLayers(&orders, &run{folder: model}); err != nil {
			return nil, err
		}
	}
	notes := append(slices.Clone(found.Notes), "Intervals are 95%, over units for areas and over stimuli for layers. Onset, offset and layers are timed at half of their change.")
	return &Page{Title: "Cortex and model", Sections: []Section{{Text: notes, Tables: []Table{areas, orders}, Figures: []figure.Figure{areaResponses(found)}}}}, nil
}

func earliestFirst(names []string, times []float64) string {
	timed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return math.IsNaN(times[slices.Index(names, name)]) })
	slices.SortStableFunc(timed, func(a, b string) int {
		return cmp.Compare(times[slices.Index(names, a)], times[slices.Index(names, b)])
	})
	return strings.Join(timed, " ")
}

func addLayers(orders *Table, r *run) error {
	timings, found := r.analysis("cascades"), r.analysis("orders")
	if len(timings) == 0 || len(found) == 0 {
		return cmp.Or(r.failure, fmt.Errorf("%s has no analysis of cascades; it takes a finished run with labelled trials and no arms", r.folder.Path))
	}
	for _, cascade := range []string{analysis.Surprise, analysis.Suppression} {
		layers, order := timings.where("cascade", cascade, "measure", analysis.HalfRise), found.where("cascade", cascade, "measure", analysis.HalfRise)[0]
		var names []string
		for _, row := range layers {
			names = append(names, row.Text("layer"))
		}
		orders.Add("layers, "+cascade, earliestFirst(names, layers.numbers("mean")), known("%.2f", interval(order, "tau")), order.Text("order"), "")
	}
	return nil
}

func areaResponses(found *cortex.Results) figure.Figure {
	f := figure.Figure{Name: "responses", Title: "The mean response of each area", Graded: true, Wide: true, Caption: "Spikes per unit, in bins of 5 ms. " +
		"Below, each area is given the mean baseline and the mean peak of all (appendix E.2)."}
	if len(found.Responses) == 0 {
		return f
	}
	f.Panels = []figure.Panel{{X: "time from onset (ms)", Y: "rate (Hz)", Rules: []float64{0}}, {X: "time from onset (ms)", Y: "normalised rate (Hz)", Rules: []float64{0}}}
	for _, area := range found.Timings[0].Areas {
		raw, normalised := figure.Series{Name: area.Name}, figure.Series{Name: area.Name}
		for _, r := range found.Responses {
			if r.Area == area.Name {
				raw.X, raw.Y, normalised.Y = append(raw.X, r.Time), append(raw.Y, r.Rate), append(normalised.Y, r.Normalised)
			}
		}
		normalised.X = raw.X
		f.Panels[0].Series, f.Panels[1].Series = append(f.Panels[0].Series, raw), append(f.Panels[1].Series, normalised)
	}
	return f
}

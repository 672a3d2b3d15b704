package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/table"
)

// maxNamed is the most values of a key that an axis names one by one.
const maxNamed = 8

// Sweep reports a sweep's table, given its varied keys and its measures.
func Sweep(name, path string, keys, measures []string) (*Page, error) {
	content, err := table.Rows(path, maxRows)
	points := rows(content)
	means := Table{Header: slices.Concat(keys, []string{"seeds done"}, measures)}
	for _, setting := range points.by(keys...) {
		var cells []string
		for _, key := range keys {
			cells = append(cells, setting.rows[0].Text(key))
		}
		done := setting.where("status", rundir.Done)
		cells = append(cells, strconv.Itoa(len(done)))
		for _, measure := range measures {
			cells = append(cells, known("%.4g", verdict.Mean(done.numbers(measure))))
		}
		means.Add(cells...)
	}
	others := Table{Header: []string{"point", "status", "error"}}
	for _, point := range points.without("status", rundir.Done) {
		others.Add(point.Text("point"), point.Text("status"), point.Text("error"))
	}
	warnings := Table{Header: []string{"point", "warnings"}}
	for _, point := range points.without("warnings", "") {
		warnings.Add(point.Text("point"), point.Text("warnings"))
	}
	results := Section{Title: "Results", Tables: []Table{means}, Text: []string{
		"Means over seeds, with 95% intervals. Choose among settings by validation accuracy, or the test accuracy of the best will flatter it.",
	}}
	for i, measure := range measures[:min(len(measures), figure.MaxPanels)] {
		f := figure.Figure{Name: fmt.Sprint("sweep-", i+1), Title: measure, Caption: "Each finished point, against each key that varies."}
		for _, key := range keys {
			f.Panels = append(f.Panels, scatter(points.where("status", rundir.Done), key, measure))
		}
		results.Figures = append(results.Figures, f)
	}
	return &Page{Title: name, Sections: []Section{results, {Title: "Points that are not done", Tables: []Table{others}}, {Title: "Warnings", Tables: []Table{warnings}}}}, err
}

func scatter(points rows, key, measure string) figure.Panel {
	panel, values := figure.Panel{X: key, Y: measure}, points.by(key)
	s, named := figure.Series{Style: figure.Whiskers}, len(values) <= maxNamed || slices.ContainsFunc(points.numbers(key), math.IsNaN)
	for place, value := range values {
		x := value.rows[0].Number(key)
		if named {
			x, panel.XNames = float64(place), append(panel.XNames, value.name)
		}
		s.X, s.Y = append(s.X, slices.Repeat([]float64{x}, len(value.rows))...), append(s.Y, value.numbers(measure)...)
	}
	panel.Series = []figure.Series{s}
	return panel
}

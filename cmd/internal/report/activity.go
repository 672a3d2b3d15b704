package report

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/analysis/authors"
	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/networks"
)

// activity is the main figure of a run with labelled trials.
func (r *run) activity() Section {
	activity := r.analysis("dynamics").where("measure", analysis.Activity)
	selection := "Each selected test stimulus is shown twice: with its true label (positive), and with a uniformly drawn wrong one (negative)."
	if r.description.Analysis.Selection == "authors" {
		selection = "As in the paper's figures, only correctly classified test stimuli are shown: with their true label (positive), and with their most surprising one (negative)."
	}
	own := activityFigure(activity)
	own.Caption += " " + selection
	s := Section{Figures: []figure.Figure{own}}
	iff, isIFF := r.description.Network.Shorthand.(*networks.IFF)
	if isIFF && len(iff.Layers) == authors.Layers && len(activity) > 0 {
		s.Figures = append(s.Figures, authorsFigure())
	}
	return s
}

// activityFigure has a row of panels for each family of layers, such as error, value and total.
func activityFigure(activity rows) figure.Figure {
	f := figure.Figure{Name: "activity", Title: "Activity", Graded: true, Caption: "The root mean square of each layer's activity in positive " +
		"and in negative trials, and negative less positive (sections 2.3 and 2.4)." + bands}
	families := map[string]bool{}
	for i, row := range activity {
		family := strings.TrimRight(row.Text("layer"), "0123456789")
		number := strings.TrimPrefix(row.Text("layer"), family)
		activity[i] = row.With("family", family).With("number", "layer "+number)
		families[family] = true
	}
	panels, lines := columns("polarity"), columns("layer")
	if len(families) > 1 && len(activity.where("number", "layer ")) == 0 {
		panels, lines = columns("family", "polarity"), columns("number")
	}
	f.Panels = activity.lines(overTime("activity (RMS)", 0), timeColumn, "mean", panels, lines)
	return f
}

// authorsFigure draws the paper's curves as activityFigure draws a run's.
func authorsFigure() figure.Figure {
	f := figure.Figure{Name: "activity-of-the-paper", Title: "The same in the authors' network", Graded: true,
		Caption: "Digitised from the figures of Smith, Jiang, Eshraghian, Bull and Recanatesi (2025), for five layers of 700. " +
			"They keep the images that were classified correctly, each with its most surprising wrong label."}
	steps := floats.Span(make([]float64, authors.Steps), 1-authors.Onset, authors.Steps-authors.Onset)
	for _, polarity := range []string{analysis.Positive, analysis.Negative, analysis.Difference} {
		panel := overTime("activity (RMS)", 0)
		panel.Title = polarity
		panel.X = "steps from the label's onset"
		for layer := 1; layer <= authors.Layers; layer++ {
			values := authors.Curve(analysis.Activity, polarity, layer)
			if polarity == analysis.Difference {
				values = authors.Curve(analysis.Activity, analysis.Negative, layer)
				floats.Sub(values, authors.Curve(analysis.Activity, analysis.Positive, layer))
			}
			panel.Series = append(panel.Series, figure.Series{Name: fmt.Sprint("layer", layer), X: steps, Y: values})
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

// shortName returns "2" for "layer2", to fit under a small panel.
func shortName(layer string) string { return strings.TrimPrefix(layer, "layer") }

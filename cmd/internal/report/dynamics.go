package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
)

const (
	timeColumn = "time_from_label_ms"
	timeAxis   = "time from the label's onset (ms)"
	bands      = " Bands are 95% intervals over stimuli, and often thinner than the line."
)

func overTime(y string, levels ...float64) figure.Panel {
	return figure.Panel{X: timeAxis, Y: y, Rules: []float64{0}, Levels: levels}
}

func (r *run) dynamics() Section {
	all := r.analysis("dynamics")
	both := all.without("polarity", analysis.Difference)
	selection := "All selected test stimuli are shown twice: with their true label (positive), and with a uniformly drawn wrong one (negative)."
	if r.description.Analysis.Selection == "authors" {
		selection = "As in the paper's figures, only correctly classified test stimuli are shown: with their true label (positive), and with their most surprising one (negative)."
	}
	return Section{Title: "Dynamics", Text: []string{selection}, Figures: []figure.Figure{
		activityFigure(all.where("measure", analysis.Activity)),
		{
			Name: "drives", Title: "Drives", Paired: true, Caption: "The root mean square of what each projection gives a layer (section 2.3)." + bands,
			Panels: both.where("measure", analysis.Drive).lines(overTime("drive (RMS)"), timeColumn, "mean", columns("layer"), columns("part", "polarity")),
		},
		{
			Name: "alignment", Title: "Alignment of the drives", Paired: true, Caption: "The cosine between each two drives of a layer. Below zero they cancel (section 2.3)." + bands,
			Panels: both.where("measure", analysis.Alignment).lines(overTime("cosine", 0), timeColumn, "mean", columns("layer"), columns("part", "polarity")),
		},
		r.similarity("similarity", "cosine", "Similarity of neighbouring layers", "The mean cosine between a layer's activity at one time and that of the layer above at another (appendix B)."),
		r.similarity("similarity-difference", "difference", "Similarity difference",
			"That cosine less the one with the two times swapped. Red above the diagonal means that the lower layer leads."),
	}}
}

// activityFigure has a row of panels for each family of layers, such as error, value and total.
func activityFigure(activity rows) figure.Figure {
	f := figure.Figure{Name: "activity", Title: "Activity", Graded: true, Caption: "The root mean square of each layer's activity in positive " +
		"and in negative trials, and negative less positive (sections 2.3 and 2.4)." + bands}
	families := map[string]bool{}
	for i, row := range activity {
		family := strings.TrimRight(row.Text("layer"), "0123456789")
		activity[i], families[family] = row.With("family", family).With("number", "layer "+row.Text("layer")[len(family):]), true
	}
	panels, lines := columns("polarity"), columns("layer")
	if len(families) > 1 && len(activity.where("number", "layer ")) == 0 {
		panels, lines = columns("family", "polarity"), columns("number")
	}
	f.Panels = activity.without("polarity", analysis.Neutral).lines(overTime("activity (RMS)", 0), timeColumn, "mean", panels, lines)
	return f
}

func (r *run) similarity(name, column, title, caption string) figure.Figure {
	f, all := figure.Figure{Name: name, Title: title, Caption: caption, Columns: 2}, r.analysis("similarity")
	if len(all.by("layers")) > 1 {
		f.Columns = 4
	}
	limit := 0.0
	for _, value := range all.numbers(column) {
		limit = max(limit, math.Abs(value))
	}
	for _, g := range all.by("layers", "polarity") {
		heat := &figure.Heat{Label: column, Limit: limit, Signed: true}
		for _, upper := range g.by("upper_time_ms") {
			heat.X, heat.Values = upper.numbers("lower_time_ms"), append(heat.Values, upper.numbers(column))
		}
		heat.Y = heat.X
		f.Panels = append(f.Panels, figure.Panel{Title: g.name, X: "time in the lower layer (ms)", Y: "time in the upper layer (ms)", Heat: heat})
	}
	return f
}

var measureAxes = map[string]string{
	analysis.Onset: "onset (ms)", analysis.HalfRise: "half-rise (ms)", analysis.PeakSlope: "peak slope (RMS per ms)", analysis.Amplitude: "amplitude (RMS)",
}

func (r *run) cascades() Section {
	f := figure.Figure{Name: "cascades", Title: "Cascades", Caption: "Four measures of each layer's response to the label, with 95% bootstrap " +
		"intervals over stimuli. Onset and half-rise are the times to 5% and 50% of the amplitude. A layer without a clear response has no point."}
	for _, measure := range r.analysis("cascades").by("measure") {
		panel := figure.Panel{Y: measureAxes[measure.name], X: "layer"}
		for i, cascade := range []string{analysis.Divergence, analysis.Surprise, analysis.Suppression} {
			s := figure.Series{Name: cascade, Style: figure.Whiskers}
			panel.XNames = nil
			for place, row := range measure.where("cascade", cascade) {
				add(&s, float64(place)+0.12*float64(i-1), interval(row, "mean"))
				panel.XNames = append(panel.XNames, row.Text("layer"))
			}
			panel.Series = append(panel.Series, s)
		}
		f.Panels = append(f.Panels, panel)
	}
	return Section{Title: "The order of the cascades", Figures: []figure.Figure{f}, Tables: []Table{orderTable(r.analysis("orders"))}, Text: []string{
		"Divergence is the rise of negative less positive activity, surprise the rise of activity in negative trials, and suppression the fall " +
			"from its peak in positive ones. Those two count from neutral trials, in which no label comes. The number is Kendall's τ with depth: 1 if lower layers are always earlier, steeper or larger. " +
			"It takes the layers with a clear response, whose number follows. An order needs the whole interval beyond ±0.5. The label enters at the top, so the very first difference always runs top-down.",
	}}
}

func orderTable(orders rows) Table {
	t := Table{Header: []string{"Cascade"}}
	for _, measure := range analysis.Measures {
		t.Header = append(t.Header, "By "+analysis.Words(measure))
	}
	for _, cascade := range orders.by("cascade") {
		cells := []string{cascade.name}
		for _, row := range cascade.rows {
			cell := row.Text("order")
			if !math.IsNaN(row.Number("tau")) {
				cell += fmt.Sprintf(" %.1f, in %s", interval(row, "tau"), row.Text("layers"))
			}
			cells = append(cells, cell)
		}
		t.Add(cells...)
	}
	return t
}

func (r *run) latents() Section {
	paths := figure.Figure{Name: "trajectories", Title: "Trajectories", Columns: 4, Caption: "Each class' mean activity through a positive trial, on the layer's " +
		"principal components 1 and 2, and on 4 and 5. A dot marks the trial's end (section 2.5 and appendix B.1)."}
	for _, layer := range r.analysis("trajectories").by("layer") {
		for _, axes := range [][2]string{{"1", "2"}, {"4", "5"}} {
			panel := figure.Panel{Title: layer.name, X: "component " + axes[0], Y: "component " + axes[1]}
			for _, class := range layer.by("class") {
				panel.Series = append(panel.Series, figure.Series{Name: "class " + class.name, X: class.numbers("pc" + axes[0]), Y: class.numbers("pc" + axes[1]), Style: figure.Path})
			}
			paths.Panels = append(paths.Panels, panel)
		}
	}
	decoding := figure.Figure{Name: "decoding", Title: "Decoding the class", Graded: true, Caption: "The accuracy on held-out positive trials of small " +
		"perceptrons that were taught on training stimuli: one for each layer and time, and one for each three successive components " +
		"at a random time (section 2.5 and appendix B.2). After its onset the label itself is there to be read." + bands}
	decoding.Panels = slices.Concat(
		r.analysis("dynamics").where("measure", analysis.Decoding).lines(overTime("accuracy"), timeColumn, "mean", nil, columns("layer")),
		r.analysis("windows").lines(figure.Panel{X: "first of three components", Y: "accuracy"}, "first_component", "mean", nil, columns("layer")))
	probe := Table{Header: []string{"Layer", "Network", "Linear probe before the label, % correct", "Dimensions (participation ratio)"}}
	for _, layer := range r.analysis("linear_probe").by("layer") {
		for _, row := range layer.rows {
			probe.Add(layer.name, row.Text("network"), fmt.Sprintf("%.1f", percent(interval(row, "mean"))), fmt.Sprintf("%.1f", row.Number("dimensions")))
		}
	}
	return Section{Title: "Representations", Tables: []Table{probe}, Figures: []figure.Figure{paths, decoding}}
}

package report

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
)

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
		"perceptrons that were taught on training stimuli: one for each layer, which serves every time, and one for each three successive components " +
		"at a random time (section 2.5 and appendix B.2). After its onset the label itself is there to be read." + bands}
	decoding.Panels = slices.Concat(
		r.analysis("dynamics").where("measure", analysis.Decoding).lines(overTime("accuracy"), timeColumn, "mean", nil, columns("layer")),
		r.analysis("windows").lines(figure.Panel{X: "first of three components", Y: "accuracy"}, "first_component", "mean", nil, columns("layer")))
	probe := Table{Header: []string{"Layer", "Network", "Linear probe before the label, % correct", "Dimensions (participation ratio)"}}
	for _, layer := range r.analysis("linear_probe").by("layer") {
		for _, row := range layer.rows {
			probe.Add(layer.name, row.Text("network"), known("%.1f", percent(interval(row, "mean"))), fmt.Sprintf("%.1f", row.Number("dimensions")))
		}
	}
	return Section{Title: "Representations", Tables: []Table{probe}, Figures: []figure.Figure{paths, decoding}}
}

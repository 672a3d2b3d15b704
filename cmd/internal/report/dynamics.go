package report

import (
	"math"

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
	both := r.analysis("dynamics").without("polarity", analysis.Difference)
	byLayer := func(measure string, like figure.Panel) []figure.Panel {
		return both.where("measure", measure).lines(like, timeColumn, "mean", columns("layer"), columns("part", "polarity"))
	}
	return Section{Title: "Drives and similarity", Figures: []figure.Figure{
		{
			Name: "drives", Title: "Drives", Paired: true, Panels: byLayer(analysis.Drive, overTime("drive (RMS)")),
			Caption: "The root mean square of what each projection gives a layer." + bands,
		},
		{
			Name: "mean-drives", Title: "Mean drives", Paired: true, Panels: byLayer(analysis.MeanDrive, overTime("drive (mean)", 0)),
			Caption: "The mean of the same over neurons. Below zero a projection inhibits (section 2.3).",
		},
		{
			Name: "alignment", Title: "Alignment of the drives", Paired: true, Panels: byLayer(analysis.Alignment, overTime("cosine", 0)),
			Caption: "The cosine between each two drives of a layer. Below zero they cancel (section 2.3).",
		},
		centredAlignment(both),
		r.similarity("similarity", "cosine", "Similarity of neighbouring layers",
			"The mean cosine between a layer's activity at one time and that of the layer above at another (appendix B)."),
		r.similarity("similarity-difference", "difference", "Similarity difference",
			"That cosine less the one with the two times swapped. Red above the diagonal means that the lower layer leads."),
	}}
}

func centredAlignment(dynamics rows) figure.Figure {
	var cosines rows
	for _, pair := range dynamics.by("layer", "part") {
		for _, row := range pair.where("measure", analysis.CentredAlignment) {
			cosines = append(cosines, row.With("network", "trained"))
		}
		for _, row := range pair.where("measure", analysis.UntrainedAlignment) {
			cosines = append(cosines, row.With("network", "untrained"))
		}
	}
	return figure.Figure{
		Name: "centred-alignment", Title: "Alignment as the authors measure it", Paired: true,
		Panels: cosines.lines(overTime("cosine", 0), timeColumn, "mean", columns("layer"), columns("part", "network")),
		Caption: "With the true label. The mean drives are centred on the mean of them all, and projected on five principal components. " +
			"Centred vectors must point apart, so the untrained network is anti-aligned too, and no verdict rests on this.",
	}
}

func (r *run) similarity(name, column, title, caption string) figure.Figure {
	f := figure.Figure{Name: name, Title: title, Caption: caption, Columns: 2}
	all := r.analysis("similarity")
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
			heat.X = upper.numbers("lower_time_ms")
			heat.Values = append(heat.Values, upper.numbers(column))
		}
		heat.Y = heat.X
		f.Panels = append(f.Panels, figure.Panel{Title: g.name, X: "time in the lower layer (ms)", Y: "time in the upper layer (ms)", Heat: heat})
	}
	return f
}

package report

import (
	"fmt"
	"math"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
)

var measureAxes = map[string]string{
	analysis.Onset:     "onset (ms)",
	analysis.HalfRise:  "half-way time (ms)",
	analysis.PeakSlope: "peak slope (RMS per ms)",
	analysis.Amplitude: "amplitude (RMS)",
}

func (r *run) cascades() Section {
	f := figure.Figure{Name: "cascades", Title: "Cascades", Caption: "Four measures of each layer's response to the label, with 95% bootstrap " +
		"intervals over stimuli. The times are those to 5% and to 50% of the amplitude. A layer without a clear response has no point."}
	for _, measure := range r.analysis("cascades").by("measure") {
		panel := figure.Panel{Y: measureAxes[measure.name], X: "layer"}
		for i, cascade := range []string{analysis.Divergence, analysis.Surprise, analysis.Suppression} {
			s := figure.Series{Name: cascade, Style: figure.Whiskers}
			panel.XNames = nil
			for place, row := range measure.where("cascade", cascade) {
				add(&s, float64(place)+0.12*float64(i-1), interval(row, "mean"))
				panel.XNames = append(panel.XNames, shortName(row.Text("layer")))
			}
			panel.Series = append(panel.Series, s)
		}
		f.Panels = append(f.Panels, panel)
	}
	return Section{Title: "The order of the cascades", Figures: []figure.Figure{f}, Tables: []Table{orderTable(r.analysis("orders"))}, Text: []string{
		"Divergence is the rise of negative less positive activity. Surprise is the lasting rise of activity in negative trials, " +
			"and suppression its lasting fall in positive ones. The image response is the rise from rest before the label.",
		"The number is Kendall's τ with depth: 1 if lower layers are always earlier, steeper or larger. It takes the layers with a clear response, " +
			"of which there must be three. An order needs τ beyond ±0.5, and layers that differ by a sample's time, or by a quarter in size. " +
			"Onset mostly times the label's arrival, which is top-down by wiring, so the verdicts take the half-way time.",
	}}
}

func orderTable(orders rows) Table {
	t := Table{Header: []string{"Cascade", "By onset", "By half-way time", "By peak slope", "By amplitude"}}
	for _, cascade := range orders.by("cascade") {
		cells := []string{cascade.name}
		for _, row := range cascade.rows {
			cell := "–"
			if tau := row.Number("tau"); !math.IsNaN(tau) {
				cell = fmt.Sprintf("%s (τ = %.1f in %s layers)", row.Text("order"), tau, row.Text("layers"))
			}
			cells = append(cells, cell)
		}
		t.Add(cells...)
	}
	return t
}

package report

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/table"
)

// maxConfusion is the most classes for which a confusion matrix is drawn.
const maxConfusion = 100

func (r *run) learning() Section {
	progress := r.read(rundir.ProgressFile, maxRows)
	if len(progress) == 0 || r.Training == nil {
		return Section{Title: "Learning", Figures: []figure.Figure{r.confusion()}}
	}
	curves := figure.Figure{Name: "learning", Title: "Learning curves", Graded: true, Caption: "Each layer's loss, its surprise in the readout " +
		"window and any firing rate, as means over the training trials since the point before, and the accuracy on the validation rows."}
	names := progress[0].Columns
	if progress[0].Has("arm") {
		progress = progress.where("arm", "")
		curves.Caption = "Before the fork. " + curves.Caption + " Bands are 95% intervals over seeds."
	}
	for _, c := range []struct{ prefix, y string }{
		{"loss.", "loss"}, {"surprise_positive.", "surprise, true label"}, {"surprise_negative.", "surprise, wrong label"},
		{"rate_hz.", "firing rate (Hz)"}, {"validation_accuracy", "validation accuracy"},
	} {
		panel := figure.Panel{X: "training trials (thousands)", Y: c.y}
		for _, column := range names {
			if layer, ok := strings.CutPrefix(column, c.prefix); ok && len(progress.without(column, "")) > 0 {
				panel.Series = append(panel.Series, inThousands(progress.without(column, "").series(cmp.Or(layer, "network"), "trials", column)))
			}
		}
		if len(panel.Series) > 0 {
			curves.Panels = append(curves.Panels, panel)
		}
	}
	return Section{Title: "Learning", Figures: []figure.Figure{curves, r.confusion()}}
}

func inThousands(s figure.Series) figure.Series {
	for i := range s.X {
		s.X[i] /= 1000
	}
	return s
}

func (r *run) confusion() figure.Figure {
	f := figure.Figure{Name: "confusion", Title: "Confusion matrix", Caption: "Test stimuli by their true label, and by the label that surprised the network least."}
	test, err := table.Open(r.folder.File("test.parquet"), "true_label", "label", "chosen")
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			r.failure = cmp.Or(r.failure, err)
		}
		return f
	}
	counts, classes := map[[2]int]float64{}, 0
	for truth, label, chosen := test.Column("true_label"), test.Column("label"), test.Column("chosen"); classes <= maxConfusion && test.Next(); {
		classes = max(classes, int(test.Number(label))+1)
		counts[[2]int{int(test.Number(truth)), int(test.Number(label))}] += test.Number(chosen)
	}
	if r.failure = cmp.Or(r.failure, test.Close()); classes > maxConfusion || classes == 0 {
		return f
	}
	heat, names := &figure.Heat{Label: "stimuli", Numbers: classes <= 16}, r.ClassNames
	for truth := range classes {
		row := make([]float64, classes)
		for label := range row {
			row[label] = counts[[2]int{truth, label}]
		}
		heat.X, heat.Values, heat.Limit = append(heat.X, float64(truth)), append(heat.Values, row), max(heat.Limit, slices.Max(row))
		if len(names) == truth {
			names = append(names, strconv.Itoa(truth))
		}
	}
	heat.Y = heat.X
	f.Panels = []figure.Panel{{X: "chosen label", Y: "true label", XNames: names, YNames: names, Heat: heat}}
	return f
}

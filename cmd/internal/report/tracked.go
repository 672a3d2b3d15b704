package report

import (
	"fmt"
	"math"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

// tracking holds the tables that follow the cascades through a protocol.
type tracking struct{ orders, courses, probes rows }

// section shows how their order develops.
func (r tracking) section() Section {
	orders := r.orders.where("measure", analysis.HalfRise)
	f := figure.Figure{Name: "orders", Title: "Accuracy and order over learning", Caption: "A line for each seed. Kendall's τ between " +
		"the half-way time and depth is 1 for bottom-up and -1 for top-down. A probe with too few clear responses has no point."}
	t := Table{Header: []string{"Arm", "Cascade", "Mean τ at the last probe", "Networks that are bottom-up there", "top-down", "Probes of the later half that are bottom-up", "top-down"}}
	accuracies := r.probes.where("group", verdict.All, "layer", verdict.All)
	for _, arm := range orders.by("arm") {
		accuracy := figure.Panel{Title: arm.name, X: sinceFork, Y: "accuracy"}
		for _, condition := range accuracies.by("arm", "dose") {
			if conditionName(condition.rows) == arm.name {
				f.Panels = append(f.Panels, bySeed(accuracy, condition.rows, "accuracy"))
			}
		}
		for _, cascade := range []string{analysis.Divergence, analysis.Suppression} {
			course := arm.where("cascade", cascade)
			panel := figure.Panel{Title: arm.name, X: sinceFork, Y: "τ of " + cascade, Levels: []float64{-1, 0, 1}}
			f.Panels = append(f.Panels, bySeed(panel, course, "tau"))
			t.Add(append([]string{arm.name, cascade}, orderCounts(course)...)...)
		}
	}
	return Section{Title: "The cascades over learning", Tables: []Table{t}, Figures: []figure.Figure{r.lastCourses(), f}}
}

func conditionName(probes rows) string {
	name := probes[0].Text("arm")
	if dose := probes[0].Text("dose"); dose != "" {
		name += " " + dose
	}
	return name
}

func bySeed(panel figure.Panel, table rows, column string) figure.Panel {
	for _, seed := range table.by("seed") {
		panel.Series = append(panel.Series, seed.series("seed "+seed.name, "trials", column))
	}
	return panel
}

func orderCounts(course rows) []string {
	probes := course.by("trials")
	last := probes[len(probes)-1].rows
	var later rows
	for _, probe := range probes[len(probes)/2:] {
		later = append(later, probe.rows...)
	}
	count := func(table rows, order string) string {
		return fmt.Sprintf("%d of %d", len(table.where("order", order)), len(table))
	}
	var taus []float64
	for _, tau := range last.numbers("tau") {
		if !math.IsNaN(tau) {
			taus = append(taus, tau)
		}
	}
	return []string{
		meanOf(verdict.Mean(taus)),
		count(last, analysis.BottomUp), count(last, analysis.TopDown),
		count(later, analysis.BottomUp), count(later, analysis.TopDown),
	}
}

// lastCourses draws each arm's activity at its last probe.
func (r tracking) lastCourses() figure.Figure {
	f := figure.Figure{Name: "activity", Title: "Activity at the last probe", Graded: true, Columns: 2, SameY: true,
		Caption: "The root mean square of each layer's activity, with the true label and with a wrong one. Bands are 95% intervals over seeds."}
	for _, arm := range r.courses.by("arm") {
		probes := arm.by("trials")
		for _, polarity := range []string{analysis.Positive, analysis.Negative} {
			like := overTime("activity (RMS)", 0)
			like.Title = arm.name + ", " + polarity
			f.Panels = append(f.Panels, probes[len(probes)-1].lines(like, timeColumn, polarity, nil, columns("layer"))...)
		}
	}
	return f
}

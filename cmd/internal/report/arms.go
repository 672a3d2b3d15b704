package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

// Arms returns the table of a protocol's outcomes, and what a reader must know about it.
func Arms(r *verdict.Results) (t Table, notes []string) {
	t.Header = []string{"arm", "% correct", "suppression", "expected", "unexpected"}
	if r.Reference != "" {
		t.Header = append(t.Header, "suppression - "+r.Reference, "unexpected / "+r.Reference, "Prediction 1")
	}
	var optimizers []string
	row := func(name string, o *verdict.Outcome, more ...string) {
		cells := append([]string{name, fmt.Sprintf("%.1f", percent(o.Accuracy)), fmt.Sprintf("%.2f", o.Suppression),
			fmt.Sprintf("%.3g", o.Expected.Mean), fmt.Sprintf("%.3g", o.Unexpected.Mean)}, more...)
		t.Add(append(cells, "", "", "")[:len(t.Header)]...)
		optimizers = append(optimizers, o.Optimizer)
	}
	row("(before)", r.Baseline)
	for _, name := range networks.Names(r.Arms) {
		o := r.Arms[name]
		if answer := string(o.Supports); name == r.Reference {
			row(name, o, "", "", "(reference)")
		} else {
			row(name, o, fmt.Sprintf("%.2f", o.Difference), fmt.Sprintf("%.2f", o.Ratio), answer+map[bool]string{true: " (control)"}[o.Control])
		}
	}
	for _, name := range networks.Names(r.Curves) {
		for _, o := range r.Curves[name] {
			row(name+" "+o.Dose, o)
		}
	}
	slices.Sort(optimizers)
	notes = []string{
		fmt.Sprintf("On %s held-out stimuli, at the end of %s: means over %d seeds, with 95%% intervals.", r.Group, cmp.Or(r.Stage, "training"), r.Seeds),
		"Suppression is (unexpected - expected) / (unexpected + expected), from the surprise at wrong labels and at the true one.",
		fmt.Sprintf("The arms learn by %s, in batches of %d. At the fork they are equal by construction.", strings.Join(slices.Compact(optimizers)[1:], " or "), r.Batch),
	}
	if r.Reference != "" {
		notes = append(notes, fmt.Sprintf("Yes means that suppression is lower than in %s, and the unexpected response within %g to %g times its own.", r.Reference, 1/verdict.Margin, verdict.Margin),
			"Those two intervals are paired by seed, and widened by Holm's correction across arms.")
	}
	return t, notes
}

func percent(i verdict.Interval) verdict.Interval {
	return verdict.Interval{Mean: 100 * i.Mean, Low: 100 * i.Low, High: 100 * i.High}
}

func (r *run) arms() Section {
	if r.Results == nil {
		return Section{}
	}
	t, notes := Arms(r.Results)
	probes := r.read("probes.parquet", maxRows)
	// Every arm starts from its seed's baseline.
	var courses rows
	for _, arm := range networks.Names(r.Arms) {
		for _, row := range probes.where("arm", "") {
			courses = append(courses, row.With("arm", arm))
		}
		courses = append(courses, probes.where("arm", arm)...)
	}
	course := figure.Figure{Name: "exposure", Title: "The course of each arm", Caption: "Probes on held-out stimuli, averaged over layers, from the fork on. " +
		"The dotted line is where the arms are compared. Bands are 95% intervals over seeds."}
	end := r.read("endpoints.parquet", maxRows).without("arm", "").numbers("trials")[:1]
	groups := courses.where("layer", verdict.All)
	if r.Group == verdict.Novel {
		groups = groups.without("group", verdict.All)
	}
	for _, measure := range []string{"suppression", "accuracy", "expected", "unexpected"} {
		like := figure.Panel{X: "trials since the fork", Y: strings.Replace(measure, "expected", "expected response (surprise)", 1), Rules: end}
		course.Panels = append(course.Panels, groups.lines(like, "trials", measure, columns("group"), columns("arm"))...)
	}
	course.Columns = len(groups.by("group"))
	layers := figure.Figure{Name: "exposure-by-layer", Title: "Suppression by layer", Caption: "The same for " + r.Group + " stimuli, in each layer."}
	layers.Panels = courses.where("group", r.Group).without("layer", verdict.All).
		lines(figure.Panel{X: "trials since the fork", Y: "suppression", Rules: end}, "trials", "suppression", columns("layer"), columns("arm"))
	return Section{Title: "Arms", Text: []string{strings.Join(notes, " ")}, Tables: []Table{t}, Figures: []figure.Figure{r.comparison(), course, layers, r.doses()}}
}

func (r *run) comparison() figure.Figure {
	f := figure.Figure{Name: "arms", Title: "Each arm against " + r.Reference, Caption: "Prediction 1 needs an interval wholly below zero on the left, " +
		"and wholly between the dotted lines on the right. Intervals are paired by seed and Holm-corrected."}
	names := slices.DeleteFunc(networks.Names(r.Arms), func(name string) bool { return name == r.Reference })
	if r.Reference == "" || len(names) == 0 {
		return f
	}
	slices.Reverse(names)
	differences, ratios := figure.Series{Style: figure.Sideways}, figure.Series{Style: figure.Sideways}
	for i, name := range names {
		add(&differences, float64(i), r.Arms[name].Difference)
		add(&ratios, float64(i), r.Arms[name].Ratio)
	}
	f.Panels = []figure.Panel{
		{X: "difference in suppression", YNames: names, Rules: []float64{0}, Series: []figure.Series{differences}},
		{X: "ratio of unexpected responses", YNames: names, Rules: []float64{1 / verdict.Margin, verdict.Margin}, Series: []figure.Series{ratios}},
	}
	return f
}

func (r *run) doses() figure.Figure {
	f := figure.Figure{Name: "doses", Title: "Dose and response", Caption: "Each dose's outcome, with 95% intervals over seeds.", Columns: min(len(r.Curves), 3)}
	if r.Reference != "" {
		f.Caption += " The dotted line is the mean of " + r.Reference + "."
	}
	for _, measure := range []struct {
		name string
		of   func(*verdict.Outcome) verdict.Interval
	}{
		{"suppression", func(o *verdict.Outcome) verdict.Interval { return o.Suppression }},
		{"accuracy", func(o *verdict.Outcome) verdict.Interval { return o.Accuracy }},
	} {
		for _, name := range networks.Names(r.Curves) {
			panel, s := figure.Panel{Title: name, X: r.description.Arm[name].Vary, Y: measure.name, Floor: true}, figure.Series{Style: figure.Whiskers}
			for i, o := range r.Curves[name] {
				add(&s, float64(i), measure.of(o))
				panel.XNames = append(panel.XNames, o.Dose)
			}
			if panel.Series = []figure.Series{s}; r.Reference != "" {
				panel.Levels = []float64{measure.of(r.Arms[r.Reference]).Mean}
			}
			f.Panels = append(f.Panels, panel)
		}
	}
	return f
}

func (r *run) tracked() Section {
	f := figure.Figure{Name: "orders", Title: "The order of the cascades over learning", Caption: "Kendall's τ between each measure and depth: 1 is " +
		"bottom-up and -1 top-down. Bands are 95% intervals over seeds. A probe at which some seed has too few clear responses has no point."}
	for _, measure := range r.analysis("tracked").by("measure") {
		like := figure.Panel{Title: "by " + analysis.Words(measure.name), X: "trials since the fork", Y: "τ", Levels: []float64{-1, 0, 1}}
		f.Panels = append(f.Panels, measure.lines(like, "trials", "tau", nil, columns("cascade", "arm"))...)
	}
	return Section{Title: "Prediction 2", Figures: []figure.Figure{f}}
}

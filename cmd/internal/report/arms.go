package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

// Arms returns the table of a protocol's outcomes, and what a reader must know about it.
func Arms(r *verdict.Results) (t Table, notes []string) {
	t.Header = []string{"arm", "% correct", "suppression"}
	if r.Reference != "" {
		t.Header = append(t.Header, "less "+r.Reference, ratioName(r), "late", "expected", "Prediction 1", "by layer")
	}
	row := func(name string, o *verdict.Outcome, more ...string) {
		if o.Seeds != 0 && o.Seeds != r.Seeds {
			name += fmt.Sprintf(" (%d seeds)", o.Seeds)
		}
		cells := make([]string, len(t.Header))
		copy(cells, append([]string{name, known("%.1f", percent(o.Accuracy)), known("%.2f", o.Suppression)}, more...))
		t.Add(cells...)
	}
	row("(before)", r.Baseline)
	for _, name := range networks.Names(r.Arms) {
		o := r.Arms[name]
		if name == r.Reference {
			row(name, o, "", "", "", "", "(reference)")
			continue
		}
		answer := string(o.Supports)
		if o.Control {
			answer += " (control)"
		}
		row(name, o, known("%.2f", o.Difference), known("%.2f", o.Ratio), meanOf(o.LateRatio), meanOf(o.ExpectedRatio), answer, layerAnswers(o))
	}
	for _, name := range networks.Names(r.Curves) {
		for _, o := range r.Curves[name] {
			row(name+" "+o.Dose, o)
		}
	}
	return t, armNotes(r)
}

// hasNorms reports whether the ratios are of norms. Runs of format 1 have just
// one, of the surprise over the whole readout window.
func hasNorms(r *verdict.Results) bool {
	for _, o := range r.Arms {
		if o.Ratio.Confidence != 0 && len(o.Layers) == 0 {
			return false
		}
	}
	return true
}

func ratioName(r *verdict.Results) string {
	if hasNorms(r) {
		return "early unexpected"
	}
	return "unexpected surprise"
}

func meanOf(i verdict.Interval) string { return known("%.2f", i.WithoutEnds()) }

// layerAnswers has a sign for each layer, from the bottom.
func layerAnswers(o *verdict.Outcome) string {
	signs := map[verdict.Answer]string{verdict.Yes: "y", verdict.No: "n", verdict.Inconclusive: "?", verdict.Identical: "=", verdict.NotTested: "–"}
	var answers []string
	for _, layer := range networks.Names(o.Layers) {
		answers = append(answers, signs[o.Layers[layer].Supports])
	}
	return strings.Join(answers, " ")
}

func armNotes(r *verdict.Results) []string {
	var optimizers []string
	identical := false
	for _, o := range r.Arms {
		optimizers = append(optimizers, o.Optimizer)
		identical = identical || o.Supports == verdict.Identical
	}
	for _, doses := range r.Curves {
		for _, o := range doses {
			optimizers = append(optimizers, o.Optimizer)
		}
	}
	// A rule that is written as equations has no optimiser.
	optimizers = slices.DeleteFunc(optimizers, func(name string) bool { return name == "" })
	slices.Sort(optimizers)
	means := cmp.Or(strings.Join(slices.Compact(optimizers), " or "), "their rule")
	notes := []string{
		fmt.Sprintf("On %s held-out stimuli, at the end of %s: means over %d seeds, with 95%% intervals.", r.Group, cmp.Or(r.Stage, "training"), r.Seeds),
		fmt.Sprintf("The arms learn by %s, in batches of %d. At the fork they are equal by construction.", means, r.Batch),
	}
	if !hasNorms(r) {
		return append(notes, "This run pooled the layers' surprise, and compared that at wrong labels over the whole readout window.")
	}
	notes = append(notes, "Suppression is the mean over layers of (unexpected - expected) / (unexpected + expected), from the surprise at wrong labels and at the true one.")
	if r.Reference == "" {
		return notes
	}
	notes = append(notes,
		fmt.Sprintf("The three ratios are of norms of activity, to those in %s: early and late at a wrong label, and late at the true one.", r.Reference),
		fmt.Sprintf("Yes means that suppression is lower by at least %g, and the early ratio within %g to %g.", verdict.LeastImpairment, 1/verdict.Margin, verdict.Margin),
		"Those two intervals are paired by seed, and widened by Holm's correction.",
		"By layer, from the bottom: y is yes, n is no, ? is inconclusive, = is identical and – is not tested. Doses get no verdict.")
	if identical {
		notes = append(notes, "An identical arm ended with the very weights and responses of the reference, so it tests nothing.")
	}
	return notes
}

func percent(i verdict.Interval) verdict.Interval {
	return verdict.Interval{Mean: 100 * i.Mean, Low: 100 * i.Low, High: 100 * i.High, Confidence: i.Confidence}
}

func (r *run) arms() Section {
	if r.Results == nil {
		return Section{}
	}
	t, notes := Arms(r.Results)
	return Section{Title: "Arms", Text: []string{strings.Join(notes, " ")}, Tables: []Table{t}, Figures: r.armFigures()}
}

func (r *run) armsByLayer() Section {
	if r.Results == nil || r.Reference == "" {
		return Section{}
	}
	t := Table{Header: []string{"arm", "layer", "suppression", "less " + r.Reference, "early unexpected", "late unexpected", "expected", "Prediction 1"}}
	for _, name := range networks.Names(r.Arms) {
		for _, layer := range networks.Names(r.Arms[name].Layers) {
			l := r.Arms[name].Layers[layer]
			cells := []string{name, layer}
			for _, i := range []verdict.Interval{l.Suppression, l.Difference, l.Ratio, l.LateRatio, l.ExpectedRatio} {
				cells = append(cells, known("%.2f", i))
			}
			t.Add(append(cells, string(l.Supports))...)
		}
	}
	return Section{Title: "Arms, layer by layer", Tables: []Table{t}, Text: []string{
		"The same measures in each layer. Here Holm's correction is across all arms and layers.",
	}}
}

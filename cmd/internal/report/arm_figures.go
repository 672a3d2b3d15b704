package report

import (
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

const sinceFork = "trials since the fork"

func (r *run) armFigures() []figure.Figure {
	probes := r.read("probes.parquet", maxRows)
	return []figure.Figure{r.comparison(), r.suppressionByLayer(probes), r.courses(probes), r.doses()}
}

// comparedArms lists all but the reference, unless it stands alone.
func (r *run) comparedArms() []string {
	arms := networks.Names(r.Arms)
	if len(arms) == 1 {
		return arms
	}
	return slices.DeleteFunc(arms, func(name string) bool { return name == r.Reference })
}

func (r *run) comparison() figure.Figure {
	f := figure.Figure{Name: "arms", Title: "Each arm against " + r.Reference, Caption: "Prediction 1 needs an interval wholly left of the dotted line " +
		"in the first panel, and wholly between the two in the second. Intervals are paired by seed and Holm-corrected."}
	if r.Reference == "" || len(r.Arms) < 2 {
		return f
	}
	names := r.comparedArms()
	slices.Reverse(names)
	differences := figure.Series{Style: figure.Sideways}
	ratios := figure.Series{Style: figure.Sideways}
	for i, name := range names {
		add(&differences, float64(i), r.Arms[name].Difference)
		ratio := r.Arms[name].Ratio
		add(&ratios, float64(i), verdict.Interval{Mean: math.Log2(ratio.Mean), Low: math.Log2(ratio.Low), High: math.Log2(ratio.High)})
	}
	least := -verdict.LeastImpairment
	if !hasNorms(r.Results) {
		least = 0
	}
	margin := math.Log2(verdict.Margin)
	f.Panels = []figure.Panel{
		{X: "difference in suppression", YNames: names, Rules: []float64{least}, Series: []figure.Series{differences}},
		{X: ratioName(r.Results) + " (log2 of the ratio)", YNames: names, Rules: []float64{-margin, margin}, Series: []figure.Series{ratios}},
	}
	return f
}

// suppressionByLayer has a panel for each arm, beside the reference, with each seed's points.
func (r *run) suppressionByLayer(probes rows) figure.Figure {
	f := figure.Figure{Name: "exposure-by-layer", Title: "Suppression by layer", Columns: 4, SameY: true,
		Caption: "For " + r.Group + " stimuli, where the arms are compared. Bars are 95% intervals, and small dots are seeds."}
	probes = probes.where("group", r.Group, "stage", r.Stage).without("layer", verdict.All)
	for _, arm := range r.comparedArms() {
		panel := figure.Panel{Title: arm, X: "layer", Y: "suppression", Levels: []float64{0}}
		for i, shown := range r.beside(arm) {
			times := probes.where("arm", shown.arm).by("trials")
			if len(times) == 0 {
				continue
			}
			means := figure.Series{Name: shown.legend, Style: figure.Whiskers}
			seeds := figure.Series{Name: shown.legend, Style: figure.Dots}
			panel.XNames = nil
			for place, layer := range times[len(times)-1].by("layer") {
				x := float64(place) + 0.3*float64(i) - 0.15
				values := layer.numbers("suppression")
				add(&means, x, verdict.Mean(values).Within(verdict.Indices))
				seeds.X = append(seeds.X, slices.Repeat([]float64{x + 0.12}, len(values))...)
				seeds.Y = append(seeds.Y, values...)
				panel.XNames = append(panel.XNames, shortName(layer.name))
			}
			panel.Series = append(panel.Series, means, seeds)
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

// shownArm is an arm in a panel, with its name in the figure's legend.
type shownArm struct{ arm, legend string }

// beside returns the reference, if there is one, and then the arm.
func (r *run) beside(arm string) []shownArm {
	if r.Reference == "" || r.Reference == arm {
		return []shownArm{{arm, "the arm"}}
	}
	return []shownArm{{r.Reference, r.Reference}, {arm, "the arm"}}
}

// courses has a panel for each arm, beside the reference.
func (r *run) courses(probes rows) figure.Figure {
	f := figure.Figure{Name: "exposure", Title: "The course of each arm", Columns: 4, SameY: true,
		Caption: "Suppression of " + r.Group + " held-out stimuli, averaged over layers, from the fork on. " +
			"The dotted line is where the arms are compared. Bands are 95% intervals over seeds."}
	probes = probes.where("group", r.Group, "layer", verdict.All)
	compared := probes.without("arm", "").where("stage", r.Stage).numbers("trials")
	if len(compared) == 0 {
		return f
	}
	for _, arm := range r.comparedArms() {
		panel := figure.Panel{Title: arm, X: sinceFork, Y: "suppression", Rules: []float64{slices.Max(compared)}}
		for _, shown := range r.beside(arm) {
			fromBaseline := slices.Concat(probes.where("arm", ""), probes.where("arm", shown.arm))
			panel.Series = append(panel.Series, fromBaseline.series(shown.legend, "trials", "suppression"))
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

func (r *run) doses() figure.Figure {
	f := figure.Figure{Name: "doses", Title: "Dose and response", Columns: min(len(r.Curves), 3), Caption: "Each dose's outcome, with 95% intervals over seeds."}
	reference := r.Arms[r.Reference]
	if reference != nil {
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
			panel := figure.Panel{Title: name, X: r.description.Arm[name].Vary, Y: measure.name, Floor: true}
			s := figure.Series{Style: figure.Whiskers}
			for i, o := range r.Curves[name] {
				add(&s, float64(i), measure.of(o))
				panel.XNames = append(panel.XNames, o.Dose)
			}
			panel.Series = []figure.Series{s}
			if reference != nil {
				panel.Levels = []float64{measure.of(reference).Mean}
			}
			f.Panels = append(f.Panels, panel)
		}
	}
	return f
}

package report

import (
	"cmp"
	"slices"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

// mostColumns is how many panels fit in a row of a page.
const mostColumns = 5

// armsAmong returns the arms that some places have. The baseline counts only if it is alone, as a run without arms is.
func armsAmong[Row any](rows []Row, place func(Row) verdict.Place) []string {
	arms := distinctBy(rows, func(row Row) string { return place(row).Arm })
	if len(arms) > 1 {
		return slices.DeleteFunc(arms, func(arm string) bool { return arm == "" })
	}
	return arms
}

func (r *run) referenceArm() string {
	if r.description.Protocol == nil {
		return ""
	}
	return r.description.Protocol.Reference
}

// conditionCourses has a row of layers for each group of conditions, in the arm that stands for the run.
func (r *run) conditionCourses(courses []responses.Course) figure.Figure {
	f := figure.Figure{Name: "responses", Title: "Time courses by condition", Caption: "The root mean square of each layer's activity. " +
		"The stimulus begins at zero, and the expectation arrives at the dotted line."}
	if len(courses) == 0 {
		return f
	}
	arms := armsAmong(courses, func(c responses.Course) verdict.Place { return c.Place })
	arm := arms[max(0, slices.Index(arms, r.referenceArm()))]
	dose := courses[slices.IndexFunc(courses, func(c responses.Course) bool { return c.Arm == arm })].Dose
	if arm != "" {
		f.Caption += " This is " + armOf(&verdict.Finding{Arm: arm, Dose: dose}) + ", where the arms are compared. Bands are 95% intervals over seeds."
	}
	type point struct {
		condition, layer string
		time             float64
	}
	seeds := map[point][]float64{}
	for _, c := range courses {
		if c.Arm == arm && c.Dose == dose {
			at := point{c.Condition, c.Layer, c.Time}
			seeds[at] = append(seeds[at], c.RMS)
		}
	}
	courses = slices.DeleteFunc(courses, func(c responses.Course) bool { return c.Arm != arm || c.Dose != dose })
	layers := distinctBy(courses, func(c responses.Course) string { return c.Layer })
	times := distinctBy(courses, func(c responses.Course) float64 { return c.Time })
	f.Columns = min(len(layers), mostColumns)
	for _, conditions := range r.groupConditions(distinctBy(courses, func(c responses.Course) string { return c.Condition })) {
		for _, layer := range layers {
			panel := figure.Panel{Title: layer, X: "time (ms)", Y: "activity", Floor: true, Rules: []float64{float64(r.description.Trial.Presentation)}}
			for _, condition := range conditions {
				line := figure.Series{Name: condition}
				for _, time := range times {
					add(&line, time, verdict.Mean(seeds[point{condition, layer, time}]).Within(verdict.Sizes))
				}
				panel.Series = append(panel.Series, line)
			}
			f.Panels = append(f.Panels, panel)
		}
	}
	return f
}

// groupConditions puts together the conditions that contrasts link. Those in no
// contrast make one more group, unless there is just one such.
func (r *run) groupConditions(conditions []string) (groups [][]string) {
	groupOf := map[string]string{}
	for _, f := range r.Contrasts {
		first := cmp.Or(groupOf[f.Conditions[0]], f.Conditions[0])
		second := cmp.Or(groupOf[f.Conditions[1]], f.Conditions[1])
		for condition, group := range groupOf {
			if group == second {
				groupOf[condition] = first
			}
		}
		groupOf[f.Conditions[0]] = first
		groupOf[f.Conditions[1]] = first
	}
	members := map[string][]string{}
	for _, condition := range conditions {
		members[groupOf[condition]] = append(members[groupOf[condition]], condition)
	}
	for _, group := range distinctBy(conditions, func(condition string) string { return groupOf[condition] }) {
		if group != "" {
			groups = append(groups, members[group])
		}
	}
	switch rest := members[""]; {
	case len(rest) == 1 && len(groups) > 0:
		groups[len(groups)-1] = append(groups[len(groups)-1], rest...)
	case len(rest) > 0:
		groups = append(groups, rest)
	}
	return groups
}

// layerValue is a measure of one layer of one network, at the endpoint.
type layerValue struct {
	verdict.Place
	measure, layer   string
	verdict.Interval // over trials, if known
}

// layerPanel draws one or two measures over the layers.
type layerPanel struct {
	figure.Panel
	values []layerValue
	layers []string
}

func newLayerPanel(title, y string, values []layerValue) *layerPanel {
	p := &layerPanel{Panel: figure.Panel{Title: title, X: "layer", Y: y, Levels: []float64{0}}, values: values}
	p.layers = distinctBy(values, func(v layerValue) string { return v.layer })
	for _, layer := range p.layers {
		p.XNames = append(p.XNames, shortName(layer))
	}
	return p
}

// show adds the means of one measure in one arm, and each seed's point.
func (p *layerPanel) show(name, measure, arm string, within verdict.Range) {
	means := figure.Series{Name: name, Style: figure.Whiskers}
	dots := figure.Series{Name: name, Style: figure.Dots}
	for place, layer := range p.layers {
		x := float64(place) + 0.15*float64(len(p.Series)) - 0.15
		var seeds []float64
		var lone verdict.Interval
		for _, v := range p.values {
			if v.measure == measure && v.Arm == arm && v.layer == layer {
				lone = v.Interval
				seeds = append(seeds, v.Mean)
			}
		}
		switch len(seeds) {
		case 0:
		case 1:
			add(&means, x, lone)
		default:
			add(&means, x, verdict.Mean(seeds).Within(within))
			dots.X = append(dots.X, slices.Repeat([]float64{x + 0.12}, len(seeds))...)
			dots.Y = append(dots.Y, seeds...)
		}
	}
	p.Series = append(p.Series, means, dots)
}

func placeOf(v layerValue) verdict.Place { return v.Place }

func measureOf(v layerValue) string { return v.measure }

// isShown leaves doses to the table.
func isShown(at verdict.Place) bool { return at.Endpoint && at.Dose == "" }

// contrastsByLayer has a panel for each arm and contrast, with the reference beside the arm.
func (r *run) contrastsByLayer() figure.Figure {
	f := figure.Figure{Name: "contrasts", Title: "Each contrast by layer", SameY: true,
		Caption: "Above zero, the first condition evokes more. Bars are 95% intervals over seeds, which are the small dots, or else over the trials of one network."}
	var indices []layerValue
	for _, c := range readAll[verdict.Contrast](r, "contrasts") {
		if isShown(c.Place) && c.Layer != verdict.All {
			indices = append(indices, layerValue{c.Place, c.Contrast, c.Layer, verdict.Interval{Mean: c.Index, Low: c.Low, High: c.High}})
		}
	}
	arms := armsAmong(indices, placeOf)
	reference := r.referenceArm()
	beside := len(arms) > 1 && slices.Contains(arms, reference)
	if beside {
		arms = slices.DeleteFunc(arms, func(arm string) bool { return arm == reference })
	}
	contrasts := distinctBy(indices, measureOf)
	f.Columns = min(len(contrasts), mostColumns)
	for _, arm := range arms {
		for _, contrast := range contrasts {
			panel := newLayerPanel(contrast, "index", indices)
			if arm != "" {
				panel.Title = arm + ": " + contrast
			}
			if beside {
				panel.show(reference, contrast, reference, verdict.Indices)
			}
			panel.show("the arm", contrast, arm, verdict.Indices)
			f.Panels = append(f.Panels, panel.Panel)
		}
	}
	return f
}

// errorShares returns the share of each layer's neurons that signal each kind of error.
func (r *run) errorShares() (shares []layerValue) {
	neurons := slices.DeleteFunc(readAll[responses.ErrorNeuron](r, "error_neurons"), func(n responses.ErrorNeuron) bool { return !isShown(n.Place) })
	layerOf := func(n responses.ErrorNeuron) layerValue {
		return layerValue{Place: n.Place, measure: n.Error, layer: n.Layer}
	}
	all := map[layerValue]float64{}
	found := map[layerValue]float64{}
	for _, n := range neurons {
		all[layerOf(n)]++
		if n.Found {
			found[layerOf(n)]++
		}
	}
	for _, share := range distinctBy(neurons, layerOf) {
		share.Interval = verdict.Interval{Mean: found[share] / all[share]}.WithoutEnds()
		shares = append(shares, share)
	}
	return shares
}

func (r *run) errorNeurons() figure.Figure {
	f := figure.Figure{Name: "error-neurons", Title: "Neurons that signal prediction error", SameY: true, Columns: 4,
		Caption: "A positive error neuron responds more to a deviant than to both the standard and the control, or else more to the unexpected " +
			"than to the expected. A negative one responds more to an omission than to both the stimulus and a blank. A neuron can be both."}
	shares := r.errorShares()
	kinds := distinctBy(shares, measureOf)
	for _, arm := range armsAmong(shares, placeOf) {
		panel := newLayerPanel(arm, "share of neurons", shares)
		for _, kind := range kinds {
			panel.show(kind+" error", kind, arm, verdict.Shares)
		}
		if len(kinds) == 1 { // a lone series gets no legend
			panel.Y = "share with " + kinds[0] + " error"
		}
		f.Panels = append(f.Panels, panel.Panel)
	}
	return f
}

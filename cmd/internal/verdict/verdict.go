package verdict

import (
	"cmp"
	"math"
	"slices"
)

// Answer says whether an arm bears out the paper's Prediction 1.
type Answer string

// The answers.
const (
	Yes          Answer = "yes"
	No           Answer = "no"
	Inconclusive Answer = "inconclusive"
	// Identical is for an arm that ended with the very weights and responses of
	// the reference. It has disrupted nothing, and so tests nothing.
	Identical Answer = "identical"
	// NotTested stands for No where the reference has learned no suppression to impair.
	NotTested Answer = "not tested"
)

const (
	// Margin is the ratio within which, either way, two responses are equivalent.
	Margin = 1.25
	// LeastImpairment is the fall of the suppression index that counts as one.
	LeastImpairment = 0.05
	// leastLearned is the suppression that the reference must reach, for an arm to refute the prediction.
	leastLearned = 0.1
	// silence stands in for a norm of zero, which has no logarithm.
	silence = 1e-6
)

// Response holds the measures of one layer, or their means over layers, across seeds.
type Response struct {
	Suppression Interval `json:"suppression"`
	Expected    Interval `json:"expected"`
	Unexpected  Interval `json:"unexpected"`
	// Change is that of the suppression since the baseline, paired by seed.
	Change Interval `json:"suppression_change,omitzero"`

	// The rest compare with the reference arm, paired by seed. The verdict
	// rests on Difference and on Ratio, which is that of the early norms at a
	// wrong label. Those two are corrected across arms. Ratios have geometric means.
	Difference    Interval `json:"suppression_difference,omitzero"`
	Ratio         Interval `json:"unexpected_ratio,omitzero"`
	LateRatio     Interval `json:"late_unexpected_ratio,omitzero"`
	ExpectedRatio Interval `json:"late_expected_ratio,omitzero"`
	Supports      Answer   `json:"supports_prediction,omitempty"`
}

// Outcome holds the measures of one arm or dose.
type Outcome struct {
	Dose string `json:"dose,omitempty"`
	// Seeds counts those in which it ran to its end.
	Seeds    int      `json:"seeds,omitempty"`
	Accuracy Interval `json:"accuracy"`
	Response
	Layers  map[string]*Response `json:"layers,omitempty"`
	Control bool                 `json:"control,omitempty"`
	// Optimizer is that of the arm. An adaptive one hides much of a disruption.
	Optimizer string `json:"optimizer,omitempty"`
}

// Results are a protocol's outcomes at its endpoint.
type Results struct {
	// Group is the stimuli that they concern: the novel ones, if there are any.
	Group     string                `json:"endpoint_group"`
	Stage     string                `json:"endpoint_stage"`
	Seeds     int                   `json:"seeds"`
	Batch     int                   `json:"batch"`
	Reference string                `json:"reference_arm,omitempty"`
	Baseline  *Outcome              `json:"baseline"`
	Arms      map[string]*Outcome   `json:"arms"`
	Curves    map[string][]*Outcome `json:"curves,omitempty"`
}

// condition names an arm or dose. The zero value is the baseline.
type condition struct{ arm, dose string }

// replicate is the endpoint of one condition in one seed, for each layer.
type replicate []Probe

// replicates are those of one condition, in the order of their seeds.
type replicates []replicate

// Judge compares the arms at the end of a stage. It takes the probes of the
// trunks and arms that ran to their end, and returns nil if there are none.
// Without a reference there are no verdicts.
func Judge(probes []Probe, stage, reference string) *Results {
	conditions, found := gather(endpointsByLayer(probes, stage))
	baseline := found[condition{}]
	if len(baseline) == 0 {
		return nil
	}
	r := &Results{
		Group:     baseline[0][0].Group,
		Stage:     stage,
		Seeds:     len(baseline),
		Reference: reference,
		Baseline:  baseline.outcome(nil),
		Arms:      map[string]*Outcome{},
		Curves:    map[string][]*Outcome{},
	}
	var wholes, layers []comparison
	for _, c := range conditions {
		o := found[c].outcome(baseline)
		o.Dose = c.dose
		if c.dose != "" {
			r.Curves[c.arm] = append(r.Curves[c.arm], o)
			continue
		}
		r.Arms[c.arm] = o
		if reference == "" || c.arm == reference {
			continue
		}
		against := found[condition{arm: reference}]
		wholes = append(wholes, comparison{&o.Response, found[c], against})
		for _, p := range found[c][0] {
			layers = append(layers, comparison{o.Layers[p.Layer], found[c].in(p.Layer), against.in(p.Layer)})
		}
	}
	decideAll(wholes)
	decideAll(layers)
	return r
}

// gather sorts endpoints by condition and seed, and lists the arms and doses in their order.
func gather(endpoints []Probe) ([]condition, map[condition]replicates) {
	slices.SortStableFunc(endpoints, func(a, b Probe) int { return cmp.Compare(a.Seed, b.Seed) })
	var conditions []condition
	found := map[condition]replicates{}
	for _, p := range endpoints {
		if p.Layer == All {
			continue
		}
		c := condition{p.Arm, p.Dose}
		seeds := found[c]
		if len(seeds) == 0 && p.Arm != "" {
			conditions = append(conditions, c)
		}
		if len(seeds) == 0 || seeds[len(seeds)-1][0].Seed != p.Seed {
			seeds = append(seeds, nil)
		}
		seeds[len(seeds)-1] = append(seeds[len(seeds)-1], p)
		found[c] = seeds
	}
	return conditions, found
}

// in keeps one layer.
func (seeds replicates) in(layer string) (kept replicates) {
	for _, layers := range seeds {
		for _, p := range layers {
			if p.Layer == layer {
				kept = append(kept, replicate{p})
			}
		}
	}
	return kept
}

func (seeds replicates) outcome(baseline replicates) *Outcome {
	o := &Outcome{
		Seeds:    len(seeds),
		Accuracy: Mean(seeds.values(func(p Probe) float64 { return p.Accuracy })).Within(Shares),
		Response: *seeds.response(baseline),
		Layers:   map[string]*Response{},
	}
	for _, p := range seeds[0] {
		o.Layers[p.Layer] = seeds.in(p.Layer).response(baseline.in(p.Layer))
	}
	return o
}

func (seeds replicates) response(baseline replicates) *Response {
	r := &Response{
		Suppression: Mean(seeds.values(suppression)).Within(Indices),
		Expected:    Mean(seeds.values(func(p Probe) float64 { return p.Expected })).Within(Sizes),
		Unexpected:  Mean(seeds.values(func(p Probe) float64 { return p.Unexpected })).Within(Sizes),
	}
	if baseline != nil {
		r.Change = Mean(seeds.less(baseline, suppression)).cut(indexDifferences)
	}
	return r
}

func suppression(p Probe) float64 { return p.Suppression }

func (layers replicate) mean(measure func(Probe) float64) (mean float64) {
	for _, p := range layers {
		mean += measure(p)
	}
	return mean / float64(len(layers))
}

// values returns each seed's mean of a measure over its layers.
func (seeds replicates) values(measure func(Probe) float64) (values []float64) {
	for _, layers := range seeds {
		values = append(values, layers.mean(measure))
	}
	return values
}

// pairs calls visit for each seed that both conditions have.
func (seeds replicates) pairs(others replicates, visit func(own, other replicate)) {
	for _, own := range seeds {
		i, both := slices.BinarySearchFunc(others, own[0].Seed, func(other replicate, seed int64) int {
			return cmp.Compare(other[0].Seed, seed)
		})
		if both {
			visit(own, others[i])
		}
	}
}

// less returns the differences of a measure from the others', seed by seed.
func (seeds replicates) less(others replicates, measure func(Probe) float64) (differences []float64) {
	seeds.pairs(others, func(own, other replicate) {
		differences = append(differences, own.mean(measure)-other.mean(measure))
	})
	return differences
}

// comparison is an arm's response, with what it and the reference rest on.
type comparison struct {
	*Response
	arm, reference replicates
}

func (c comparison) logRatios(norm func(Probe) float64) []float64 {
	return c.arm.less(c.reference, func(p Probe) float64 { return LogNorm(norm(p)) })
}

func (c comparison) identical() bool {
	paired, equal := 0, 0
	c.arm.pairs(c.reference, func(own, other replicate) {
		paired++
		if slices.EqualFunc(own, other, func(a, b Probe) bool {
			return a.Weights == b.Weights && a.Expected == b.Expected && a.Unexpected == b.Unexpected
		}) {
			equal++
		}
	})
	return paired > 0 && equal == paired
}

// decideAll gives a family of comparisons their intervals and verdicts.
func decideAll(family []comparison) {
	var differences, logRatios [][]float64
	for _, c := range family {
		differences = append(differences, c.arm.less(c.reference, suppression))
		logRatios = append(logRatios, c.logRatios(func(p Probe) float64 { return p.EarlyUnexpected }))
	}
	impairments := Holm(differences, -LeastImpairment)
	ratios := Holm(logRatios, -math.Log(Margin), math.Log(Margin))
	for i, c := range family {
		c.Difference = impairments[i].cut(indexDifferences)
		c.Ratio = ratios[i].exp()
		c.LateRatio = Mean(c.logRatios(func(p Probe) float64 { return p.LateUnexpected })).exp()
		c.ExpectedRatio = Mean(c.logRatios(func(p Probe) float64 { return p.LateExpected })).exp()
		c.Supports = decide(c.Difference, c.Ratio)
		if c.Supports == No && Mean(c.reference.values(suppression)).Mean < leastLearned {
			c.Supports = NotTested
		}
		if c.identical() {
			c.Supports = Identical
		}
	}
}

// decide takes no failure to show a difference for equivalence.
func decide(difference, ratio Interval) Answer {
	switch {
	case difference.Low > -LeastImpairment || ratio.High < 1/Margin || ratio.Low > Margin:
		return No
	case difference.High < -LeastImpairment && ratio.Low >= 1/Margin && ratio.High <= Margin:
		return Yes
	}
	return Inconclusive
}

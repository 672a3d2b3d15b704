package verdict

import (
	"cmp"
	"math"
	"slices"
)

// Answer is a verdict.
type Answer string

// The answers.
const (
	Yes          Answer = "yes"
	No           Answer = "no"
	Inconclusive Answer = "inconclusive"
)

// Margin is the ratio within which, either way, two responses are equivalent.
const Margin = 1.25

// Outcome holds the measures of one arm or dose, over seeds.
type Outcome struct {
	Dose        string   `json:"dose,omitempty"`
	Suppression Interval `json:"suppression"`
	Expected    Interval `json:"expected"`
	Unexpected  Interval `json:"unexpected"`
	Accuracy    Interval `json:"accuracy"`
	// Change is that of the suppression since the baseline, paired by seed.
	Change Interval `json:"suppression_change,omitzero"`
	// These two compare with the reference arm, paired by seed and corrected
	// across arms. The ratio's mean is geometric.
	Difference Interval `json:"suppression_difference,omitzero"`
	Ratio      Interval `json:"unexpected_ratio,omitzero"`
	// Supports says whether the arm bears out the paper's Prediction 1: that
	// suppression is lower, and the unexpected response equivalent.
	Supports Answer `json:"supports_prediction,omitempty"`
	Control  bool   `json:"control,omitempty"`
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

// Endpoints returns the last probe of the stage for each seed and condition,
// and the baselines, averaged over layers. Probes must be in order of time.
func Endpoints(probes []Probe, stage string) (endpoints []Probe) {
	group := All
	if slices.ContainsFunc(probes, func(p Probe) bool { return p.Group == Novel }) {
		group = Novel
	}
	for _, p := range probes {
		if p.Group != group || p.Layer != All || p.Arm != "" && p.Stage != stage {
			continue
		}
		if n := len(endpoints) - 1; n >= 0 && endpoints[n].Seed == p.Seed && endpoints[n].Arm == p.Arm && endpoints[n].Dose == p.Dose {
			endpoints = endpoints[:n]
		}
		endpoints = append(endpoints, p)
	}
	return endpoints
}

// Judge compares the arms, given their endpoints. Without a reference there
// are no verdicts.
func Judge(endpoints []Probe, reference string) *Results {
	bySeed, conditions := map[condition][]Probe{}, []condition{}
	for _, p := range slices.SortedStableFunc(slices.Values(endpoints), func(a, b Probe) int { return cmp.Compare(a.Seed, b.Seed) }) {
		c := condition{p.Arm, p.Dose}
		if bySeed[c] = append(bySeed[c], p); len(bySeed[c]) == 1 && p.Arm != "" {
			conditions = append(conditions, c)
		}
	}
	baseline, ref := bySeed[condition{}], bySeed[condition{arm: reference}]
	r := &Results{
		Group: baseline[0].Group, Seeds: len(baseline), Reference: reference,
		Baseline: outcome(baseline), Arms: map[string]*Outcome{}, Curves: map[string][]*Outcome{},
	}
	var compared []*Outcome
	var differences, logRatios [][]float64
	for _, c := range conditions {
		o := outcome(bySeed[c])
		o.Dose, o.Change, r.Stage = c.dose, Mean(paired(bySeed[c], baseline, suppression)), bySeed[c][0].Stage
		if c.dose != "" {
			r.Curves[c.arm] = append(r.Curves[c.arm], o)
			continue
		}
		if r.Arms[c.arm] = o; c.arm == reference {
			o.Supports = No // it is not lower than itself
		} else if reference != "" {
			compared = append(compared, o)
			differences = append(differences, paired(bySeed[c], ref, suppression))
			logRatios = append(logRatios, paired(bySeed[c], ref, func(p Probe) float64 { return math.Log(p.Unexpected) }))
		}
	}
	lower, ratios := Holm(differences, 0), Holm(logRatios, -math.Log(Margin), math.Log(Margin))
	for i, o := range compared {
		o.Difference = lower[i]
		o.Ratio = Interval{math.Exp(ratios[i].Mean), math.Exp(ratios[i].Low), math.Exp(ratios[i].High), ratios[i].Confidence}
		o.Supports = decide(o.Difference, o.Ratio)
	}
	return r
}

// decide takes no failure to show a difference for equivalence.
func decide(difference, ratio Interval) Answer {
	switch {
	case difference.Low >= 0 || ratio.High < 1/Margin || ratio.Low > Margin:
		return No
	case difference.High < 0 && ratio.Low >= 1/Margin && ratio.High <= Margin:
		return Yes
	}
	return Inconclusive
}

func suppression(p Probe) float64 { return p.Suppression }

func outcome(seeds []Probe) *Outcome {
	of := func(measure func(Probe) float64) Interval { return Mean(paired(seeds, nil, measure)) }
	return &Outcome{
		Suppression: of(suppression), Accuracy: of(func(p Probe) float64 { return p.Accuracy }),
		Expected: of(func(p Probe) float64 { return p.Expected }), Unexpected: of(func(p Probe) float64 { return p.Unexpected }),
	}
}

// paired returns a measure for each seed, less that of the others if there are any.
func paired(seeds, others []Probe, measure func(Probe) float64) []float64 {
	values := make([]float64, len(seeds))
	for i, p := range seeds {
		if values[i] = measure(p); others != nil {
			values[i] -= measure(others[i])
		}
	}
	return values
}

package verdict

import (
	"math"
	"slices"
)

// The questions that have verdicts.
const (
	Prediction1 = "prediction 1"
	IndexOf     = "index"  // of a contrast
	ChangeOf    = "change" // of that index from the reference's
)

// Need is a row of the table "power": the size of a study that reaches one verdict.
type Need struct {
	Question string `parquet:"question,dict"`
	Contrast string `parquet:"contrast,dict"`
	Arm      string `parquet:"arm,dict"`
	Layer    string `parquet:"layer,dict"`
	// Neurons and Trials are the [Recording].
	Neurons int64 `parquet:"recorded_neurons"`
	Trials  int64 `parquet:"recorded_trials"`
	// Verdict is the one that the run's means point to, and Power the chance
	// of reaching it with as many seeds as the run had.
	Verdict string  `parquet:"verdict,dict"`
	Power   float64 `parquet:"power"`
	// Seeds is how many reach the target if each goes through every arm, and
	// Animals how many in each arm if each goes through one.
	Seeds   *int64 `parquet:"seeds,optional"`
	Animals *int64 `parquet:"animals_per_arm,optional"`
}

// Pilot is a finished protocol, from which larger or poorer studies are planned.
type Pilot struct {
	Probes           []Probe
	Contrasts        []Contrast
	Spreads          []Spread
	Stage, Reference string
	// Target is the chance with which a study is to reach a verdict.
	Target     float64
	Recordings []Recording
}

// Needs estimates the studies for every verdict that two or more seeds bear on:
// with everything recorded, and then for each of the recordings.
func (pilot Pilot) Needs() (needs []Need) {
	p := &planner{deviations: map[int][]float64{}}
	for _, recording := range slices.Concat([]Recording{{}}, pilot.Recordings) {
		e := estimate{Pilot: pilot, planner: p, recording: recording, spreads: map[site][]Spread{}}
		for _, s := range pilot.Spreads {
			if (Recording{s.Neurons, s.Recorded}) == recording {
				at := site{condition{s.Arm, s.Dose}, s.Measure, s.Layer}
				e.spreads[at] = append(e.spreads[at], s)
			}
		}
		needs = slices.Concat(needs, e.contrastNeeds(), e.predictionNeeds())
	}
	return needs
}

// estimate is the planning for one recording.
type estimate struct {
	Pilot
	*planner
	recording Recording
	spreads   map[site][]Spread
}

func (e estimate) record(at site, values series) recorded {
	r := recorded{series: values, spreads: e.spreads[at]}
	for _, s := range e.spreads[at] {
		r.bias += s.Bias / float64(len(e.spreads[at]))
		r.variance += s.Variance / float64(len(e.spreads[at]))
	}
	return r
}

func (e estimate) need(question string, at site, f forecast, seeds int) Need {
	return Need{
		Question: question,
		Contrast: at.contrast,
		Arm:      at.arm,
		Layer:    at.layer,
		Neurons:  e.recording.Neurons,
		Trials:   e.recording.Trials,
		Verdict:  f.verdict,
		Power:    f.chance(study{size: seeds}),
		Seeds:    f.least(e.Target, false),
		Animals:  f.least(e.Target, true),
	}
}

func (e estimate) contrastNeeds() (needs []Need) {
	c := gatherContrasts(e.Contrasts, e.Reference)
	found := map[site][]Need{}
	for _, family := range c.families() {
		var indices, changes []quantity
		var compared []site
		for _, at := range family {
			indices = append(indices, e.record(at, c.indices(at)).quantity())
			other, ok := c.against(at)
			if own, reference := c.paired(at, other); ok && len(own.values) > 1 {
				changes = append(changes, e.record(at, own).quantityAgainst(e.record(other, reference)))
				compared = append(compared, at)
			}
		}
		add := func(question string, sites []site, quantities []quantity) {
			shareAlpha(quantities, -LeastIndex, LeastIndex)
			for i, at := range sites {
				found[at] = append(found[at], e.need(question, at, e.forecastDirection(quantities[i]), len(c.rows[at])))
			}
		}
		add(IndexOf, family, indices)
		add(ChangeOf, compared, changes)
	}
	for _, at := range c.sites {
		needs = append(needs, found[at]...)
	}
	return needs
}

func (e estimate) predictionNeeds() []Need {
	conditions, found := gather(endpointsByLayer(e.Probes, e.Stage))
	var wholes, layers []site
	for _, c := range conditions {
		paired := found[c].less(found[condition{arm: e.Reference}], suppression)
		if e.Reference == "" || c.arm == e.Reference || c.dose != "" || len(paired) < 2 {
			continue
		}
		wholes = append(wholes, site{condition: c, layer: All})
		for _, p := range found[c][0] {
			layers = append(layers, site{condition: c, layer: p.Layer})
		}
	}
	return slices.Concat(e.predictionFamily(wholes, found), e.predictionFamily(layers, found))
}

func (e estimate) predictionFamily(family []site, found map[condition]replicates) (needs []Need) {
	record := func(at site, name string, measure func(Probe) float64) recorded {
		seeds := found[at.condition]
		if at.layer != All {
			seeds = seeds.in(at.layer)
		}
		values := series{values: seeds.values(measure)}
		for _, layers := range seeds {
			values.seeds = append(values.seeds, layers[0].Seed)
		}
		at.contrast = name
		return e.record(at, values)
	}
	compare := func(name string, measure func(Probe) float64) (quantities []quantity) {
		for _, at := range family {
			reference := site{condition: condition{arm: e.Reference}, layer: at.layer}
			quantities = append(quantities, record(at, name, measure).quantityAgainst(record(reference, name, measure)))
		}
		return quantities
	}
	differences := compare(SuppressionMeasure, suppression)
	logRatios := compare(EarlyMeasure, func(p Probe) float64 { return LogNorm(p.EarlyUnexpected) })
	shareAlpha(differences, -LeastImpairment)
	shareAlpha(logRatios, -math.Log(Margin), math.Log(Margin))
	for i, at := range family {
		if !math.IsNaN(differences[i].mean + logRatios[i].mean) {
			needs = append(needs, e.need(Prediction1, at, e.forecastPrediction(differences[i], logRatios[i]), len(found[at.condition])))
		}
	}
	return needs
}

// LogNorm returns the logarithm of a norm of activity, which is finite for a silent layer too.
func LogNorm(norm float64) float64 { return math.Log(max(norm, silence)) }

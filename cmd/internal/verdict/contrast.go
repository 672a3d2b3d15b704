package verdict

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Place says where in a run a row was measured. A run without arms, and the
// baseline just before a fork, have no arm.
type Place struct {
	Seed  int64  `parquet:"seed"`
	Arm   string `parquet:"arm,dict"`
	Dose  string `parquet:"dose,dict"`
	Stage string `parquet:"stage,dict"`
	// Trials counts the stimuli since the fork.
	Trials int64 `parquet:"trials"`
	// Endpoint is set for a test, a baseline, and the probe at which arms are compared.
	Endpoint bool `parquet:"endpoint"`
}

// Contrast is a row of the table "contrasts": one layer's responses in two
// conditions, in one network. A layer that is silent in both has no row. The layer
// [All] has the others' means, and all their neurons.
type Contrast struct {
	Place
	Contrast        string `parquet:"contrast,dict"`
	FirstCondition  string `parquet:"first_condition,dict"`
	SecondCondition string `parquet:"second_condition,dict"`
	// Matched is false if the conditions show different classes of stimuli, and no blank.
	Matched bool `parquet:"matched"`
	// Fewest counts the trials of the condition that has fewer.
	Fewest int64   `parquet:"fewest_trials"`
	Layer  string  `parquet:"layer,dict"`
	First  float64 `parquet:"first"`
	Second float64 `parquet:"second"`
	// Index is (first - second) / (first + second), with its 95% interval over trials.
	Index float64 `parquet:"index"`
	Low   float64 `parquet:"low"`
	High  float64 `parquet:"high"`
	// Of so many neurons, these were found higher and lower in the first condition.
	Neurons int64 `parquet:"neurons"`
	Higher  int64 `parquet:"higher"`
	Lower   int64 `parquet:"lower"`
}

// Direction is the verdict on an index, or on a difference of two.
type Direction string

// The directions.
const (
	Higher    Direction = "higher"
	Lower     Direction = "lower"
	Equal     Direction = "equal"
	Undecided Direction = Direction(Inconclusive)
)

// LeastIndex is the index that counts as a difference: about a tenth of the response.
const LeastIndex = 0.05

// directionOf takes no failure to show a difference for equality.
func directionOf(i Interval) Direction {
	switch {
	case i.Low > LeastIndex:
		return Higher
	case i.High < -LeastIndex:
		return Lower
	case i.Low >= -LeastIndex && i.High <= LeastIndex:
		return Equal
	}
	return Undecided
}

// Finding is a contrast in one layer of one arm, at the endpoint, across seeds.
type Finding struct {
	Arm      string `json:"arm,omitempty"`
	Dose     string `json:"dose,omitempty"`
	Contrast string `json:"contrast"`
	// Conditions are the first and the second.
	Conditions [2]string `json:"conditions"`
	Matched    bool      `json:"matched"`
	Layer      string    `json:"layer"`
	Seeds      int       `json:"seeds"`
	// Fewest is the least number of trials that a condition has in any seed.
	Fewest int64 `json:"fewest_trials"`
	// Index has its interval over seeds. For a single network it is over trials,
	// and gives no verdict. Nor does a dose get one.
	Index   Interval  `json:"index"`
	Verdict Direction `json:"verdict,omitempty"`
	// Difference is the index less that of the reference arm, paired by seed.
	Difference Interval  `json:"difference,omitzero"`
	Change     Direction `json:"change,omitempty"`
	// These are the shares of neurons that were found higher and lower.
	HigherNeurons float64 `json:"higher_neurons"`
	LowerNeurons  float64 `json:"lower_neurons"`
}

// site is what a finding is about.
type site struct {
	condition
	contrast, layer string
}

// series is a measure in each seed, in their order.
type series struct {
	seeds  []int64
	values []float64
}

// shared returns the values of two series in the seeds that both have.
func (s series) shared(other series) (own, others []float64) {
	for i, seed := range s.seeds {
		if j, both := slices.BinarySearch(other.seeds, seed); both {
			own = append(own, s.values[i])
			others = append(others, other.values[j])
		}
	}
	return own, others
}

func (s series) less(other series) []float64 {
	differences, others := s.shared(other)
	for i := range differences {
		differences[i] -= others[i]
	}
	return differences
}

// contrasts holds the rows of the endpoint by their site, in the order of their seeds.
type contrasts struct {
	sites     []site
	layers    []string // without [All]
	rows      map[site][]Contrast
	reference string
}

func gatherContrasts(rows []Contrast, reference string) contrasts {
	c := contrasts{rows: map[site][]Contrast{}, reference: reference}
	for _, row := range rows {
		if !row.Endpoint {
			continue
		}
		at := site{condition{row.Arm, row.Dose}, row.Contrast, row.Layer}
		if c.rows[at] == nil {
			c.sites = append(c.sites, at)
		}
		if row.Layer != All && !slices.Contains(c.layers, row.Layer) {
			c.layers = append(c.layers, row.Layer)
		}
		c.rows[at] = append(c.rows[at], row)
	}
	for _, seeds := range c.rows {
		slices.SortFunc(seeds, func(a, b Contrast) int { return cmp.Compare(a.Seed, b.Seed) })
	}
	return c
}

func (c contrasts) indices(at site) (s series) {
	for _, row := range c.rows[at] {
		s.add(row.Seed, row.Index)
	}
	return s
}

// paired returns the indices of two sites in the seeds that both have. A mean
// over layers takes only those that respond at both.
func (c contrasts) paired(at, other site) (own, others series) {
	for _, row := range c.rows[at] {
		match, both := c.inSeed(other, row.Seed)
		if !both {
			continue
		}
		a, b := []float64{row.Index}, []float64{match.Index}
		if at.layer == All && len(c.layers) > 0 {
			a, b = c.sharedLayers(at, other, row.Seed)
		}
		if len(a) > 0 {
			own.add(row.Seed, stat.Mean(a, nil))
			others.add(row.Seed, stat.Mean(b, nil))
		}
	}
	return own, others
}

func (s *series) add(seed int64, value float64) {
	s.seeds = append(s.seeds, seed)
	s.values = append(s.values, value)
}

func (c contrasts) inSeed(at site, seed int64) (Contrast, bool) {
	i, found := slices.BinarySearchFunc(c.rows[at], seed, func(row Contrast, seed int64) int { return cmp.Compare(row.Seed, seed) })
	if !found {
		return Contrast{}, false
	}
	return c.rows[at][i], true
}

// sharedLayers returns the indices of the layers that respond at two sites in one seed.
func (c contrasts) sharedLayers(at, other site, seed int64) (own, others []float64) {
	for _, layer := range c.layers {
		at.layer = layer
		other.layer = layer
		a, hasOwn := c.inSeed(at, seed)
		b, hasOther := c.inSeed(other, seed)
		if hasOwn && hasOther {
			own = append(own, a.Index)
			others = append(others, b.Index)
		}
	}
	return own, others
}

func (c contrasts) differences(at, other site) []float64 {
	own, others := c.paired(at, other)
	return own.less(others)
}

// against returns the site in the reference arm with which one is compared, if any.
func (c contrasts) against(at site) (site, bool) {
	other := site{condition{arm: c.reference}, at.contrast, at.layer}
	isArm := at.arm != "" && at != other
	return other, isArm && c.reference != "" && c.rows[other] != nil
}

// families groups the sites that get verdicts. Holm's correction is within a
// contrast: across arms for the mean over layers, and across arms and layers otherwise.
func (c contrasts) families() map[site][]site {
	families := map[site][]site{}
	for _, at := range c.sites {
		family := site{contrast: at.contrast}
		if at.layer == All {
			family.layer = All
		}
		if at.dose == "" && len(c.rows[at]) > 1 {
			families[family] = append(families[family], at)
		}
	}
	return families
}

// JudgeContrasts returns a finding for each arm, contrast and layer that has rows at the endpoint.
func JudgeContrasts(rows []Contrast, reference string) (findings []*Finding) {
	c := gatherContrasts(rows, reference)
	found := map[site]*Finding{}
	for _, at := range c.sites {
		found[at] = c.describe(at)
		findings = append(findings, found[at])
	}
	for _, family := range c.families() {
		var indices, differences [][]float64
		var compared []*Finding
		for _, at := range family {
			indices = append(indices, c.indices(at).values)
			if other, ok := c.against(at); ok {
				differences = append(differences, c.differences(at, other))
				compared = append(compared, found[at])
			}
		}
		for i, index := range Holm(indices, -LeastIndex, LeastIndex) {
			found[family[i]].Index = index.cut(Indices)
			found[family[i]].Verdict = directionOf(index)
		}
		for i, difference := range Holm(differences, -LeastIndex, LeastIndex) {
			compared[i].Difference = difference.cut(indexDifferences)
			compared[i].Change = directionOf(difference)
		}
	}
	return findings
}

// describe returns a finding without verdicts.
func (c contrasts) describe(at site) *Finding {
	rows := c.rows[at]
	f := &Finding{
		Arm:        at.arm,
		Dose:       at.dose,
		Contrast:   at.contrast,
		Conditions: [2]string{rows[0].FirstCondition, rows[0].SecondCondition},
		Matched:    true,
		Layer:      at.layer,
		Seeds:      len(rows),
		Fewest:     rows[0].Fewest,
		Index:      Mean(c.indices(at).values).Within(Indices),
	}
	if len(rows) == 1 {
		f.Index = Interval{rows[0].Index, rows[0].Low, rows[0].High, 1 - Alpha}
	}
	if other, ok := c.against(at); ok {
		f.Difference = Mean(c.differences(at, other)).cut(indexDifferences)
	}
	for _, row := range rows {
		f.Matched = f.Matched && row.Matched
		f.Fewest = min(f.Fewest, row.Fewest)
		f.HigherNeurons += float64(row.Higher) / float64(row.Neurons) / float64(len(rows))
		f.LowerNeurons += float64(row.Lower) / float64(row.Neurons) / float64(len(rows))
	}
	return f
}

package verdict

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxSeeds is the largest study that is considered.
const MaxSeeds = 1000

// Recording is how much of a network a study sees: so many neurons of each
// layer, in so many trials of each condition. The zero value is everything.
type Recording struct{ Neurons, Trials int64 }

// Spread says how a partial recording moves a measure of one network.
type Spread struct {
	Place
	// Measure is a contrast, or one of the two that Prediction 1 rests on.
	Measure  string  `parquet:"measure,dict"`
	Layer    string  `parquet:"layer,dict"`
	Neurons  int64   `parquet:"neurons"`
	Recorded int64   `parquet:"recorded_trials"`
	Bias     float64 `parquet:"bias"`
	Variance float64 `parquet:"variance"`
	// Errors has how far each of some recordings moved it.
	Errors []float64 `parquet:"errors"`
}

// The measures of Prediction 1. No contrast can have such a name.
const (
	SuppressionMeasure = "suppression index"
	EarlyMeasure       = "log early unexpected"
)

// quantity is a measure whose mean over networks a study estimates.
type quantity struct {
	mean float64
	// paired is its variance from one seed to the next.
	paired float64
	// apart has the variances within each of the groups that it compares, if
	// those are different animals. The second is zero if there is but one group.
	apart [2]float64
	// alpha is the error rate that Holm's procedure will leave it.
	alpha float64
}

// recorded is a measure's values across seeds, with what a recording adds to them.
type recorded struct {
	series
	bias, variance float64
	spreads        []Spread
}

// covariance is what the recordings of two arms share, since they have the same neurons.
func (r recorded) covariance(other recorded) (covariance float64) {
	for _, own := range r.spreads {
		i := slices.IndexFunc(other.spreads, func(s Spread) bool { return s.Seed == own.Seed })
		if i >= 0 && len(own.Errors) > 0 && len(own.Errors) == len(other.spreads[i].Errors) {
			covariance += stat.Covariance(own.Errors, other.spreads[i].Errors, nil) / float64(len(r.spreads))
		}
	}
	return covariance
}

func (r recorded) quantity() quantity {
	mean, variance := stat.MeanVariance(r.values, nil)
	variance += r.variance
	return quantity{mean: mean + r.bias, paired: variance, apart: [2]float64{variance, 0}}
}

// quantityAgainst returns the difference from another arm.
func (r recorded) quantityAgainst(other recorded) quantity {
	own, others := r.shared(other.series)
	mean, variance := stat.MeanVariance(r.less(other.series), nil)
	return quantity{
		mean:   mean + r.bias - other.bias,
		paired: variance + max(0, r.variance+other.variance-2*r.covariance(other)),
		apart:  [2]float64{stat.Variance(own, nil) + r.variance, stat.Variance(others, nil) + other.variance},
	}
}

// shareAlpha gives each quantity of a family its error rate. By the time that a
// study can decide one, it has decided those that lie further from the bounds,
// and Holm's procedure divides the rate among the rest.
func shareAlpha(family []quantity, bounds ...float64) {
	var distances []float64
	for _, e := range family {
		nearest := math.Inf(1)
		for _, bound := range bounds {
			nearest = min(nearest, math.Abs(e.mean-bound))
		}
		distances = append(distances, nearest/math.Sqrt(e.paired))
	}
	for i := range family {
		further := 0
		for _, distance := range distances {
			if distance > distances[i] {
				further++
			}
		}
		family[i].alpha = Alpha / float64(len(family)-further)
	}
}

// study is a number of seeds, or else of animals in each arm.
type study struct {
	size  int
	apart bool
}

// planner works out chances. It remembers what takes a search.
type planner struct {
	// deviations has, for each number of degrees of freedom, equally likely
	// ratios of a sample's deviation to the true one.
	deviations map[int][]float64
}

func (p *planner) deviationRatios(freedom int) []float64 {
	const steps = 64
	if p.deviations[freedom] == nil {
		chiSquared := distuv.ChiSquared{K: float64(freedom)}
		for step := range steps {
			quantile := chiSquared.Quantile((float64(step) + 0.5) / steps)
			p.deviations[freedom] = append(p.deviations[freedom], math.Sqrt(quantile/float64(freedom)))
		}
	}
	return p.deviations[freedom]
}

// chance returns that with which a study's interval of a quantity lies between two bounds.
func (p *planner) chance(e quantity, s study, low, high float64) (chance float64) {
	variance := e.paired
	freedom := s.size - 1
	if s.apart {
		a, b := e.apart[0], e.apart[1]
		variance = a + b
		if variance > 0 {
			freedom = int(float64(freedom) * (a + b) * (a + b) / (a*a + b*b) * (1 + 1e-12)) // after Welch
		}
	}
	mean := distuv.Normal{Mu: e.mean, Sigma: max(math.Sqrt(variance/float64(s.size)), 1e-12)}
	t := critical(distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}, e.alpha)
	ratios := p.deviationRatios(freedom)
	for _, ratio := range ratios {
		half := t * ratio * mean.Sigma
		chance += max(0, mean.CDF(high-half)-mean.CDF(low+half)) / float64(len(ratios))
	}
	return chance
}

// forecast is the verdict that enough networks would give, with its chance in a study.
type forecast struct {
	verdict string
	chance  func(study) float64
}

func (p *planner) forecastDirection(e quantity) forecast {
	direction := directionOf(Interval{Low: e.mean, High: e.mean})
	bounds := map[Direction][2]float64{
		Higher: {LeastIndex, math.Inf(1)},
		Lower:  {math.Inf(-1), -LeastIndex},
		Equal:  {-LeastIndex, LeastIndex},
	}[direction]
	return forecast{string(direction), func(s study) float64 { return p.chance(e, s, bounds[0], bounds[1]) }}
}

// forecastPrediction takes the errors of the two measures to be independent.
func (p *planner) forecastPrediction(difference, logRatio quantity) forecast {
	margin := math.Log(Margin)
	answer := decide(Interval{Low: difference.mean, High: difference.mean}, Interval{Low: logRatio.mean, High: logRatio.mean}.exp())
	return forecast{string(answer), func(s study) float64 {
		if answer == Yes {
			return p.chance(difference, s, math.Inf(-1), -LeastImpairment) * p.chance(logRatio, s, -margin, margin)
		}
		unimpaired := p.chance(difference, s, -LeastImpairment, math.Inf(1))
		changed := p.chance(logRatio, s, math.Inf(-1), -margin) + p.chance(logRatio, s, margin, math.Inf(1))
		return 1 - (1-unimpaired)*(1-changed)
	}}
}

// least returns the smallest study that reaches a chance, or nil if none up to [MaxSeeds] does.
func (f forecast) least(target float64, apart bool) *int64 {
	const fewest = 2
	size := fewest + sort.Search(MaxSeeds-fewest+1, func(i int) bool { return f.chance(study{fewest + i, apart}) >= target })
	if size > MaxSeeds {
		return nil
	}
	return new(int64(size))
}

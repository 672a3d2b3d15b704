package verdict

import "math"

// Range is the values that a measure can take.
type Range struct{ Least, Most float64 }

// The ranges of etasim's measures.
var (
	Anything = Range{math.Inf(-1), math.Inf(1)}
	Sizes    = Range{0, math.Inf(1)} // activity, rates and losses
	Shares   = Range{0, 1}           // accuracy
	Indices  = Range{-1, 1}          // suppression, cosines and τ

	indexDifferences = Range{-2, 2}
)

// Within turns a t interval into one that stays inside a range. It is the t
// interval of the mean's logit, or of its logarithm if the range has no upper
// end, by the delta method. Far from the ends it hardly differs from the plain one.
func (i Interval) Within(r Range) Interval {
	if r == Anything || math.IsNaN(i.Low) {
		return i
	}
	half := (i.High - i.Low) / 2
	below := i.Mean - r.Least
	above := r.Most - i.Mean
	switch {
	case !(below > 0 && above > 0):
		return i.cut(r)
	case math.IsInf(r.Most, 1):
		i.Low = r.Least + below*math.Exp(-half/below)
		i.High = r.Least + below*math.Exp(half/below)
	default:
		logit := math.Log(below / above)
		spread := half * (1/below + 1/above)
		i.Low = r.Least + (r.Most-r.Least)/(1+math.Exp(spread-logit))
		i.High = r.Least + (r.Most-r.Least)/(1+math.Exp(-spread-logit))
	}
	return i
}

// cut drops the part of an interval that the measure cannot take. That leaves
// its coverage, and any test that rests on it, as they were.
func (i Interval) cut(r Range) Interval {
	i.Low = max(i.Low, r.Least)
	i.High = min(i.High, r.Most)
	return i
}

// exp turns the interval of a logarithm into that of its argument.
func (i Interval) exp() Interval {
	return Interval{math.Exp(i.Mean), math.Exp(i.Low), math.Exp(i.High), i.Confidence}
}

// Proportion returns a share that was observed in n trials, with Wilson's 95% interval.
func Proportion(share float64, n int) Interval {
	const z = 1.959964
	spread := z * z / float64(n)
	centre := (share + spread/2) / (1 + spread)
	half := math.Sqrt(spread*share*(1-share)+spread*spread/4) / (1 + spread)
	return Interval{share, centre - half, centre + half, 1 - Alpha}.cut(Shares)
}

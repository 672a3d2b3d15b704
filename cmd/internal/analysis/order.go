package analysis

import (
	"cmp"
	"math"
	"slices"
)

// The orders of a cascade.
const (
	BottomUp     = "bottom-up"
	TopDown      = "top-down"
	Unordered    = "neither"
	Inconclusive = "inconclusive"
)

const (
	// leastTau is the size of Kendall's τ from which layers count as ordered.
	leastTau = 0.5
	// fewestLayers must respond for an order. Any two are in some order.
	fewestLayers = 3
	// leastSizeRatio is by how much the largest response must exceed the smallest.
	leastSizeRatio = 1.25
)

// Order is a row of the table "orders". Tau is Kendall's τ between a measure
// and depth, signed so that 1 is bottom-up: lower layers earlier, steeper or
// larger. It takes the layers with a clear response, if those are at least
// three and more than half. Its interval is over stimuli, and often has no width.
type Order struct {
	Cascade string  `parquet:"cascade,dict"`
	Measure string  `parquet:"measure,dict"`
	Tau     float64 `parquet:"tau"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
	Order   string  `parquet:"order,dict"`
	Layers  int     `parquet:"layers"`
}

// OrderOfMeans orders curves of one sample each, which hold times.
func OrderOfMeans(curves []*Curve) Order {
	var times []draws
	for _, c := range curves {
		times = append(times, bootstrap(func(blocks []int) float64 { return c.meanOf(blocks)[0] }))
	}
	return orderOfTimes(times, 0)
}

// orderOfSizes counts a larger response as an earlier one.
func orderOfSizes(layers []draws) Order {
	var ranks []draws
	for _, sizes := range layers {
		rank := make(draws, len(sizes))
		for draw, size := range sizes {
			rank[draw] = -math.Log(size)
		}
		ranks = append(ranks, rank)
	}
	return orderOfTimes(ranks, math.Log(leastSizeRatio))
}

// orderOfTimes finds no order among times that all lie within leastSpread.
func orderOfTimes(layers []draws, leastSpread float64) Order {
	responding := slices.DeleteFunc(slices.Clone(layers), func(d draws) bool { return !d.known() })
	o := Order{Tau: math.NaN(), Low: math.NaN(), High: math.NaN(), Order: Inconclusive, Layers: len(responding)}
	if len(responding) < fewestLayers || 2*len(responding) <= len(layers) {
		return o
	}
	var taus, spreads draws
	for draw := range 1 + resamples {
		var times []float64
		for _, d := range responding {
			times = append(times, d[draw])
		}
		taus = append(taus, kendall(times))
		spreads = append(spreads, slices.Max(times)-slices.Min(times))
	}
	tau, spread := taus.interval(), spreads.interval()
	o.Tau, o.Low, o.High = tau.Mean, tau.Low, tau.High
	switch {
	case spread.High < leastSpread || tau.Low > -leastTau && tau.High < leastTau:
		o.Order = Unordered
	case spread.Low >= leastSpread && tau.Low >= leastTau:
		o.Order = BottomUp
	case spread.Low >= leastSpread && tau.High <= -leastTau:
		o.Order = TopDown
	}
	return o
}

// kendall returns τ between values and their places. Ties count for neither side.
func kendall(values []float64) float64 {
	sum := 0
	for i, value := range values {
		for _, later := range values[i+1:] {
			sum += cmp.Compare(later, value)
		}
	}
	return float64(2*sum) / float64(len(values)*(len(values)-1))
}

// find returns the order of a cascade by a measure.
func find(orders []Order, cascade, measure string) Order {
	for _, o := range orders {
		if o.Cascade == cascade && o.Measure == measure {
			return o
		}
	}
	return orderOfTimes(nil, 0)
}

package analysis

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/sim"
)

// The measures of a cascade. Times count from its first sample.
const (
	Onset     = "onset_ms"          // at which a response last passes 5% of its amplitude on its way to half
	HalfRise  = "half_rise_ms"      // at which it first reaches half
	PeakSlope = "peak_slope_per_ms" // its steepest rise from one sample to the next
	Amplitude = "amplitude"         // its greatest value
)

// Measures lists them.
var Measures = [...]string{Onset, HalfRise, PeakSlope, Amplitude}

// The orders of a cascade.
const (
	BottomUp     = "bottom-up"
	TopDown      = "top-down"
	Unordered    = "neither"
	Inconclusive = "inconclusive"
)

const (
	resamples = 400
	// ordered is the size of Kendall's τ from which layers count as ordered.
	ordered = 0.5
	// clearance is how many standard errors an amplitude must have, and
	// fewestBlocks how many blocks must have observations, for a response.
	clearance, fewestBlocks = 5, 5
)

// Timing is a row of the table "cascades": one measure in one layer, with its
// 95% bootstrap interval. A layer without a clear response has NaN.
type Timing struct {
	Cascade string  `parquet:"cascade,dict"`
	Measure string  `parquet:"measure,dict"`
	Layer   string  `parquet:"layer,dict"`
	Mean    float64 `parquet:"mean"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
}

// Order is a row of the table "orders". Tau is Kendall's τ between a measure
// and depth, signed so that 1 is bottom-up: lower layers earlier, steeper or
// larger. It takes the layers with a clear response, if those are more than half.
type Order struct {
	Cascade string  `parquet:"cascade,dict"`
	Measure string  `parquet:"measure,dict"`
	Tau     float64 `parquet:"tau"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
	Order   string  `parquet:"order,dict"`
	Layers  int     `parquet:"layers"`
}

// Rise turns a curve into its change since the first sample.
func Rise(curve []float64) {
	for sample := len(curve) - 1; sample >= 0; sample-- {
		curve[sample] -= curve[0]
	}
}

// Fall turns a curve into how far it is below its highest value so far.
func Fall(curve []float64) {
	peak := curve[0]
	for sample, value := range curve {
		peak = max(peak, value)
		curve[sample] = peak - value
	}
}

// Cascade measures how a response, which shape makes of each curve, passes
// through the layers. They are listed from the bottom, and sampled every h ms.
func Cascade(name string, layers []string, curves []*Curve, h float64, shape func([]float64)) (timings []Timing, orders []Order) {
	// By measure and layer: the whole sample's value, then those of the resamples.
	var values [len(Measures)][][]float64
	for _, curve := range curves {
		measured := bootstrap(curve, h, shape)
		for m := range Measures {
			values[m] = append(values[m], measured[m])
		}
	}
	for m, measure := range Measures {
		for layer, draws := range values[m] {
			low, high := percentiles(draws[1:])
			timings = append(timings, Timing{name, measure, layers[layer], draws[0], low, high})
		}
		order := orderOf(values[m], measure == PeakSlope || measure == Amplitude)
		order.Cascade, order.Measure = name, measure
		orders = append(orders, order)
	}
	return timings, orders
}

// OrderOfMeans orders curves of one sample each, which hold times.
func OrderOfMeans(curves []*Curve) Order {
	values := make([][]float64, len(curves))
	for layer, c := range curves {
		for draw := range 1 + resamples {
			values[layer] = append(values[layer], c.Mean(resample(draw)...)[0])
		}
	}
	return orderOf(values, false)
}

// orderOf takes each layer's draws of a time, or of a size.
func orderOf(layers [][]float64, size bool) Order {
	responding := slices.DeleteFunc(slices.Clone(layers), func(draws []float64) bool { return slices.ContainsFunc(draws, math.IsNaN) })
	taus, byLayer := slices.Repeat([]float64{math.NaN()}, 1+resamples), make([]float64, len(responding))
	for draw := 0; 2*len(responding) > len(layers) && draw < len(taus); draw++ {
		for layer, draws := range responding {
			if byLayer[layer] = draws[draw]; size {
				byLayer[layer] = -draws[draw]
			}
		}
		taus[draw] = kendall(byLayer)
	}
	low, high := percentiles(taus[1:])
	return Order{Tau: taus[0], Low: low, High: high, Order: OrderOf(low, high), Layers: len(responding)}
}

// resample returns the blocks of a draw, or none for draw 0, which is the whole.
// They are the same for every curve, as its blocks hold the same stimuli.
func resample(draw int) (blocks []int) {
	for i := 0; draw > 0 && i < Blocks; i++ {
		blocks = append(blocks, sim.Seed(int64(draw)).At(int64(i)).Below(Blocks))
	}
	return blocks
}

// OrderOf names the order that an interval of τ shows.
func OrderOf(low, high float64) string {
	switch {
	case low >= ordered:
		return BottomUp
	case high <= -ordered:
		return TopDown
	case low > -ordered && high < ordered:
		return Unordered
	}
	return Inconclusive
}

func bootstrap(c *Curve, h float64, shape func([]float64)) (values [len(Measures)][]float64) {
	whole, variance := c.Mean(), 0.0
	shape(whole)
	for draw := range 1 + resamples {
		curve := c.Mean(resample(draw)...)
		shape(curve)
		for sample, value := range curve {
			variance += (value - whole[sample]) * (value - whole[sample]) / float64(resamples*len(curve))
		}
		for m, value := range measure(curve, h) {
			values[m] = append(values[m], value)
		}
	}
	filled := len(slices.DeleteFunc(slices.Clone(c.Counts[:]), func(count float64) bool { return count == 0 }))
	if !(slices.Max(whole) > clearance*math.Sqrt(variance)) || filled < fewestBlocks {
		for m := range values {
			values[m] = slices.Repeat([]float64{math.NaN()}, 1+resamples)
		}
	}
	return values
}

// measure takes a response that starts at zero, and interpolates between samples.
func measure(response []float64, h float64) [len(Measures)]float64 {
	amplitude, slope := slices.Max(response), 0.0
	if !(amplitude > 0) {
		return [...]float64{math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	}
	for sample := 1; sample < len(response); sample++ {
		slope = max(slope, (response[sample]-response[sample-1])/h)
	}
	half := slices.IndexFunc(response, func(value float64) bool { return value >= amplitude/2 })
	crossing := func(level float64) float64 {
		after := half
		for response[after-1] >= level {
			after--
		}
		return h * (float64(after) - (response[after]-level)/(response[after]-response[after-1]))
	}
	return [...]float64{crossing(amplitude / 20), crossing(amplitude / 2), slope, amplitude}
}

// kendall returns τ between values and their places. Ties count for neither
// side. With fewer than two values it is NaN.
func kendall(values []float64) float64 {
	sum := 0
	for i, value := range values {
		for _, later := range values[i+1:] {
			sum += cmp.Compare(later, value)
		}
	}
	return float64(2*sum) / float64(len(values)*(len(values)-1))
}

func percentiles(draws []float64) (low, high float64) {
	if slices.ContainsFunc(draws, math.IsNaN) {
		return math.NaN(), math.NaN()
	}
	draws = slices.Sorted(slices.Values(draws))
	return stat.Quantile(0.025, stat.Empirical, draws, nil), stat.Quantile(0.975, stat.Empirical, draws, nil)
}

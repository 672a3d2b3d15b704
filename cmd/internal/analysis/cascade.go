package analysis

import (
	"math"
	"slices"
)

// The measures of a cascade. A response that is a fall counts as the rise of its depth.
const (
	Onset     = "onset_ms"          // at which a response last passes 5% of its amplitude on its way to half
	HalfRise  = "half_rise_ms"      // at which it first reaches half
	PeakSlope = "peak_slope_per_ms" // its steepest rise from one sample to the next
	Amplitude = "amplitude"         // its greatest value
)

// Measures lists them.
var Measures = [...]string{Onset, HalfRise, PeakSlope, Amplitude}

const (
	// clearance is how many standard errors the amplitude of a response must have.
	clearance = 5
	// fewestBlocks is how many blocks must have observations to estimate that error.
	fewestBlocks = 5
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

// Shape turns a curve, in place, into a response that starts at zero.
type Shape func(curve []float64)

// Rise is the change since the first sample.
func Rise(curve []float64) {
	first := curve[0]
	for sample := range curve {
		curve[sample] -= first
	}
}

// Fall is how far a curve is below its highest value so far.
func Fall(curve []float64) {
	peak := curve[0]
	for sample, value := range curve {
		peak = max(peak, value)
		curve[sample] = peak - value
	}
}

// lastingRise is how far a curve has risen for good from its lowest value. A
// bump from which it comes back down does not count.
func lastingRise(curve []float64) {
	for sample := len(curve) - 2; sample >= 0; sample-- {
		curve[sample] = min(curve[sample], curve[sample+1])
	}
	Rise(curve)
}

// lastingFall is how far a curve has fallen for good from its peak.
func lastingFall(curve []float64) {
	for sample := range curve {
		curve[sample] = -curve[sample]
	}
	lastingRise(curve)
}

// Cascade is a response that passes through layers, or through brain areas.
type Cascade struct {
	Name string
	// Layers are listed from the bottom, with a curve for each.
	Layers []string
	Curves []*Curve
	// Start is the time of the first sample and Step that between two, in milliseconds.
	Start, Step float64
	Shape       Shape
	// Least, if set, is each layer's least amplitude that counts as a response.
	Least []float64
}

// Measure returns each layer's measures, and the layers' order by each measure.
func (c Cascade) Measure() (timings []Timing, orders []Order) {
	var byMeasure [len(Measures)][]draws
	for layer := range c.Curves {
		for m, d := range c.measureLayer(layer) {
			byMeasure[m] = append(byMeasure[m], d)
		}
	}
	for m, measure := range Measures {
		for layer, d := range byMeasure[m] {
			i := d.interval()
			timings = append(timings, Timing{c.Name, measure, c.Layers[layer], i.Mean, i.Low, i.High})
		}
		order := orderOfTimes(byMeasure[m], c.Step)
		if measure == PeakSlope || measure == Amplitude {
			order = orderOfSizes(byMeasure[m])
		}
		order.Cascade = c.Name
		order.Measure = measure
		orders = append(orders, order)
	}
	return timings, orders
}

func (c Cascade) measureLayer(layer int) (measured [len(Measures)]draws) {
	curve := c.Curves[layer]
	whole := curve.Mean()
	c.Shape(whole)
	variance := 0.0
	for draw := range 1 + resamples {
		response := curve.meanOf(resample(draw))
		c.Shape(response)
		for sample, value := range response {
			variance += (value - whole[sample]) * (value - whole[sample]) / float64(resamples*len(response))
		}
		for m, value := range c.measureResponse(response) {
			measured[m] = append(measured[m], value)
		}
	}
	least := clearance * math.Sqrt(variance)
	if c.Least != nil {
		least = max(least, c.Least[layer])
	}
	if !(slices.Max(whole) > least) || curve.filled() < fewestBlocks {
		for m := range measured {
			measured[m] = unknown()
		}
	}
	return measured
}

// measureResponse interpolates between samples.
func (c Cascade) measureResponse(response []float64) [len(Measures)]float64 {
	amplitude := slices.Max(response)
	if !(amplitude > 0) {
		return [...]float64{math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	}
	slope := 0.0
	for sample := 1; sample < len(response); sample++ {
		slope = max(slope, (response[sample]-response[sample-1])/c.Step)
	}
	half := slices.IndexFunc(response, func(value float64) bool { return value >= amplitude/2 })
	crossing := func(level float64) float64 {
		after := half
		for response[after-1] >= level {
			after--
		}
		overshoot := (response[after] - level) / (response[after] - response[after-1])
		return c.Start + c.Step*(float64(after)-overshoot)
	}
	return [...]float64{crossing(amplitude / 20), crossing(amplitude / 2), slope, amplitude}
}

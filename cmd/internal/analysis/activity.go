package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/verdict"
)

// The cascades of activity. Their times count from the label's onset.
const (
	// ImageResponse is the rise of activity from rest, before the label.
	ImageResponse = "image-response"
	// Divergence is the rise of the difference between negative and positive trials.
	Divergence = "divergence"
	// Surprise is the lasting rise of activity in negative trials, once the label is on.
	Surprise = "surprise"
	// Suppression is the lasting fall of activity in positive trials, once the label is on.
	Suppression = "suppression"
)

// leastResponse is the share of its mean level under the label by which a
// layer's curve must change, for that to count as a response.
const leastResponse = 0.1

// timeline says when the samples of a trial are taken.
type timeline struct {
	samples int
	onset   int // the first sample with the label
	// Sample 0 is at the time first, in milliseconds from the label's onset, and
	// the others follow at every step.
	first, step float64
}

func (t timeline) time(sample int) float64 { return t.first + float64(sample)*t.step }

// end returns the samples in the last fifth of the label's time.
func (t timeline) end() (from, to int) {
	return t.samples - max(1, (t.samples-t.onset)/5), t.samples
}

// laterHalf returns the samples in the later half of the label's time.
func (t timeline) laterHalf() (from, to int) { return (t.onset + t.samples) / 2, t.samples }

// polarized holds a measure in positive trials and in negative ones.
type polarized struct{ positive, negative *Curve }

func newPolarized(samples int) polarized { return polarized{NewCurve(samples), NewCurve(samples)} }

func (p polarized) difference() *Curve { return p.negative.minus(p.positive) }

// activity is how active each layer is through a trial. The claims about
// suppression and order rest on nothing else.
type activity struct {
	timeline
	layers []string
	// For each layer: its mean square, and the root of that, which the paper plots.
	surprises, norms []polarized
}

// suppression returns each layer's index at the end of the stimulus.
func (a *activity) suppression() (indices []verdict.Interval) {
	from, to := a.end()
	for _, surprise := range a.surprises {
		index := bootstrap(func(blocks []int) float64 {
			expected := stat.Mean(surprise.positive.meanOf(blocks)[from:to], nil)
			unexpected := stat.Mean(surprise.negative.meanOf(blocks)[from:to], nil)
			return verdict.Suppression(expected, unexpected)
		})
		indices = append(indices, index.interval())
	}
	return indices
}

// cascades returns the responses that are timed.
func (a *activity) cascades() []Cascade {
	var least []float64
	for _, norm := range a.norms {
		level := (norm.positive.Over(a.onset, a.samples).Mean + norm.negative.Over(a.onset, a.samples).Mean) / 2
		least = append(least, leastResponse*level)
	}
	cascade := func(name string, from, to int, shape Shape, of func(polarized) *Curve) Cascade {
		c := Cascade{Name: name, Layers: a.layers, Start: a.time(from), Step: a.step, Shape: shape, Least: least}
		for _, norm := range a.norms {
			c.Curves = append(c.Curves, of(norm).slice(from, to))
		}
		return c
	}
	positive := func(p polarized) *Curve { return p.positive }
	negative := func(p polarized) *Curve { return p.negative }
	surprise := cascade(Surprise, a.onset, a.samples, lastingRise, negative)
	suppression := cascade(Suppression, a.onset, a.samples, lastingFall, positive)
	// A rise or fall that any label brings is neither surprise nor suppression.
	surprise.Least = slices.Clone(least)
	suppression.Least = surprise.Least
	for layer, index := range a.suppression() {
		if !(index.Mean > leastSuppression) {
			surprise.Least[layer] = math.Inf(1)
		}
	}
	return []Cascade{
		cascade(Divergence, a.onset-1, a.samples, Rise, polarized.difference),
		surprise,
		suppression,
		cascade(ImageResponse, -1, a.onset, Rise, positive),
	}
}

func measureAll(cascades []Cascade) (timings []Timing, orders []Order) {
	for _, c := range cascades {
		t, o := c.Measure()
		timings = append(timings, t...)
		orders = append(orders, o...)
	}
	return timings, orders
}

package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/cmd/internal/verdict"
)

// The verdicts on a claim, besides [Inconclusive].
const (
	Holds = "holds"
	Fails = "fails"
)

// Claim is a row of the table "claims".
type Claim struct {
	Section  string `parquet:"section"`
	Claim    string `parquet:"claim"`
	Measured string `parquet:"measured"`
	Verdict  string `parquet:"verdict"`
}

// Side is one side of a bound.
type Side struct{ sign, bound float64 }

// Above is the side above a bound.
func Above(bound float64) Side { return Side{1, bound} }

// Below is the other.
func Below(bound float64) Side { return Side{-1, bound} }

// Beyond judges a claim that every one of some quantities is on one side of a
// bound. It holds if every interval says so, and fails if any says otherwise.
func Beyond(section, claim, what string, side Side, intervals []verdict.Interval) Claim {
	c, shown, means := Claim{Section: section, Claim: claim, Verdict: Inconclusive}, 0, []string{}
	for _, i := range intervals {
		a, b := side.sign*(i.Low-side.bound), side.sign*(i.High-side.bound)
		if means = append(means, fmt.Sprintf("%.2g", i.Mean)); min(a, b) > 0 {
			shown++
		} else if max(a, b) <= 0 {
			c.Verdict = Fails
		}
	}
	word := map[float64]string{1: "above", -1: "below"}[side.sign]
	c.Measured = fmt.Sprintf("%s: %s. Clearly %s %.2g in %d of %d.", what, strings.Join(means, ", "), word, side.bound, shown, len(intervals))
	if len(intervals) == 0 {
		c.Measured = "This network lacks what the claim is about."
	} else if shown == len(intervals) {
		c.Verdict = Holds
	}
	return c
}

// Ordered judges a claim that a cascade is bottom-up.
func Ordered(section, claim string, o Order) Claim {
	c := Claim{section, claim, "Too few layers have a clear response of this kind.", Inconclusive}
	if !math.IsNaN(o.Tau) {
		c.Measured = fmt.Sprintf("The order of %s, by %s: τ = %.2f, %s.", o.Cascade, Words(o.Measure), verdict.Interval{Mean: o.Tau, Low: o.Low, High: o.High}, o.Order)
	}
	if o.Order == BottomUp {
		c.Verdict = Holds
	} else if o.Order != Inconclusive {
		c.Verdict = Fails
	}
	return c
}

// Words names a measure without its unit.
func Words(measure string) string {
	return map[string]string{Onset: "onset", HalfRise: "half-rise", PeakSlope: "peak slope", Amplitude: "amplitude"}[measure]
}

// Prediction2 is that claim's wording.
const Prediction2 = "Prediction 2: suppression appears earlier in lower layers."

func judge(r *Results, d *dynamics, m *similarities, latents []*latent) []Claim {
	order := func(section, claim, cascade, measure string) Claim {
		return Ordered(section, claim, r.Orders[slices.IndexFunc(r.Orders, func(o Order) bool { return o.Cascade == cascade && o.Measure == measure })])
	}
	return slices.Concat(d.activityClaims(), []Claim{
		order("2.4", "Positive and negative trials diverge faster in lower layers.", Divergence, PeakSlope),
		order("2.4", "In negative trials, activity grows faster in lower layers.", Surprise, PeakSlope),
		order("2.4", "In positive trials, lower layers lead the return to low activity.", Suppression, HalfRise),
		order("E.1", Prediction2, Suppression, Onset),
		order("2.5", "Before the label, the class becomes decodable in lower layers first.", DecodingRise, HalfRise),
		order("2.5", "After the label, decodability falls in lower layers first.", DecodingFall, HalfRise),
	}, latentClaims(latents, d.Data.Classes), m.claims(), probeClaims(r.LinearProbe))
}

// late returns, for each layer that has the curve, its mean over the later half of the label's time.
func (d *dynamics) late(from int, curve func(layer string) *Curve) (intervals []verdict.Interval) {
	for _, layer := range d.Layers()[from:] {
		if c := curve(layer); c != nil {
			intervals = append(intervals, c.Over((d.cue+d.samples.Len())/2, d.samples.Len()))
		}
	}
	return intervals
}

func (d *dynamics) activityClaims() []Claim {
	of := func(measure, part, polarity string) func(string) *Curve {
		return func(layer string) *Curve { return d.curve(series{measure, layer, part}, polarity) }
	}
	excess := func(other string) func(string) *Curve {
		return func(layer string) *Curve {
			if forward, other := of(Drive, "forward", Difference)(layer), of(Drive, other, Difference)(layer); forward != nil && other != nil {
				return forward.minus(other)
			}
			return nil
		}
	}
	const late = "late in the trial, by layer"
	return []Claim{
		Beyond("2.3", "Activity is lower with the true label than with a wrong one, in every layer.",
			"Negative less positive activity, "+late, Above(0), d.late(0, of(Activity, "", Difference))),
		Beyond("2.3", "A wrong label strengthens the forward drive more than the backward and lateral ones.",
			"Its gain less theirs, from the second layer on", Above(0), append(d.late(1, excess("backward")), d.late(1, excess("lateral"))...)),
		Beyond("2.3", "With the true label, the forward drive is anti-aligned with the backward one.",
			"Their cosine, "+late, Below(0), d.late(0, of(Alignment, "backward·forward", Positive))),
		Beyond("2.3", "With the true label, the forward drive is anti-aligned with the lateral one.",
			"Their cosine, "+late, Below(0), d.late(0, of(Alignment, "forward·lateral", Positive))),
		Beyond("2.3", "Forward and backward drives are more aligned with a wrong label than with the true one.",
			"The difference of cosines, "+late, Above(0), d.late(0, of(Alignment, "backward·forward", Difference))),
	}
}

func latentClaims(latents []*latent, classes int) []Claim {
	var better, last, loops []verdict.Interval
	for _, l := range latents {
		if len(l.windows) > window {
			better = append(better, l.windows[window].minus(l.windows[0]).Over(0, 1))
		}
		if len(l.windows) > 20 {
			last = append(last, l.windows[20].Over(0, 1))
		}
		var open []float64
		for class := range classes {
			if path, farthest := l.paths[class], 0.0; path != nil {
				for _, point := range path {
					farthest = max(farthest, floats.Distance(point[:], path[0][:], 2))
				}
				open = append(open, floats.Distance(path[len(path)-1][:], path[0][:], 2)/farthest)
			}
		}
		loops = append(loops, verdict.Mean(open))
	}
	return []Claim{
		Beyond("2.5", "With the true label, activity loops back to where it began.",
			"The end's distance from the start, as a share of the farthest, by layer", Below(0.5), loops),
		Beyond("2.5", "Components 4 to 6 tell the class better than components 1 to 3.", "The difference in accuracy, by layer", Above(0), better),
		Beyond("B.2", "Beyond the first 20 components, decoding is at chance.", "The accuracy from components 21 to 23, by layer", Below(1/float64(classes)+0.05), last),
	}
}

func (m *similarities) claims() []Claim {
	each := func(polarity int, reduce func(*Curve) *Curve) (intervals []verdict.Interval) {
		for _, p := range m.pairs {
			intervals = append(intervals, reduce(p.curves[polarity]).Over(0, 1))
		}
		return intervals
	}
	const change = "The change of their cosine over the label's time, by pair"
	return []Claim{
		Beyond("B", "With the true label, neighbouring layers grow less similar.", change, Below(0), each(0, m.trend)),
		Beyond("B", "With a wrong label, neighbouring layers grow more similar.", change, Above(0), each(1, m.trend)),
		Beyond("B", "With a wrong label, the lower layer leads the upper one late in the trial.", "The similarity difference, by pair", Above(0), each(1, m.lead)),
	}
}

func probeClaims(probes []LinearProbe) []Claim {
	if len(probes) == 0 {
		return nil
	}
	var dimensions []verdict.Interval
	for _, p := range probes[:len(probes)/2] {
		dimensions = append(dimensions, verdict.Interval{Mean: p.Dimensions, Low: p.Dimensions, High: p.Dimensions})
	}
	return []Claim{Beyond("3.1", "The representation does not collapse.", "Its participation ratio, by layer", Above(2), dimensions)}
}

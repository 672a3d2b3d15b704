package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/plasticity"
)

// The least effects that the claims of Smith et al. 2025 need.
const (
	leastSuppression = 0.1
	leastCosine      = 0.05 // or change of one
	leastLead        = 0.01 // a difference of cosines a few steps apart
	leastDrive       = 0.05 // in units of activity
	leastDecoding    = 0.05 // of accuracy
	leastProbeGain   = 0.01
	// leastLearning is the share of the way from chance to full marks that a
	// network must have gone. The claims are about a trained one, and some would
	// hold for any, as that an image reaches the lower layers first.
	leastLearning = 0.2
)

// claims judges those of the paper's claims that concern this kind of network.
func (e *evidence) claims(s *session) []Claim {
	var claims []Claim
	_, isPCN := s.Description.Network.Shorthand.(*networks.PCN)
	switch {
	case s.learnsByLPL():
		claims = e.lplClaims()
	case isPCN:
		claims = e.ifLearned(s, e.pcnClaims())
	default:
		iff := slices.Concat(e.activity.claims(e.Orders), e.dynamics.claims(), e.latentClaims(s.Data.Classes), e.similarities.claims())
		slices.SortStableFunc(iff, func(a, b Claim) int { return cmp.Compare(a.Section, b.Section) })
		claims = append(e.accuracyClaim(s), e.ifLearned(s, iff)...)
	}
	for i := range claims {
		claims[i].Seed = s.Description.Seed
	}
	return claims
}

func (s *session) learnsByLPL() bool {
	expanded, _ := s.Description.Expanded(1)
	for _, p := range expanded.Projection {
		if _, ok := s.Description.Plasticity[p.Plasticity].(*plasticity.LPL); ok {
			return true
		}
	}
	return false
}

// ifLearned withdraws the verdicts on a network that has not learned its task.
func (e *evidence) ifLearned(s *session, claims []Claim) []Claim {
	chance := 1 / float64(s.Data.Classes)
	if verdict.Proportion(e.accuracy, s.HeldOut.Len()).Low > chance+leastLearning*(1-chance) {
		return claims
	}
	for i := range claims {
		claims[i].Verdict = NotTested
		claims[i].Measured = fmt.Sprintf("At %.1f%% correct, the network has not clearly learned. %s", 100*e.accuracy, claims[i].Measured)
	}
	return claims
}

func (e *evidence) accuracyClaim(s *session) []Claim {
	if _, mnist := s.Description.Data.Source.(*data.MNIST); !mnist {
		return nil
	}
	accuracy := []verdict.Interval{verdict.Proportion(e.accuracy, s.HeldOut.Len())}
	// The paper gives a whole number.
	return []Claim{above(0.945).every("Accuracy", accuracy).on("2.2", "The network classifies MNIST at 95%, when rounded, or better.")}
}

func (a *activity) claims(orders []Order) []Claim {
	bottomUp := func(cascade, measure string) finding { return find(orders, cascade, measure).is(BottomUp) }
	suppressed := above(leastSuppression).every("Suppression at the end of the stimulus, by layer", a.suppression())
	return []Claim{
		suppressed.on("2.3", "Activity is lower with the true label than with a wrong one, in every layer."),
		bottomUp(Divergence, HalfRise).on("2.4", "Positive and negative trials diverge earlier in lower layers."),
		bottomUp(Surprise, PeakSlope).on("2.4", "In negative trials, activity grows faster in lower layers."),
		bottomUp(Suppression, HalfRise).on("2.4, E.1", "Prediction 2: with the true label, lower layers return to low activity first."),
	}
}

// shownLayers are those for which the paper plots cosines: the second and the third.
func (d *dynamics) shownLayers() []string {
	layers := d.layerNames()
	return layers[min(1, len(layers)):min(3, len(layers))]
}

func (d *dynamics) claims() []Claim {
	late := func(c *Curve) verdict.Interval { return c.Over(d.laterHalf()) }
	// Layer 1 is left out, since its forward drive comes from the image alone.
	var excess []verdict.Interval
	for _, other := range []string{"backward", "lateral"} {
		for _, layer := range d.layerNames()[1:] {
			forward, hasForward := d.curves(series{MeanDrive, layer, "forward"})
			rival, hasRival := d.curves(series{MeanDrive, layer, other})
			if hasForward && hasRival {
				excess = append(excess, late(forward.difference().minus(rival.difference())))
			}
		}
	}
	cosines := func(pair string, of func(polarized) *Curve) (intervals []verdict.Interval) {
		for _, layer := range d.shownLayers() {
			if curves, ok := d.curves(series{Alignment, layer, pair}); ok {
				intervals = append(intervals, late(of(curves)))
			}
		}
		return intervals
	}
	positive := func(p polarized) *Curve { return p.positive }
	const where = ", late in the trial, in layers 2 and 3"
	return []Claim{
		above(leastDrive).every("The gain of its signed mean less theirs, from layer 2 on", excess).
			on("2.3", "A wrong label raises the forward drive more than the backward and lateral ones."),
		below(-leastCosine).every("Their cosine"+where, cosines("backward·forward", positive)).
			on("2.3", "With the true label, the forward drive is anti-aligned with the backward one."),
		below(-leastCosine).every("Their cosine"+where, cosines("forward·lateral", positive)).
			on("2.3", "With the true label, the forward drive is anti-aligned with the lateral one."),
		above(leastCosine).every("The difference of cosines"+where, cosines("backward·forward", polarized.difference)).
			on("2.3", "Forward and backward drives are more aligned with a wrong label than with the true one."),
	}
}

func (e *evidence) latentClaims(classes int) []Claim {
	if len(e.latents) == 0 {
		return nil
	}
	var better, last, loops []verdict.Interval
	for _, l := range e.latents {
		if len(l.windows) > window {
			better = append(better, l.windows[window].minus(l.windows[0]).at(0))
		}
		if len(l.windows) > 20 {
			last = append(last, l.windows[20].at(0))
		}
		loops = append(loops, l.openness())
	}
	return []Claim{
		find(e.Orders, DecodingRise, HalfRise).is(BottomUp).on("2.5", "Before the label, the class becomes decodable in lower layers first."),
		find(e.Orders, DecodingFall, HalfRise).is(BottomUp).on("2.5", "After the label, decodability falls in lower layers first."),
		below(0.5).every("The end's distance from the start, as a share of the farthest, by layer", loops).
			on("2.5", "With the true label, activity loops back to where it began."),
		above(leastDecoding).every("The difference in accuracy, by layer", better).
			on("2.5", "Components 4 to 6 tell the class better than components 1 to 3."),
		below(1/float64(classes)+leastDecoding).every("The accuracy from components 21 to 23, by layer", last).
			on("B.2", "Beyond the first 20 components, decoding is at chance."),
	}
}

// openness is how far from its start a class' path ends, as a share of its
// farthest distance. The interval is over classes.
func (l *latent) openness() verdict.Interval {
	var shares []float64
	for _, path := range l.paths {
		var distances []float64
		for _, point := range path {
			distances = append(distances, floats.Distance(point[:], path[0][:], 2))
		}
		if path != nil {
			shares = append(shares, distances[len(distances)-1]/slices.Max(distances))
		}
	}
	return verdict.Mean(shares)
}

// claims concern layers 2 and 3, which the paper shows. They must be of one size.
func (m *similarities) claims() []Claim {
	var apart, gaps, together, leads []verdict.Interval
	for _, p := range m.pairs {
		if p.lower == 1 {
			apart = append(apart, m.trend(p.positive).at(0))
			gaps = append(gaps, m.trend(p.positive).minus(m.trend(p.negative)).at(0))
			together = append(together, m.trend(p.negative).at(0))
			leads = append(leads, m.lead(p.negative).at(0))
		}
	}
	const change = "The change of their cosine over the label's time"
	return []Claim{
		// Layers also drift apart in an untrained network, whatever the label.
		below(-leastCosine).every(change, apart).and(below(-leastCosine).every("That less the change with a wrong label", gaps)).
			on("B", "With the true label, layers 2 and 3 grow less similar."),
		above(leastCosine).every(change, together).on("B", "With a wrong label, layers 2 and 3 grow more similar."),
		above(leastLead).every("The similarity difference", leads).on("B", "With a wrong label, layer 2 leads layer 3 late in the trial."),
	}
}

func (e *evidence) pcnClaims() []Claim {
	suppression := e.activity.suppression()
	const what = "Suppression at the end of the stimulus, by layer"
	alike := below(leastSuppression).every(what, suppression).and(above(-leastSuppression).every("The same", suppression))
	return []Claim{
		find(e.Orders, ImageResponse, HalfRise).is(Unordered).on("C", "When the image appears, prediction errors rise in all layers together."),
		find(e.Orders, Divergence, HalfRise).is(Unordered).on("C", "The label starts no cascade of errors, bottom-up or top-down."),
		alike.on("C", "The errors do not tell a true label from a wrong one."),
	}
}

func (e *evidence) lplClaims() []Claim {
	var gains, dimensions []verdict.Interval
	for layer, gain := range e.probeGains {
		spread := e.LinearProbe[layer].Dimensions
		gains = append(gains, gain.at(0))
		dimensions = append(dimensions, verdict.Interval{Mean: spread, Low: spread, High: spread})
	}
	useful := finding{"That takes analysis.probe = true.", NotTested}
	if len(gains) > 0 {
		useful = above(leastProbeGain).every("A linear probe's gain on the untrained network, by layer", gains).
			and(above(2).every("The participation ratio", dimensions))
	}
	return []Claim{useful.on("3.1", "Without wrong labels, the layers learn a better representation, and do not collapse.")}
}

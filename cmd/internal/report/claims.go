package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
)

const prediction1 = "Prediction 1: disrupting η impairs learned suppression of a novel stimulus, and spares the response to the unexpected."

func (r *run) claims() Section {
	if r.Training == nil {
		return Section{}
	}
	claims := r.accuracyClaim()
	for _, row := range r.analysis("claims") {
		claims = append(claims, analysis.Claim{Section: row.Text("section"), Claim: row.Text("claim"), Measured: row.Text("measured"), Verdict: row.Text("verdict")})
	}
	claims = slices.Concat(claims, r.prediction1Claims(), r.prediction2Claims())
	t := Table{Header: []string{"Section", "Claim", "What was measured", "Verdict"}}
	for _, c := range claims {
		t.Add(c.Section, c.Claim, c.Measured, c.Verdict)
	}
	if !slices.ContainsFunc(claims, func(c analysis.Claim) bool { return c.Claim == prediction1 }) {
		t.Add("E.1", prediction1, "That takes arms: run the preset prediction1.", "not tested")
	}
	t.Add("E.1", "The cascade resembles that of mouse visual cortex.", "That takes recordings: see etasim compare.", "not tested")
	spread := "Intervals are 95%, and show the spread over stimuli for this one trained network. Other seeds may differ."
	if r.Results != nil {
		spread = "Intervals show the spread over seeds."
	}
	return Section{Title: "The paper's claims", Tables: []Table{t}, Text: []string{
		"Each verdict is computed from this run, for Smith et al. 2025. A claim about every layer holds if all intervals bear it out, " +
			"and fails if any contradicts it. " + spread,
	}}
}

func (r *run) accuracyClaim() []analysis.Claim {
	if _, mnist := r.description.Data.Source.(*data.MNIST); !mnist || r.TestAccuracy == nil {
		return nil
	}
	// Wilson's interval.
	p, spread := *r.TestAccuracy, 1.96*1.96/float64(r.TestRows)
	centre, half := (p+spread/2)/(1+spread), math.Sqrt(spread*p*(1-p)+spread*spread/4)/(1+spread)
	accuracy := verdict.Interval{Mean: p, Low: centre - half, High: centre + half}
	c := analysis.Beyond("2.2", "The network classifies MNIST at 95% or better.", "", analysis.Above(0.95), []verdict.Interval{accuracy})
	c.Measured = fmt.Sprintf("Test accuracy in per cent: %.2f.", percent(accuracy))
	return []analysis.Claim{c}
}

func (r *run) prediction1Claims() (claims []analysis.Claim) {
	if r.Results == nil || r.Reference == "" {
		return nil
	}
	for _, name := range networks.Names(r.Arms) {
		if o := r.Arms[name]; name != r.Reference && !o.Control {
			claims = append(claims, analysis.Claim{
				Section: "E.1", Claim: prediction1,
				Measured: fmt.Sprintf("Arm %s against %s, under %s in batches of %d: suppression differs by %.2f, and the unexpected response is %.2f times as large.",
					name, r.Reference, o.Optimizer, r.Batch, o.Difference, o.Ratio),
				Verdict: map[verdict.Answer]string{verdict.Yes: analysis.Holds, verdict.No: analysis.Fails, verdict.Inconclusive: analysis.Inconclusive}[o.Supports],
			})
		}
	}
	return claims
}

// prediction2Claims takes each arm's last probe, across seeds.
func (r *run) prediction2Claims() (claims []analysis.Claim) {
	for _, arm := range r.analysis("tracked").where("cascade", analysis.Suppression, "measure", analysis.Onset).by("arm") {
		probes := arm.by("trials")
		tau := verdict.Mean(probes[len(probes)-1].numbers("tau"))
		c := analysis.Ordered("E.1", analysis.Prediction2, analysis.Order{
			Cascade: analysis.Suppression, Measure: analysis.Onset, Tau: tau.Mean, Low: tau.Low, High: tau.High, Order: analysis.OrderOf(tau.Low, tau.High),
		})
		c.Measured = fmt.Sprintf("Arm %s, at its last probe. %s", arm.name, c.Measured)
		claims = append(claims, c)
	}
	return claims
}

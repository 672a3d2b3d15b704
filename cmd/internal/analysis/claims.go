package analysis

import (
	"fmt"
	"math"
	"strings"

	"github.com/etasim/etasim/cmd/internal/verdict"
)

// The verdicts on a claim, besides [Inconclusive].
const (
	Holds = "holds"
	Fails = "fails"
	// NotTested is for a network that cannot speak to a claim.
	NotTested = "not tested"
)

// Claim is a row of the table "claims": a verdict on one network.
type Claim struct {
	Section  string `parquet:"section"`
	Claim    string `parquet:"claim"`
	Measured string `parquet:"measured"`
	Verdict  string `parquet:"verdict"`
	Seed     int64  `parquet:"seed"`
}

// finding is what was measured, in words, and the verdict that follows.
type finding struct{ measured, verdict string }

func (f finding) on(section, claim string) Claim {
	return Claim{Section: section, Claim: claim, Measured: f.measured, Verdict: f.verdict}
}

// bound is the least effect that a claim needs: a value, and a side of it.
type bound struct {
	side        string
	sign, value float64
}

func above(value float64) bound { return bound{"above", 1, value} }

func below(value float64) bound { return bound{"below", -1, value} }

// every finds whether each of some quantities is beyond the bound. That holds
// if every interval says so, and fails if any says otherwise.
func (b bound) every(what string, intervals []verdict.Interval) finding {
	if len(intervals) == 0 {
		return finding{"This network lacks what the claim is about.", NotTested}
	}
	f := finding{verdict: Inconclusive}
	shown := 0
	var means []string
	for _, i := range intervals {
		means = append(means, fmt.Sprintf("%.3g", math.Round(i.Mean*1000)/1000))
		low := b.sign * (i.Low - b.value)
		high := b.sign * (i.High - b.value)
		if min(low, high) > 0 {
			shown++
		} else if max(low, high) <= 0 {
			f.verdict = Fails
		}
	}
	if shown == len(intervals) {
		f.verdict = Holds
	}
	f.measured = fmt.Sprintf("%s: %s. The claim needs %s %.3g", what, strings.Join(means, ", "), b.side, b.value)
	if len(intervals) > 1 {
		f.measured += fmt.Sprintf(", which is shown for %d of the %d", shown, len(intervals))
	}
	f.measured += "."
	return f
}

// and holds if both findings do, and fails if either does.
func (f finding) and(other finding) finding {
	both := finding{f.measured + " " + other.measured, f.verdict}
	if f.verdict == Holds || other.verdict == Fails {
		both.verdict = other.verdict
	}
	return both
}

// is finds whether a cascade has the wanted order.
func (o Order) is(wanted string) finding {
	if math.IsNaN(o.Tau) {
		const needs = "Layers with a clear response: %d. An order needs three, and more than half of all."
		return finding{fmt.Sprintf(needs, o.Layers), NotTested}
	}
	f := finding{verdict: Fails}
	f.measured = fmt.Sprintf("The order of %s, by %s: τ = %.2f in %d layers, %s.", o.Cascade, Words(o.Cascade, o.Measure), o.Tau, o.Layers, o.Order)
	switch o.Order {
	case wanted:
		f.verdict = Holds
	case Inconclusive:
		f.verdict = Inconclusive
	}
	return f
}

// Words names a measure of a cascade without its unit.
func Words(cascade, measure string) string {
	if measure == HalfRise && (cascade == Suppression || cascade == DecodingFall) {
		return "half-fall"
	}
	return map[string]string{Onset: "onset", HalfRise: "half-rise", PeakSlope: "peak slope", Amplitude: "amplitude"}[measure]
}

// AcrossSeeds joins the verdicts on networks that differ only by their seed. A
// claim holds, or fails, if a sign test shows that it does in most networks.
func AcrossSeeds(claims []Claim) (joined []Claim) {
	verdicts := map[string]map[string]int{}
	for _, c := range claims {
		if verdicts[c.Claim] == nil {
			verdicts[c.Claim] = map[string]int{}
			joined = append(joined, Claim{Section: c.Section, Claim: c.Claim})
		}
		verdicts[c.Claim][c.Verdict]++
	}
	for i := range joined {
		joined[i].Measured, joined[i].Verdict = vote(verdicts[joined[i].Claim])
	}
	return joined
}

func vote(counts map[string]int) (tally, outcome string) {
	seeds := counts[Holds] + counts[Fails] + counts[Inconclusive] + counts[NotTested]
	var parts []string
	for _, v := range []string{Holds, Fails, Inconclusive, NotTested} {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%s in %d", v, counts[v]))
		}
	}
	tally = fmt.Sprintf("%s of %d seeds", strings.Join(parts, ", "), seeds)
	switch {
	case verdict.Most(counts[Holds], seeds):
		return tally, Holds
	case verdict.Most(counts[Fails], seeds):
		return tally, Fails
	case counts[NotTested] == seeds:
		return tally, NotTested
	}
	return tally, Inconclusive
}

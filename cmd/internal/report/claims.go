package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

const (
	claimsTitle = "The claims of Smith et al. 2025"
	prediction1 = "Prediction 1: disrupting η impairs the learned suppression of a novel stimulus, and spares the initial response to the unexpected."

	oneNetwork = "These verdicts speak of this one network and its recipe, not of the model: another seed may give others. " +
		"Intervals are 95%, over stimuli. A claim about several layers holds if every interval is beyond the claim's least effect, " +
		"and fails if any falls short of it. For verdicts across seeds, sweep over five or more."
	severalNetworks = "Each seed's network is judged by itself. A claim holds, or fails, if a sign test shows that it does so in most networks " +
		"of this recipe. That takes 5 seeds of 5, 7 of 8, or 9 of 10."
)

func (r *run) claims() Section {
	text := oneNetwork
	if r.Results != nil {
		text = severalNetworks + " Prediction 1 is judged by intervals over seeds."
	}
	return Section{Title: claimsTitle, Text: []string{text}, Tables: []Table{claimTable(r.paperClaims())}}
}

// paperClaims returns nothing for a run that cannot speak to any claim.
func (r *run) paperClaims() []analysis.Claim {
	claims := claimsIn(r.analysis("claims"))
	if r.Results != nil {
		claims = append(analysis.AcrossSeeds(claims), r.prediction1Claims()...)
	}
	if !slices.ContainsFunc(claims, func(c analysis.Claim) bool { return c.Verdict != analysis.NotTested }) {
		return nil
	}
	return claims
}

func claimsIn(table rows) (claims []analysis.Claim) {
	for _, row := range table {
		claims = append(claims, analysis.Claim{
			Section: row.Text("section"), Claim: row.Text("claim"), Measured: row.Text("measured"), Verdict: row.Text("verdict"),
		})
	}
	return claims
}

func claimTable(claims []analysis.Claim) Table {
	t := Table{Header: []string{"Section", "Claim", "What was measured", "Verdict"}}
	for _, c := range claims {
		t.Add(c.Section, c.Claim, c.Measured, c.Verdict)
	}
	return t
}

// prediction1Claims lists the arms by their verdict.
func (r *run) prediction1Claims() (claims []analysis.Claim) {
	for _, v := range []struct {
		answer  verdict.Answer
		verdict string
	}{{verdict.Yes, analysis.Holds}, {verdict.No, analysis.Fails}, {verdict.Inconclusive, analysis.Inconclusive}} {
		arms := slices.DeleteFunc(networks.Names(r.Arms), func(name string) bool {
			return name == r.Reference || r.Arms[name].Control || r.Arms[name].Supports != v.answer
		})
		if len(arms) > 0 {
			measured := fmt.Sprintf("Against %s, in the mean over layers: %s.", r.Reference, strings.Join(arms, ", "))
			claims = append(claims, analysis.Claim{Section: "E.1", Claim: prediction1, Measured: measured, Verdict: v.verdict})
		}
	}
	return claims
}

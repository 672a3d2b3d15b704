package runner

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
)

// hugeSurprise is a mean square of activity that no working network reaches.
const hugeSurprise = 1e6

// warnings returns those of the run, and then those of its parts. One that
// several arms share is given once.
func (r *Run) warnings() []string {
	var texts []string
	parts := map[string][]*part{}
	for _, p := range r.parts {
		for _, text := range p.Warnings {
			texts = addOnce(texts, text)
			parts[text] = append(parts[text], p)
		}
	}
	all := slices.Clone(r.saved.Warnings)
	for _, text := range texts {
		all = append(all, r.layout.where(parts[text]...)+text)
	}
	return all
}

func (p *part) warn(format string, args ...any) {
	p.Warnings = addOnce(p.Warnings, fmt.Sprintf(format, args...))
}

// checkNetwork warns of what has gone wrong over the part as a whole.
func (p *part) checkNetwork() {
	n := p.x.Network
	for _, warning := range n.Warnings() {
		p.warn("%s", warning)
	}
	for _, name := range networks.Names(n.Populations) {
		fired := n.Populations[name].Fired
		isInput := p.x.Description.Input[name] != nil // which is silent if it is told to be
		if fired != nil && fired.Count > 0 && fired.Sum == 0 && !isInput {
			p.warn("population %s was silent: it fired no spike", name)
		}
	}
}

// checkScore warns of a test or probe whose measures mean nothing.
func (p *part) checkScore(e *experiment.Evaluation) {
	for layer, name := range e.Layers {
		surprise := meanSurprise(e.Score, layer)
		switch {
		case surprise == 0:
			p.warn("%s was silent at every held-out stimulus, so it has no response to measure", name)
		case surprise > hugeSurprise:
			p.warn("%s has blown up: its mean square activity is above %g; is the learning rate too high?", name, hugeSurprise)
		}
	}
	if p.x.Phase() == experiment.Finished && p.shouldHaveLearned() && !aboveChance(e.Score) {
		p.warn("the accuracy at the end is not clearly above chance")
	}
}

// shouldHaveLearned is false for a network that is untrained or disrupted on purpose.
func (p *part) shouldHaveLearned() bool {
	d := p.x.Description
	trained := p.Done > 0 || d.Network.Weights != ""
	return trained && len(d.Disruptions) == 0
}

func meanSurprise(score *experiment.Score, layer int) float64 {
	sum := 0.0
	for stimulus := range score.Truth {
		sum += float64(score.Expected.At(stimulus, layer)) + float64(score.Unexpected.At(stimulus, layer))
	}
	return sum / float64(2*len(score.Truth))
}

// aboveChance compares a score with guessing each label as often as it was
// chosen, by a one-sided test at the 1% level.
func aboveChance(score *experiment.Score) bool {
	const z = 2.33
	n := float64(len(score.Truth))
	timesChosen := map[int]float64{}
	for _, label := range score.Chosen {
		timesChosen[label]++
	}
	chance := 0.0
	for _, truth := range score.Truth {
		chance += timesChosen[truth]
	}
	chance /= n * n
	if slices.Min(score.Truth) == slices.Max(score.Truth) {
		chance = 1 / float64(score.Surprise.Cols) // with one class, the above is the accuracy itself
	}
	return score.Accuracy() > chance+z*math.Sqrt(chance*(1-chance)/n)
}

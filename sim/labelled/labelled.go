// Package labelled names the inputs of a labelled trial. It is where the task
// that clamps them meets the models that read them. The engine knows nothing of them.
package labelled

import "github.com/etasim/etasim/sim"

// Input is the name of an input population.
type Input string

// The inputs that labelled trials provide.
const (
	Image    Input = "image"    // the stimulus
	Label    Input = "label"    // uniform at first, then one-hot
	Mismatch Input = "mismatch" // one value: 1 while the label is wrong, but never in a test
	Truth    Input = "truth"    // the true class, one-hot, but never in a test
)

// In returns the input among a network's populations. Without labelled trials,
// it refuses the kind of the model that asks.
func (i Input) In(populations map[string]*sim.Population) (*sim.Population, error) {
	p := populations[string(i)]
	if p == nil || !p.IsInput() {
		return nil, sim.Refuse("kind", "needs labelled trials, and there is no [data]")
	}
	return p, nil
}

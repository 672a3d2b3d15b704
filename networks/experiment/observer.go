package experiment

import (
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// Observer shows stimuli to a copy of a network, and lets its caller look at
// the response. The copy does not learn, and nothing that it is shown is
// recorded. It is valid until the experiment's next step.
type Observer struct {
	*networks.Network
	Description *Description
	Data        *data.Set
	// HeldOut has the rows of the test, or of a protocol's probes.
	HeldOut data.Split
	// Onset is the tick of a trial at which the label appears.
	Onset sim.Tick

	task *labelled
}

func (l *labelled) Observer() (*Observer, bool) {
	l.tester.CopyWeights(l.trainer.Network)
	return &Observer{
		Network:     l.tester.Network,
		Description: l.x.Description,
		Data:        l.data,
		HeldOut:     l.heldOut,
		Onset:       l.tester.cue,
		task:        l,
	}, true
}

// Samples returns the ticks after which the description's analysis samples.
func (o *Observer) Samples() sim.Schedule {
	return o.Description.Analysis.samples(o.task.tester.presenter)
}

// Watch shows one batch, and calls visit after each of the sampled ticks. Trial
// r has stimulus r mod len(stimuli) and label labels[r]. There may be up to
// MaxRows trials.
func (o *Observer) Watch(split data.Split, stimuli, labels []int, samples sim.Schedule, visit func(sample int)) error {
	return o.task.tester.Watch(split, stimuli, labels, samples, visit)
}

// Score tests the network on a split of its data.
func (o *Observer) Score(split data.Split) (*Score, error) {
	score := o.task.tester.NewScore(split)
	for !score.Done() {
		if err := o.task.tester.Step(split, score); err != nil {
			return nil, err
		}
	}
	return score, nil
}

// Untrained returns an observer of the same network with its random starting weights.
func (o *Observer) Untrained() (*Observer, error) {
	d := *o.Description
	d.Network.Weights = ""
	d.Record = nil
	twin, err := o.task.variant(d, d.Seed, o.task.course)
	if err != nil {
		return nil, err
	}
	if err := twin.x.Start(o.Pool); err != nil {
		return nil, err
	}
	observer, _ := twin.Observer()
	return observer, nil
}

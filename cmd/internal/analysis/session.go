package analysis

import (
	"context"
	"slices"

	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// The polarities of a trial. A difference is negative less positive.
const (
	Positive   = "positive"
	Negative   = "negative"
	Difference = "difference"
)

// session is the analysis of one network.
type session struct {
	*experiment.Observer
	timeline
	ctx      context.Context
	schedule sim.Schedule // of the samples
}

func newSession(ctx context.Context, o *experiment.Observer) *session {
	schedule := o.Samples()
	return &session{Observer: o, ctx: ctx, schedule: schedule, timeline: timeline{
		samples: schedule.Len(),
		onset:   sim.Schedule{First: schedule.First, Every: schedule.Every, End: o.Onset}.Len(),
		first:   float64(o.Time(schedule.First + 1 - o.Onset)),
		step:    float64(o.Time(schedule.Every)),
	}}
}

// layerNames names the populations whose surprise chooses a label.
func (s *session) layerNames() (names []string) {
	for _, layer := range s.Readout {
		names = append(names, layer.Name)
	}
	return names
}

// eachLayer works on so many layers side by side.
func (s *session) eachLayer(layers int, work func(layer int)) {
	const heavy = 1 << 20 // a cost that is always worth sharing
	s.Pool.Split(layers, heavy, func(lo, hi int) {
		for layer := lo; layer < hi; layer++ {
			work(layer)
		}
	})
}

// trials is a list of stimuli, each shown with its true label and, if there are
// any, with its wrong one.
type trials struct {
	split   data.Split
	stimuli []int
	wrong   []int
}

// batch is the part of a list of trials that the network holds. Stimulus i has
// its positive trial in row i, and its negative one in row i + len(stimuli).
type batch struct {
	trials
	first int // its place in the list
}

func (b *batch) truth(i int) int { return b.split.Label(b.stimuli[i]) }

func (b *batch) block(i int) int { return (b.first + i) % Blocks }

func (b *batch) negativeRow(i int) int { return i + len(b.stimuli) }

// eachInBlock visits the batch's stimuli of one block.
func (b *batch) eachInBlock(block int, visit func(i int)) {
	for i := (block - b.block(0) + Blocks) % Blocks; i < len(b.stimuli); i += Blocks {
		visit(i)
	}
}

// eachStimulus visits a batch's stimuli on all threads, each block on one.
// Cost is the number of values that a visit touches.
func (s *session) eachStimulus(b *batch, cost int, visit func(block, i int)) {
	s.Pool.Split(Blocks, cost*len(b.stimuli)/Blocks+1, func(lo, hi int) {
		for block := lo; block < hi; block++ {
			b.eachInBlock(block, func(i int) { visit(block, i) })
		}
	})
}

// stream shows the trials, and calls visit at every sample of every batch.
func (s *session) stream(t trials, samples sim.Schedule, visit func(b *batch, sample int)) error {
	size := s.MaxRows
	if t.wrong != nil {
		size /= 2
	}
	for first := 0; first < len(t.stimuli); first += size {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		end := min(first+size, len(t.stimuli))
		b := &batch{trials{split: t.split, stimuli: t.stimuli[first:end]}, first}
		var labels []int
		for i := range b.stimuli {
			labels = append(labels, b.truth(i))
		}
		if t.wrong != nil {
			labels = append(labels, t.wrong[first:end]...)
		}
		if err := s.Watch(t.split, b.stimuli, labels, samples, func(sample int) { visit(b, sample) }); err != nil {
			return err
		}
	}
	return nil
}

// training returns up to so many training stimuli, in a random order.
func (s *session) training(most int) trials {
	order := sim.Seed(s.Description.Seed).With("analysis").Rand().Perm(s.Data.Train.Len())
	return trials{split: s.Data.Train, stimuli: order[:min(len(order), most)]}
}

// allHeldOut returns every held-out stimulus, with a uniformly drawn wrong label.
func (s *session) allHeldOut() trials {
	t := trials{split: s.HeldOut}
	key := sim.Seed(s.Description.Seed).With("analysis negatives")
	classes := s.Data.Classes
	for row := range t.split.Len() {
		t.stimuli = append(t.stimuli, row)
		t.wrong = append(t.wrong, (t.split.Label(row)+1+key.At(int64(row)).Below(classes-1))%classes)
	}
	return t
}

// selected returns the held-out stimuli that the description selects.
func (s *session) selected() (trials, error) {
	all := s.allHeldOut()
	choice := s.Description.Analysis
	classes, err := s.Data.ClassesOf(choice.Classes)
	if err != nil {
		return trials{}, err
	}
	var score *experiment.Score
	if choice.Selection == "authors" {
		var err error
		if score, err = s.Score(all.split); err != nil {
			return trials{}, err
		}
	}
	t := trials{split: all.split}
	for row, wrong := range all.wrong {
		truth := t.split.Label(row)
		if score != nil {
			surprise := score.Surprise.Row(row)
			wrong = slices.Index(surprise, slices.Max(surprise))
			if score.Chosen[row] != truth || wrong == truth {
				continue
			}
		}
		if _, chosen := slices.BinarySearch(classes, truth); chosen {
			t.stimuli = append(t.stimuli, row)
			t.wrong = append(t.wrong, wrong)
		}
	}
	return t, nil
}

// left returns the share of the trials that remain from a batch on.
func (t trials) left(b *batch) float64 { return 1 - float64(b.first)/float64(len(t.stimuli)) }

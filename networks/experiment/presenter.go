package experiment

import (
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/sequences"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// presenter is a network that is shown labelled trials. A trial has the stimulus
// with a uniform label, then from the cue with one label, and then perhaps a
// blank gap. These are events on the network's inputs, so its models know
// nothing of them.
type presenter struct {
	*networks.Network
	image, label, mismatch, class *sim.Population
	readout                       *readout

	cue    sim.Tick // when the label appears
	offset sim.Tick // when the stimulus and the label end
	frame  sim.Tick // for how long each step of a stimulus is shown

	// blind keeps the inputs mismatch and class empty, so that no test is told the answer.
	blind bool

	// The batch under way.
	split   data.Split
	stimuli []int // rows of the split
	labels  []int // for each trial
	// choose sets the labels, at the cue, unless a sequence gives them.
	choose   func(labels []int)
	sequence *sequence // or nil

	// fillImages is imageRows, bound once so that a step does not allocate.
	fillImages func(lo, hi int)
}

// trialTiming returns the layout of a labelled trial.
func (d *Description) trialTiming() sim.Timing {
	t := sim.Timing{Dt: d.Dt, Repeats: true}
	for _, name := range d.stageNames() {
		if d.resets(name) {
			t.Resets = true
		} else {
			t.Continues = true
		}
	}
	t.Onset = t.Ticks(d.Trial.Presentation)
	t.Offset = t.Onset + t.Ticks(d.Trial.Processing)
	t.Length = t.Offset + t.Ticks(d.Trial.Gap)
	return t
}

func newPresenter(d *Description, network *networks.Description, set *data.Set, timing sim.Timing, maxRows int) (*presenter, error) {
	e := sim.NewEngine(sim.Seed(d.Seed), timing, maxRows)
	p := &presenter{cue: e.Onset, offset: e.Offset, frame: e.TicksOr(d.Data.Frame, e.Offset)}
	if p.frame*sim.Tick(set.Steps) != p.offset {
		return nil, sim.Refuse("data.frame", "%d steps of %v do not fill presentation and processing, which take %v",
			set.Steps, e.Time(p.frame), e.Time(p.offset))
	}
	gap := e.Length - p.offset
	labelPeriod := shortest(p.offset-p.cue, p.cue, gap)
	var err error
	if events, ok := d.Data.Source.(*data.Events); ok {
		p.image, err = p.newEventInput(e, events, set)
	} else {
		p.image = e.NewInput(networks.Image, set.Features, shortest(p.frame, gap))
	}
	if err != nil {
		return nil, err
	}
	p.label = e.NewInput(networks.Label, set.Classes, labelPeriod)
	p.mismatch = e.NewInput(networks.Mismatch, 1, labelPeriod)
	p.class = e.NewInput(networks.Truth, set.Classes, e.Length)
	p.Network, err = network.Build(e, p.image, p.label, p.mismatch, p.class)
	if err != nil {
		return nil, err
	}

	c := e.Component("trial", "phases")
	sim.Slice(c, "labels", &p.labels, maxRows, sim.Working)
	p.fillImages = p.imageRows
	if p.image.IsInput() { // spike events fire by themselves
		c.Handle(sim.Stimulate, sim.Schedule{Every: p.frame, End: p.offset}, p.showImages)
	}
	c.Handle(sim.Stimulate, sim.Once(0), p.beginTrial)
	c.Handle(sim.Stimulate, sim.Once(p.cue), p.showLabels)
	if gap > 0 {
		c.Handle(sim.Stimulate, sim.Once(p.offset), p.showBlank)
	}
	p.dampUntilCue(c, float32(d.Trial.PresentationDamping))
	p.readout, err = newReadout(e.Component("trial", "readout"), p.Readout, p.cue, d.Trial.readout())
	return p, err
}

// checkSteps refuses a trial that would hand the next one a step half done.
func (p *presenter) checkSteps() error {
	if !p.Continues {
		return nil
	}
	for _, name := range networks.Names(p.Populations) {
		population := p.Populations[name]
		if !population.IsInput() && p.Length%population.Period != 0 {
			return sim.Refuse("trial", "must last a whole number of the steps of %s, %v, when there is no reset", name, p.Time(population.Period))
		}
	}
	return nil
}

// shortest returns the shortest of some spans, passing over the empty ones.
func shortest(span sim.Tick, others ...sim.Tick) sim.Tick {
	for _, other := range others {
		if other > 0 {
			span = min(span, other)
		}
	}
	return span
}

// dampUntilCue gives every population that has a damping another one, from the
// start of each trial until the cue.
func (p *presenter) dampUntilCue(c *sim.Component, value float32) {
	var places []*float32
	var usual []float32
	for _, population := range p.Populations {
		if population.Damping != nil {
			places = append(places, population.Damping)
			usual = append(usual, *population.Damping)
		}
	}
	if len(places) == 0 || p.cue == 0 {
		return
	}
	startAndCue := sim.Schedule{Every: p.cue, End: p.cue + 1}
	c.Part("damping").Handle(sim.Stimulate, startAndCue, func(sim.Event) error {
		for i, place := range places {
			if p.Elapsed() == 0 {
				*place = value
			} else {
				*place = usual[i]
			}
		}
		return nil
	})
}

// begin starts a batch of trials on some rows of a split.
func (p *presenter) begin(trial sim.Trial, reset bool, split data.Split, stimuli []int) {
	p.split = split
	p.stimuli = stimuli
	p.sequence = nil
	p.Begin(trial, reset)
}

// beginInSequence starts one batch of the pass through a sequence that a key draws.
func (p *presenter) beginInSequence(trial sim.Trial, s *sequence, key sim.Key, batch int64) {
	s.moveTo(key, batch)
	trial.Stimuli = len(s.stimuli)
	trial.Rows = len(s.stimuli)
	p.begin(trial, s.reset || s.position == 0, s.split, s.stimuli)
	p.sequence = s
}

// truth returns the class of a trial's stimulus.
func (p *presenter) truth(row int) int { return p.split.Label(p.stimuli[row%len(p.stimuli)]) }

func (p *presenter) showImages(sim.Event) error {
	p.image.Clamp(len(p.stimuli), func(*tensor.Matrix) {
		p.Pool.Split(len(p.stimuli), 4*p.image.Size, p.fillImages)
	})
	return nil
}

func (p *presenter) imageRows(lo, hi int) {
	step := int(p.Elapsed() / p.frame)
	for row := lo; row < hi; row++ {
		p.split.Stimulus(p.image.Latest().Activity.Row(row), p.stimuli[row], step)
	}
}

func (p *presenter) beginTrial(sim.Event) error {
	if !p.blind {
		p.class.Clamp(len(p.stimuli), func(m *tensor.Matrix) {
			zero(m)
			for row := range m.Rows {
				if class := p.truth(row); class != data.Blank {
					m.Row(row)[class] = 1
				}
			}
		})
	}
	if p.cue == 0 {
		return nil
	}
	if !p.blind {
		p.mismatch.Clamp(1, zero)
	}
	p.label.Clamp(1, func(m *tensor.Matrix) { fillUniform(m.Row(0)) })
	return nil
}

func (p *presenter) showLabels(sim.Event) error {
	labels := p.labels[:p.Trial().Rows]
	if p.sequence != nil {
		p.sequence.expectations(labels)
	} else {
		p.choose(labels)
	}
	p.label.Clamp(len(labels), func(m *tensor.Matrix) {
		zero(m)
		for row, label := range labels {
			if label == sequences.None {
				fillUniform(m.Row(row))
			} else {
				m.Row(row)[label] = 1
			}
		}
	})
	if p.blind {
		return nil
	}
	p.mismatch.Clamp(len(labels), func(m *tensor.Matrix) {
		zero(m)
		for row, label := range labels {
			if p.sequence != nil {
				m.Data[row] = p.sequence.trial(row).Eta
			} else if label != p.truth(row) {
				m.Data[row] = 1
			}
		}
	})
	return nil
}

func (p *presenter) showBlank(sim.Event) error {
	if p.image.IsInput() {
		p.image.Clamp(1, zero)
	}
	p.label.Clamp(1, zero)
	p.mismatch.Clamp(1, zero)
	return nil
}

func zero(m *tensor.Matrix) { clear(m.Values()) }

func fillUniform(label []float32) { tensor.Fill(label, 1/float32(len(label))) }

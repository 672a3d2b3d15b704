package experiment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// player shows the sequences of [responses] to a network without plasticity.
// Unlike a tester it chooses no label, so η is broadcast as in training.
type player struct {
	*presenter
	sequences  []*sequence
	conditions []string
	contrasts  []Contrast
	samples    sim.Schedule
	// means has, for each readout layer, the mean activity over the window so far.
	means []*tensor.Matrix
	// blocks keys the draws, which are the same at every probe and in every arm.
	blocks sim.Key
	// played counts the batches of the playback under way.
	played int64
}

func newPlayer(d *Description, network *networks.Description, m *materials) (*player, error) {
	p := &player{blocks: sim.Seed(d.Seed).With("responses")}
	timing := d.trialTiming()
	timing.Resets = false
	timing.Continues = false
	maxRows := 1
	for _, name := range d.Responses.Sequences {
		s, err := newSequence(d, m, name, forProbes, testRows)
		if err != nil {
			return nil, err
		}
		p.add(s)
		timing.Resets = timing.Resets || s.reset
		timing.Continues = timing.Continues || !s.reset
		maxRows = max(maxRows, s.widest)
	}
	if len(p.conditions) == 0 {
		return nil, sim.Refuse("responses.sequences", "have no trial with a condition, so there is nothing to measure")
	}
	var err error
	p.contrasts, err = d.Responses.contrastsAmong(p.conditions)
	if err != nil {
		return nil, err
	}
	p.presenter, err = newPresenter(d, network, m.data, timing, maxRows)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkSteps(), network.Transmit(p.Network)); err != nil {
		return nil, err
	}
	p.ExpectWeights(p.Stored()) // it always takes the trainer's
	p.samples = d.Analysis.samples(p.presenter)
	p.samples.End = p.Length
	return p, under("responses.window", p.averageOver(d.responseWindow()))
}

func (p *player) add(s *sequence) {
	p.sequences = append(p.sequences, s)
	for _, condition := range s.Conditions {
		if _, known := schema.Match(condition, p.conditions); !known {
			p.conditions = append(p.conditions, condition)
		}
	}
}

// responseWindow counts from the start of the trial.
func (d *Description) responseWindow() [2]sim.Duration {
	if d.Responses.Window != nil {
		return *d.Responses.Window
	}
	readout := d.Trial.readout()
	return [2]sim.Duration{d.Trial.Presentation + readout[0], d.Trial.Presentation + readout[1]}
}

// averageOver makes each trial average the activity of each layer's updates within a window.
func (p *player) averageOver(window [2]sim.Duration) error {
	start := p.Ticks(window[0])
	end := p.Ticks(window[1])
	if start >= end || end > p.Length {
		return fmt.Errorf("want a start and a later end, at most %v after the start of the trial", p.Time(p.Length))
	}
	for _, layer := range p.Readout {
		first, _ := layer.Updates().Next(start)
		when := sim.Schedule{First: first, Every: layer.Period, End: end}
		if when.Len() == 0 {
			return fmt.Errorf("holds no update of %s, whose step is %v", layer.Name, p.Time(layer.Period))
		}
		c := p.Component("responses", layer.Name)
		mean := new(tensor.Matrix)
		c.Matrix("mean", mean, layer.Size, sim.Unsaved)
		p.means = append(p.means, mean)
		c.Handle(sim.Observe, when, func(sim.Event) error {
			mean.Rows = p.Trial().Rows
			if p.Elapsed() == first {
				zero(mean)
			}
			for row := range mean.Rows {
				tensor.Axpy(mean.Row(row), layer.Latest().Activity.Row(row), 1/float32(when.Len()))
			}
			return nil
		})
	}
	return nil
}

// trials counts those of all sequences, with a condition or without.
func (p *player) trials() (total int64) {
	for _, s := range p.sequences {
		total += s.trials
	}
	return total
}

// bytes allows for the playback, and for a copy of it in an analysis.
func (p *player) bytes() int64 {
	total := p.Bytes()
	for _, s := range p.sequences {
		total += s.bytes()
	}
	for _, layer := range p.Readout {
		total += 2 * 4 * p.trials() * int64(layer.Size)
	}
	return total
}

func (p *player) describe() string {
	var contrasts []string
	for _, c := range p.contrasts {
		contrasts = append(contrasts, fmt.Sprintf("%s (%s against %s)", c.Name, c.First, c.Second))
	}
	if len(contrasts) == 0 {
		contrasts = []string{"none"}
	}
	return fmt.Sprintf("Responses: %d trials, in the conditions %s. Contrasts: %s.",
		p.trials(), strings.Join(p.conditions, ", "), strings.Join(contrasts, ", "))
}

// warnings says what makes the conditions differ from what their names promise.
func (p *player) warnings(d *Description) (warnings []string) {
	const tolerated = 1.5
	for _, oddball := range p.sequences {
		for _, control := range p.sequences {
			isPair := slices.Contains(oddball.Conditions, "deviant") && slices.Contains(control.Conditions, "control") && oddball.Rarity*control.Rarity > 0
			if isPair && max(oddball.Rarity, control.Rarity) > tolerated*min(oddball.Rarity, control.Rarity) {
				warnings = append(warnings, fmt.Sprintf("shows a deviant in %.2g of its trials and a control in %.2g, so they are not adapted alike; "+
					"match sequence.%s.share to the classes of sequence.%s", oddball.Rarity, control.Rarity, oddball.name, control.name))
			}
		}
	}
	active := d.ActiveDisruptions()
	if d.Protocol != nil {
		active = nil
		for _, arm := range d.Arm {
			active = append(active, arm.Disruptions...)
		}
	}
	for _, name := range distinct(active) {
		if table := d.Disruption[name]; actsInProbes(table) && table.Share < 1 {
			warnings = append(warnings, fmt.Sprintf("pools the trials with and without disruption.%s in its responses, as its share is below 1; to tell them apart, use two arms", name))
		}
	}
	return warnings
}

// play shows every sequence to a copy of the trainer's network.
func (p *player) play(trained *trainer) (*Playback, error) {
	p.CopyWeights(trained.Network)
	stage, _ := trained.Stage()
	playback := p.newPlayback()
	p.played = 0
	for _, s := range p.sequences {
		key := p.blocks.With(s.name)
		for batch := range s.batches {
			// Negative indices keep these random numbers apart from training's.
			trial := sim.Trial{Index: -1 - int64(key.At(batch)>>2), Stage: stage, Testing: true}
			p.beginInSequence(trial, s, key, batch)
			if err := p.measure(playback); err != nil {
				return nil, fmt.Errorf("playing trial %d of sequence %q: %w", s.position+1, s.name, err)
			}
			p.played++
		}
	}
	playback.average()
	return playback, nil
}

func (p *player) newPlayback() *Playback {
	playback := &Playback{Conditions: p.conditions, Contrasts: p.contrasts}
	for sample := range sim.Tick(p.samples.Len()) {
		playback.Times = append(playback.Times, float64(p.Time(p.samples.First+sample*p.samples.Every+1)))
	}
	for _, layer := range p.Readout {
		responses := LayerResponses{
			Name:     layer.Name,
			Activity: &tensor.Matrix{Cols: layer.Size, Data: make([]float32, 0, int(p.trials())*layer.Size)},
			Courses:  map[string][]float64{},
		}
		for _, condition := range p.conditions {
			responses.Courses[condition] = make([]float64, len(playback.Times))
		}
		playback.Layers = append(playback.Layers, responses)
	}
	return playback
}

// condition returns that of a trial of the batch under way, as the first sequence
// that has it spells it, or "".
func (p *player) condition(row int) string {
	condition, _ := schema.Match(p.sequence.trial(row).Condition, p.conditions)
	return condition
}

// measure runs the batch under way, and adds its trials to a playback.
func (p *player) measure(playback *Playback) error {
	var rows []int
	first := len(playback.Trials)
	for row := range p.Trial().Rows {
		if condition := p.condition(row); condition != "" {
			rows = append(rows, row)
			playback.Trials = append(playback.Trials, MeasuredTrial{condition, p.truth(row)})
		}
	}
	for sample := range playback.Times {
		if err := p.RunTo(p.samples.First + sim.Tick(sample)*p.samples.Every + 1); err != nil {
			return err
		}
		for l, layer := range p.Readout {
			for i, row := range rows {
				course := playback.Layers[l].Courses[playback.Trials[first+i].Condition]
				course[sample] += math.Sqrt(float64(layer.Latest().MeanSquare.At(row, 0)))
			}
		}
	}
	if err := p.RunTo(p.Length); err != nil {
		return err
	}
	for l, layer := range playback.Layers {
		for _, row := range rows {
			layer.Activity.Data = append(layer.Activity.Data, p.means[l].Row(row)...)
			layer.Activity.Rows++
		}
	}
	return nil
}

// average turns the sums of the courses into means, and drops the conditions
// that happen to have no trial.
func (p *Playback) average() {
	counts := map[string]float64{}
	for _, trial := range p.Trials {
		counts[trial.Condition]++
	}
	p.Conditions = slices.DeleteFunc(slices.Clone(p.Conditions), func(condition string) bool { return counts[condition] == 0 })
	for _, layer := range p.Layers {
		for condition, course := range layer.Courses {
			for sample := range course {
				course[sample] /= counts[condition]
			}
			if counts[condition] == 0 {
				delete(layer.Courses, condition)
			}
		}
	}
}

// recordedTrials describes the player's trials to a recorder, which records while on.
func (p *player) recordedTrials(on func() bool) recorders.Trials {
	var names []string
	for _, s := range p.sequences {
		names = append(names, s.name)
	}
	conditions := append([]string{""}, p.conditions...)
	return recorders.Trials{
		Columns: []recorders.Column{
			{Name: "trial"},
			{Name: "sequence", Type: recorders.Label, Labels: names},
			{Name: "block"},
			{Name: "condition", Type: recorders.Label, Labels: conditions},
			{Name: "true_label"},
			{Name: "label"},
		},
		OfBatch: 2,
		Fill: func(values []float64, row int) {
			s := p.sequence
			values[0] = float64(s.position)
			values[1] = float64(slices.Index(p.sequences, s))
			values[2] = float64(s.group.blocks[row])
			values[3] = float64(slices.Index(conditions, p.condition(row)))
			values[4] = float64(p.truth(row))
			values[5] = float64(s.trial(row).Expectation)
		},
		Batch: func() int64 {
			if !on() {
				return -1
			}
			return p.played
		},
	}
}

package analysis

import (
	"context"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// norms holds three means of each layer's activity, with a row for each stimulus.
type norms struct{ earlyUnexpected, lateUnexpected, lateExpected *tensor.Matrix }

// Probe measures a network at one point of a protocol, given its score there.
// It returns a row for each group of stimuli and each layer, with the
// identifying fields of at.
func Probe(ctx context.Context, o *experiment.Observer, at verdict.Probe, score *experiment.Score, novel []int) (rows []verdict.Probe, err error) {
	s := newSession(ctx, o)
	measured, err := s.norms()
	if err != nil {
		return nil, err
	}
	groups := map[string][]int{}
	for stimulus, truth := range score.Truth {
		groups[verdict.All] = append(groups[verdict.All], stimulus)
		if slices.Contains(novel, truth) {
			groups[verdict.Novel] = append(groups[verdict.Novel], stimulus)
		} else if len(novel) > 0 {
			groups[verdict.Familiar] = append(groups[verdict.Familiar], stimulus)
		}
	}
	for _, at.Group = range []string{verdict.All, verdict.Novel, verdict.Familiar} {
		if stimuli := groups[at.Group]; len(stimuli) > 0 {
			rows = append(rows, probeGroup(at, s.layerNames(), stimuli, score, measured)...)
		}
	}
	return rows, nil
}

// probeGroup returns a row for each layer, and then their mean.
func probeGroup(at verdict.Probe, layers []string, stimuli []int, score *experiment.Score, measured norms) (rows []verdict.Probe) {
	correct := 0.0
	for _, stimulus := range stimuli {
		correct += hit(score.Chosen[stimulus], score.Truth[stimulus])
	}
	at.Accuracy = correct / float64(len(stimuli))
	all := at
	all.Layer = verdict.All
	for layer, name := range layers {
		mean := func(m *tensor.Matrix) (sum float64) {
			for _, stimulus := range stimuli {
				sum += float64(m.At(stimulus, layer))
			}
			return sum / float64(len(stimuli))
		}
		row := at
		row.Layer = name
		row.Expected = mean(score.Expected)
		row.Unexpected = mean(score.Unexpected)
		row.Suppression = verdict.Suppression(row.Expected, row.Unexpected)
		row.EarlyUnexpected = mean(measured.earlyUnexpected)
		row.LateUnexpected = mean(measured.lateUnexpected)
		row.LateExpected = mean(measured.lateExpected)
		rows = append(rows, row)

		n := float64(len(layers))
		all.Expected += row.Expected / n
		all.Unexpected += row.Unexpected / n
		all.Suppression += row.Suppression / n
		all.EarlyUnexpected += row.EarlyUnexpected / n
		all.LateUnexpected += row.LateUnexpected / n
		all.LateExpected += row.LateExpected / n
	}
	return append(rows, all)
}

// norms shows every held-out stimulus with its true label and a wrong one.
func (s *session) norms() (norms, error) {
	t := s.allHeldOut()
	matrix := func() *tensor.Matrix { return tensor.NewMatrix(len(t.stimuli), len(s.Readout)) }
	measured := norms{matrix(), matrix(), matrix()}
	lateFrom, lateTo := s.end()
	arrivals := s.labelArrivals()
	return measured, s.stream(t, s.schedule, func(b *batch, sample int) {
		for l, layer := range s.Readout {
			earlyFrom, earlyTo := s.early(arrivals[layer])
			add := func(m *tensor.Matrix, i, row, from, to int) {
				if from <= sample && sample < to {
					m.Row(b.first + i)[l] += float32(math.Sqrt(surprise(row, layer)) / float64(to-from))
				}
			}
			for i := range b.stimuli {
				add(measured.earlyUnexpected, i, b.negativeRow(i), earlyFrom, earlyTo)
				add(measured.lateUnexpected, i, b.negativeRow(i), lateFrom, lateTo)
				add(measured.lateExpected, i, i, lateFrom, lateTo)
			}
		}
	})
}

// early returns the samples of a layer's initial response: the first third of
// those that the label can have changed, when it arrives so many ticks late.
func (s *session) early(arrival sim.Tick) (from, to int) {
	before := sim.Schedule{First: s.schedule.First, Every: s.schedule.Every, End: s.Onset + arrival - 1}
	from = min(max(before.Len(), s.onset), s.samples-1)
	return from, from + (s.samples-from+2)/3
}

// labelArrivals returns the ticks that the label takes, by the shortest path,
// to change each population that it reaches.
func (s *session) labelArrivals() map[*sim.Population]sim.Tick {
	arrivals := map[*sim.Population]sim.Tick{s.Populations[networks.Label]: 0}
	for changed := true; changed; {
		changed = false
		for _, p := range s.Projections {
			start, reached := arrivals[p.Source]
			period := p.Target.Period
			end := (start + p.Delay + period - 1) / period * period // of the target's next update
			if known, ok := arrivals[p.Target]; reached && (!ok || end < known) {
				arrivals[p.Target] = end
				changed = true
			}
		}
	}
	return arrivals
}

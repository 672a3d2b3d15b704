package analysis

import (
	"context"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// spreadStimuli is how many held-out stimuli partial recordings draw from.
const spreadStimuli = 250

// neuronNorms has the root mean square of each neuron's activity in three parts
// of a probe, with a row for each stimulus.
type neuronNorms struct{ expected, unexpected, early *tensor.Matrix }

// SpreadOfPrediction returns how partial recordings move the two measures that
// the verdict on Prediction 1 rests on.
func SpreadOfPrediction(ctx context.Context, o *experiment.Observer, at verdict.Place, novel []int, recordings []verdict.Recording) ([]verdict.Spread, error) {
	s := newSession(ctx, o)
	all := s.allHeldOut()
	t := trials{split: all.split}
	for i, stimulus := range all.stimuli {
		counts := len(novel) == 0 || slices.Contains(novel, t.split.Label(stimulus))
		if counts && len(t.stimuli) < spreadStimuli {
			t.stimuli = append(t.stimuli, stimulus)
			t.wrong = append(t.wrong, all.wrong[i])
		}
	}
	if len(t.stimuli) == 0 || len(recordings) == 0 {
		return nil, nil
	}
	measured, err := s.neuronNorms(t)
	if err != nil {
		return nil, err
	}
	rows := [][]int{make([]int, len(t.stimuli))}
	for i := range rows[0] {
		rows[0][i] = i
	}
	asItIs := func(meanSquare float64) float64 { return meanSquare }
	var indices, early []responses.Layer
	for l, layer := range s.Readout {
		m := measured[l]
		indices = append(indices, responses.Layer{Name: layer.Name, Size: layer.Size, Measure: func(d responses.Draw) float64 {
			return verdict.Suppression(d.Mean(Positive, m.expected, rows, asItIs), d.Mean(Negative, m.unexpected, rows, asItIs))
		}})
		early = append(early, responses.Layer{Name: layer.Name, Size: layer.Size, Measure: func(d responses.Draw) float64 {
			return verdict.LogNorm(d.Mean(Negative, m.early, rows, math.Sqrt))
		}})
	}
	return slices.Concat(
		responses.Spread(at, verdict.SuppressionMeasure, indices, recordings),
		responses.Spread(at, verdict.EarlyMeasure, early, recordings)), nil
}

func (s *session) neuronNorms(t trials) ([]neuronNorms, error) {
	var measured []neuronNorms
	for _, layer := range s.Readout {
		matrix := func() *tensor.Matrix { return tensor.NewMatrix(len(t.stimuli), layer.Size) }
		measured = append(measured, neuronNorms{matrix(), matrix(), matrix()})
	}
	lateFrom, lateTo := s.readoutSamples()
	arrivals := s.labelArrivals()
	err := s.stream(t, s.schedule, func(b *batch, sample int) {
		for l, layer := range s.Readout {
			earlyFrom, earlyTo := s.early(arrivals[layer])
			add := func(m *tensor.Matrix, i, row, from, to int) {
				if sample < from || sample >= to {
					return
				}
				norms := m.Row(b.first + i)
				for neuron, x := range layer.Latest().Activity.Row(row) {
					norms[neuron] += x * x / float32(to-from)
					if sample == to-1 {
						norms[neuron] = float32(math.Sqrt(float64(norms[neuron])))
					}
				}
			}
			for i := range b.stimuli {
				add(measured[l].expected, i, i, lateFrom, lateTo)
				add(measured[l].unexpected, i, b.negativeRow(i), lateFrom, lateTo)
				add(measured[l].early, i, b.negativeRow(i), earlyFrom, earlyTo)
			}
		}
	})
	return measured, err
}

// readoutSamples returns those within the trial's readout, or else the last one.
func (s *session) readoutSamples() (from, to int) {
	window := s.Description.Trial.Readout
	if window == nil {
		return s.onset, s.samples
	}
	before := func(time sim.Duration) int {
		return sim.Schedule{First: s.schedule.First, Every: s.schedule.Every, End: s.Onset + s.Ticks(time)}.Len()
	}
	to = min(max(before(window[1]), s.onset+1), s.samples)
	return min(before(window[0]), to-1), to
}

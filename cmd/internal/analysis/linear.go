package analysis

import (
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/sim"
)

// LinearProbe is a row of the table "linear_probe": the held-out accuracy of a
// softmax regression on a layer's normalised activity, just before the label.
type LinearProbe struct {
	Layer   string  `parquet:"layer,dict"`
	Network string  `parquet:"network,dict"` // trained or untrained
	Mean    float64 `parquet:"mean"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
	// Dimensions is the participation ratio of that activity. A collapsed layer has about one, or none.
	Dimensions float64 `parquet:"dimensions"`
}

// linearProbes returns the rows of a trained network and then of its untrained
// twin, and each layer's gain in accuracy, paired by stimulus.
func linearProbes(trained, untrained *session, heldOut trials) (rows []LinearProbe, gains []*Curve, err error) {
	rows, after, err := trained.linearProbe("trained", heldOut)
	if err != nil {
		return nil, nil, err
	}
	controls, before, err := untrained.linearProbe("untrained", heldOut)
	if err != nil {
		return nil, nil, err
	}
	for layer := range after {
		gains = append(gains, after[layer].minus(before[layer]))
	}
	return append(rows, controls...), gains, nil
}

func (s *session) linearProbe(network string, heldOut trials) (rows []LinearProbe, scores []*Curve, err error) {
	beforeLabel := sim.Once(s.Onset - 1)
	decoders, err := s.teachLinearProbes(beforeLabel)
	if err != nil {
		return nil, nil, err
	}
	spreads := s.layerMoments()
	for range s.Readout {
		scores = append(scores, NewCurve(1))
	}
	err = s.stream(trials{split: heldOut.split, stimuli: heldOut.stimuli}, beforeLabel, func(b *batch, _ int) {
		for l, layer := range s.Readout {
			decoders[l].classify(len(b.stimuli), normalised(layer), func(i, class int) {
				scores[l].Add(b.block(i), 0, hit(class, b.truth(i)))
			})
			spreads[l].add(s.Pool, len(b.stimuli), rowsOf(&layer.Latest().Activity))
		}
	})
	if err != nil {
		return nil, nil, err
	}
	for l, layer := range s.Readout {
		spread, err := spreads[l].components(1)
		if err != nil {
			return nil, nil, err
		}
		accuracy := scores[l].at(0).Within(verdict.Shares)
		rows = append(rows, LinearProbe{layer.Name, network, accuracy.Mean, accuracy.Low, accuracy.High, spread.dimensions()})
	}
	return rows, scores, nil
}

func (s *session) teachLinearProbes(when sim.Schedule) (decoders []*decoder, err error) {
	surveyed := s.layerMoments()
	err = s.stream(s.training(decoderStimuli), when, func(b *batch, _ int) {
		for l, layer := range s.Readout {
			surveyed[l].add(s.Pool, len(b.stimuli), normalised(layer))
		}
	})
	if err != nil {
		return nil, err
	}
	for _, m := range surveyed {
		decoders = append(decoders, newDecoder(0, m.whitener(), s.Data.Classes))
	}
	teaching := s.training(s.Data.Train.Len())
	return decoders, s.stream(teaching, when, func(b *batch, _ int) {
		s.eachLayer(len(decoders), func(l int) {
			decoders[l].learn(len(b.stimuli), normalised(s.Readout[l]), b.truth, teaching.left(b))
		})
	})
}

// layerMoments returns empty ones for each layer.
func (s *session) layerMoments() (all []*moments) {
	for _, layer := range s.Readout {
		all = append(all, newMoments(layer.Size, s.MaxRows))
	}
	return all
}

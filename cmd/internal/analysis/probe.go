package analysis

import (
	"errors"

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

func (s *session) linearProbes(heldOut trials) ([]LinearProbe, error) {
	fresh, err := s.Fresh()
	if err == nil {
		err = fresh.Start(s.Tester.Pool)
	}
	if err != nil {
		return nil, err
	}
	trained, err := s.probe("trained", heldOut)
	untrained, failure := newSession(fresh).probe("untrained", heldOut)
	return append(trained, untrained...), errors.Join(err, failure)
}

func (s *session) probe(network string, heldOut trials) (rows []LinearProbe, err error) {
	decoders, scores, spreads := []*decoder{}, []*Curve{}, []*components{}
	for _, layer := range s.layers {
		decoders, scores = append(decoders, newDecoder(0, layer.Size, s.Data.Classes)), append(scores, NewCurve(1))
		spreads = append(spreads, newComponents(layer.Size, s.Tester.MaxRows))
	}
	teaching, last := s.training(s.Data.Train.Len()), sim.Once(s.Network.Onset-1)
	err = s.stream(teaching, last, func(b *batch, _ int) {
		for i, layer := range s.layers {
			decoders[i].learn(len(b.stimuli), normalised(layer), b.truth, 1-float64(b.first)/float64(len(teaching.stimuli)))
		}
	})
	err = errors.Join(err, s.stream(heldOut, last, func(b *batch, _ int) {
		for i, layer := range s.layers {
			decoders[i].classify(len(b.stimuli), normalised(layer), func(j, class int) { scores[i].Add(b.block(j), 0, hit(class, b.truth(j))) })
			spreads[i].add(s.Tester.Pool, &layer.Latest().Activity, len(b.stimuli))
		}
	}))
	for i := 0; i < len(s.layers) && err == nil; i++ {
		accuracy := scores[i].Over(0, 1)
		err = spreads[i].solve()
		rows = append(rows, LinearProbe{s.layers[i].Name, network, accuracy.Mean, accuracy.Low, accuracy.High, spreads[i].dimensions()})
	}
	return rows, err
}

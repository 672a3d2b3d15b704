package analysis

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	centredComponents = 5
	centredStimuli    = 500
)

// centredAlignment takes the cosines between drives as the paper's authors do.
// A layer's drives are averaged over stimuli, centred on the mean of them all,
// and projected on five principal components. Vectors that are centred on their
// own mean must point apart, so this finds anti-alignment for any weights. It is
// shown beside the untrained network's, and no verdict rests on it.
func (s *session) centredAlignment(measure string, t trials) (points []Point, err error) {
	t.stimuli = t.stimuli[:min(len(t.stimuli), centredStimuli)]
	// Row drive·samples + sample of a layer's matrix sums that drive over stimuli.
	sums := make([]*tensor.Matrix, len(s.Readout))
	for l, layer := range s.Readout {
		sums[l] = tensor.NewMatrix(len(layer.Drivers())*s.samples, layer.Size)
	}
	err = s.stream(trials{split: t.split, stimuli: t.stimuli}, s.schedule, func(b *batch, sample int) {
		for l, layer := range s.Readout {
			for drive, p := range layer.Drivers() {
				for i := range b.stimuli {
					values, factor := driveOf(p, i)
					tensor.Axpy(sums[l].Row(drive*s.samples+sample), values, factor/float32(len(t.stimuli)))
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for l, layer := range s.Readout {
		if len(layer.Drivers()) < 2 {
			continue
		}
		found, err := s.centredCosines(measure, layer, sums[l])
		if err != nil {
			return nil, err
		}
		points = append(points, found...)
	}
	return points, nil
}

func (s *session) centredCosines(measure string, layer *sim.Population, drives *tensor.Matrix) (points []Point, err error) {
	pooled := newMoments(layer.Size, drives.Rows)
	pooled.add(s.Pool, drives.Rows, rowsOf(drives))
	principal, err := pooled.components(centredComponents)
	if err != nil {
		return nil, err
	}
	scores := tensor.NewMatrix(drives.Rows, len(principal.variances))
	principal.project(s.Pool, scores, drives)
	for second, p := range layer.Drivers() {
		for first, q := range layer.Drivers()[:second] {
			for sample := range s.samples {
				value := cosine(scores.Row(first*s.samples+sample), scores.Row(second*s.samples+sample))
				points = append(points, Point{measure, layer.Name, pairName(q, p), Positive, s.time(sample), value, math.NaN(), math.NaN()})
			}
		}
	}
	return points, nil
}

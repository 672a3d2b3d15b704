package analysis

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/sim/tensor"
)

// Similarity is a row of the table "similarity" (appendix B): the mean cosine
// between a layer at one time and the layer above it at another. Difference is
// that less the cosine with the two times swapped. Where it is positive and
// the lower layer's time is the earlier one, the lower layer leads.
type Similarity struct {
	Layers     string  `parquet:"layers,dict"`
	Polarity   string  `parquet:"polarity,dict"`
	Lower      float64 `parquet:"lower_time_ms"`
	Upper      float64 `parquet:"upper_time_ms"`
	Cosine     float64 `parquet:"cosine"`
	Difference float64 `parquet:"difference"`
}

// neighbours are two adjacent layers of one size. Sample s·n + t of their curves
// is the lower one at s and the upper one at t, of the n samples with the label.
type neighbours struct {
	polarized
	name  string
	lower int
}

// similarities keeps a batch's directions of activity, from the label on.
type similarities struct {
	*session
	n       int
	pairs   []neighbours
	history [][]*tensor.Matrix // by layer and sample
}

func newSimilarities(s *session) *similarities {
	m := &similarities{session: s, n: s.samples - s.onset, history: make([][]*tensor.Matrix, len(s.Readout))}
	for i, upper := range s.Readout[1:] {
		lower := s.Readout[i]
		if lower.Size != upper.Size {
			continue
		}
		m.pairs = append(m.pairs, neighbours{newPolarized(m.n * m.n), lower.Name + "·" + upper.Name, i})
		for _, layer := range []int{i, i + 1} {
			for len(m.history[layer]) < m.n {
				m.history[layer] = append(m.history[layer], tensor.NewMatrix(s.MaxRows, lower.Size))
			}
		}
	}
	return m
}

func (m *similarities) visit(b *batch, sample int) {
	if sample < m.onset {
		return
	}
	for l, history := range m.history {
		if history == nil {
			continue
		}
		layer := m.Readout[l]
		for row := range 2 * len(b.stimuli) {
			length := math.Sqrt(surprise(row, layer) * float64(layer.Size))
			tensor.Scale(history[sample-m.onset].Row(row), layer.Latest().Activity.Row(row), float32(1/max(length, 1e-15)))
		}
	}
	if sample < m.samples-1 {
		return
	}
	m.eachStimulus(b, 1<<16, func(block, i int) {
		for _, p := range m.pairs {
			m.add(p.positive, p.lower, block, i)
			m.add(p.negative, p.lower, block, b.negativeRow(i))
		}
	})
}

func (m *similarities) add(curve *Curve, layer, block, row int) {
	for s, lower := range m.history[layer] {
		for t, upper := range m.history[layer+1] {
			curve.Add(block, s*m.n+t, float64(tensor.Dot(lower.Row(row), upper.Row(row))))
		}
	}
}

func (m *similarities) rows() (rows []Similarity) {
	add := func(name, polarity string, mean []float64) {
		for i, cosine := range mean {
			s, t := i/m.n, i%m.n
			rows = append(rows, Similarity{name, polarity, m.time(m.onset + s), m.time(m.onset + t), cosine, cosine - mean[t*m.n+s]})
		}
	}
	for _, p := range m.pairs {
		add(p.name, Positive, p.positive.Mean())
		add(p.name, Negative, p.negative.Mean())
	}
	return rows
}

// trend is how much the cosine at equal times grows from the first sample to the last.
func (m *similarities) trend(c *Curve) *Curve {
	return c.Map(func(_ int, sums []float64) []float64 { return []float64{sums[len(sums)-1] - sums[0]} })
}

// lead is the mean difference over the later half of the samples, with the
// lower layer's time the earlier one.
func (m *similarities) lead(c *Curve) *Curve {
	return c.Map(func(_ int, sums []float64) []float64 {
		var differences []float64
		for s := m.n / 2; s < m.n; s++ {
			for t := s + 1; t < m.n; t++ {
				differences = append(differences, sums[s*m.n+t]-sums[t*m.n+s])
			}
		}
		return []float64{stat.Mean(differences, nil)}
	})
}

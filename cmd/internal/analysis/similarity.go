package analysis

import (
	"math"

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

// pair is two neighbouring layers of one size. Sample s·n + t of its curves is
// the lower one at s and the upper one at t, of the n samples with the label.
type pair struct {
	name   string
	lower  int
	curves [2]*Curve
}

// similarities keeps a batch's directions of activity, from the label on.
type similarities struct {
	*session
	n       int
	pairs   []pair
	history [][]*tensor.Matrix // by layer and sample
}

func newSimilarities(s *session) *similarities {
	m := &similarities{session: s, n: s.samples.Len() - s.cue, history: make([][]*tensor.Matrix, len(s.layers))}
	for i, upper := range s.layers[1:] {
		if lower := s.layers[i]; lower.Size == upper.Size {
			m.pairs = append(m.pairs, pair{lower.Name + "·" + upper.Name, i, [2]*Curve{NewCurve(m.n * m.n), NewCurve(m.n * m.n)}})
			for _, layer := range []int{i, i + 1} {
				for len(m.history[layer]) < m.n {
					m.history[layer] = append(m.history[layer], tensor.NewMatrix(s.Tester.MaxRows, lower.Size))
				}
			}
		}
	}
	return m
}

func (m *similarities) visit(b *batch, sample int) {
	if sample < m.cue {
		return
	}
	for layer, history := range m.history {
		f := m.layers[layer].Latest()
		for row := 0; history != nil && row < 2*len(b.stimuli); row++ {
			length := math.Sqrt(float64(f.MeanSquare.At(row, 0)) * float64(f.Activity.Cols))
			tensor.Scale(history[sample-m.cue].Row(row), f.Activity.Row(row), float32(1/max(length, 1e-15)))
		}
	}
	if sample == m.samples.Len()-1 {
		m.Tester.Pool.Split(Blocks, 1<<20, func(lo, hi int) {
			for block := lo; block < hi; block++ {
				b.each(block, func(i int) { m.add(block, [2]int{i, i + len(b.stimuli)}) })
			}
		})
	}
}

func (m *similarities) add(block int, rows [2]int) {
	for _, p := range m.pairs {
		for polarity, row := range rows {
			for s, lower := range m.history[p.lower] {
				for t, upper := range m.history[p.lower+1] {
					p.curves[polarity].Add(block, s*m.n+t, float64(tensor.Dot(lower.Row(row), upper.Row(row))))
				}
			}
		}
	}
}

func (m *similarities) rows() (rows []Similarity) {
	for _, p := range m.pairs {
		for polarity, curve := range p.curves {
			mean := curve.Mean()
			for i, cosine := range mean {
				s, t := i/m.n, i%m.n
				rows = append(rows, Similarity{p.name, polarities[polarity], m.time(m.cue + s), m.time(m.cue + t), cosine, cosine - mean[t*m.n+s]})
			}
		}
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
		sum, count := 0.0, 0.0
		for s := m.n / 2; s < m.n; s++ {
			for t := s + 1; t < m.n; t++ {
				sum, count = sum+sums[s*m.n+t]-sums[t*m.n+s], count+1
			}
		}
		return []float64{sum / count}
	})
}

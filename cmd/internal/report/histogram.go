package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/internal/table"
)

const histogramBins = 50

// sample is a named set of values.
type sample struct {
	name   string
	values []float64
}

// histograms counts each sample in the same bins.
func histograms(samples ...sample) (drawn []figure.Series) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range samples {
		low = min(low, slices.Min(s.values))
		high = max(high, slices.Max(s.values))
	}
	if low == high {
		margin := cmp.Or(math.Abs(low)/10, 1)
		low -= margin
		high += margin
	}
	width := (high - low) / histogramBins
	for _, s := range samples {
		bars := figure.Series{Name: s.name, Style: figure.Bars, Y: make([]float64, histogramBins)}
		for bin := range histogramBins {
			bars.X = append(bars.X, low+(float64(bin)+0.5)*width)
		}
		for _, value := range s.values {
			bars.Y[max(0, min(int((value-low)/width), histogramBins-1))]++
		}
		drawn = append(drawn, bars)
	}
	return drawn
}

// histograms draws each projection's weights at the first and at the last sample of a recording.
func (r *run) histograms(f *figure.Figure, file, value string) {
	ends, err := readEnds(r.folder.File(file), value)
	r.failure = cmp.Or(r.failure, err)
	f.Wide = false
	f.Caption = "The distribution of the recorded weights."
	for _, e := range ends {
		samples := []sample{{"first sample", e.first}}
		if len(e.last) > 0 {
			samples = append(samples, sample{"last sample", e.last})
		}
		f.Panels = append(f.Panels, figure.Panel{Title: e.projection, X: axisOf(value), Y: "synapses", Floor: true, Series: histograms(samples...)})
	}
}

// ends holds a projection's first sample, and its last if that is another.
type ends struct {
	projection  string
	first, last []float64
	samples     int
	when        [2]float64 // the trial and time of the latest sample
}

func readEnds(path, value string) ([]*ends, error) {
	t, err := table.Open(path, "projection", value)
	if err != nil {
		return nil, err
	}
	clocks := []int{t.Column("trial"), t.Column("time_ms")}
	projection := t.Column("projection")
	weight := t.Column(value)
	var all []*ends
	for t.Next() {
		name := t.Text(projection)
		i := slices.IndexFunc(all, func(e *ends) bool { return e.projection == name })
		if i < 0 {
			i = len(all)
			all = append(all, &ends{projection: name})
		}
		var when [2]float64
		for c, column := range clocks {
			if column >= 0 {
				when[c] = t.Number(column)
			}
		}
		all[i].add(when, t.Number(weight))
	}
	return all, t.Close()
}

func (e *ends) add(when [2]float64, weight float64) {
	if e.samples == 0 || when != e.when {
		e.samples++
		e.when = when
		e.last = e.last[:0]
	}
	if e.samples == 1 {
		e.first = append(e.first, weight)
	} else {
		e.last = append(e.last, weight)
	}
}

package analysis

import (
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// The measures of the table "dynamics".
const (
	Activity  = "activity"  // the root mean square of a layer
	Drive     = "drive"     // that of one projection's drive
	Alignment = "alignment" // the cosine between two drives
	Decoding  = "decoding"  // the accuracy of a decoder of the class
)

// Point is a row of the table "dynamics", with its 95% interval.
type Point struct {
	Measure  string  `parquet:"measure,dict"`
	Layer    string  `parquet:"layer,dict"`
	Part     string  `parquet:"part,dict"` // the drive, or the two
	Polarity string  `parquet:"polarity,dict"`
	Time     float64 `parquet:"time_from_label_ms"`
	Mean     float64 `parquet:"mean"`
	Low      float64 `parquet:"low"`
	High     float64 `parquet:"high"`
}

// series names a curve for each polarity.
type series struct{ measure, layer, part string }

// dynamics accumulates what is one number per trial and sample.
type dynamics struct {
	*session
	order  []series
	curves map[series][3]*Curve
	probes []func(block, sample, row, polarity int)
}

func newDynamics(s *session, drives bool) *dynamics {
	d := &dynamics{session: s, curves: map[series][3]*Curve{}}
	groups := map[string][]string{}
	if grouped, ok := s.Description.Network.Shorthand.(interface{ Groups() map[string][]string }); ok {
		groups = grouped.Groups()
	}
	for name, p := range s.Tester.Populations {
		if !p.IsInput() && p.Latest().MeanSquare.Data != nil {
			groups[name] = []string{name}
		}
	}
	for _, name := range networks.Names(groups) {
		var members []*sim.Population
		for _, member := range groups[name] {
			members = append(members, s.Tester.Populations[member])
		}
		d.watch(series{Activity, name, ""}, func(row int) float64 { return rms(members, row) })
	}
	for _, layer := range s.layers {
		if drives {
			d.watchDrives(layer)
		}
	}
	return d
}

func rms(members []*sim.Population, row int) float64 {
	sum, size := 0.0, 0.0
	for _, p := range members {
		sum, size = sum+float64(p.Latest().MeanSquare.At(row, 0))*float64(p.Size), size+float64(p.Size)
	}
	return math.Sqrt(sum / size)
}

func (d *dynamics) watchDrives(layer *sim.Population) {
	role := func(p *sim.Projection) string { return strings.TrimPrefix(p.Name, layer.Name+".") }
	for i, p := range layer.Drivers() {
		d.watch(series{Drive, layer.Name, role(p)}, func(row int) float64 {
			drive := p.Drive.Row(row)
			return float64(p.DriveScale(row)) * math.Sqrt(float64(tensor.Dot(drive, drive))/float64(len(drive)))
		})
		for _, q := range layer.Drivers()[:i] {
			d.watch(series{Alignment, layer.Name, role(q) + "·" + role(p)}, func(row int) float64 { return cosine(p.Drive.Row(row), q.Drive.Row(row)) })
		}
	}
}

// cosine is zero if either vector is.
func cosine(a, b []float32) float64 {
	return float64(tensor.Dot(a, b)) / max(math.Sqrt(float64(tensor.Dot(a, a))*float64(tensor.Dot(b, b))), 1e-30)
}

func (d *dynamics) declare(name series) [3]*Curve {
	d.order, d.curves[name] = append(d.order, name), [3]*Curve{NewCurve(d.samples.Len()), NewCurve(d.samples.Len()), NewCurve(d.samples.Len())}
	return d.curves[name]
}

func (d *dynamics) watch(name series, value func(row int) float64) {
	curves := d.declare(name)
	d.probes = append(d.probes, func(block, sample, row, polarity int) { curves[polarity].Add(block, sample, value(row)) })
}

func (d *dynamics) visit(b *batch, sample int) {
	d.Tester.Pool.Split(Blocks, len(b.stimuli)*len(d.probes)*32, func(lo, hi int) {
		for block := lo; block < hi; block++ {
			b.each(block, func(i int) {
				for _, probe := range d.probes {
					for polarity := range polarities {
						probe(block, sample, i+polarity*len(b.stimuli), polarity)
					}
				}
			})
		}
	})
}

// curve returns a series in one polarity, or nil if there is no such series.
func (d *dynamics) curve(name series, polarity string) *Curve {
	switch curves, ok := d.curves[name]; {
	case !ok:
		return nil
	case polarity == Difference:
		return curves[1].minus(curves[0])
	default:
		return curves[slices.Index(polarities[:], polarity)]
	}
}

func (d *dynamics) points() (points []Point) {
	for _, name := range d.order {
		kept := map[string][]string{Decoding: {Positive}, Activity: {Positive, Negative, Neutral, Difference}}[name.measure]
		if kept == nil {
			kept = []string{Positive, Negative, Difference}
		}
		for _, polarity := range kept {
			curve := d.curve(name, polarity)
			for sample := range d.samples.Len() {
				i := curve.Over(sample, sample+1)
				points = append(points, Point{name.measure, name.layer, name.part, polarity, d.time(sample), i.Mean, i.Low, i.High})
			}
		}
	}
	return points
}

// The cascades. The first three start at the last sample before the label.
// Surprise and suppression count from neutral trials, or else whatever is still
// ringing from the presentation would pass for a response to the label.
const (
	Divergence   = "divergence"    // the rise of the difference between negative and positive trials
	Surprise     = "surprise"      // the rise of activity in negative trials
	Suppression  = "suppression"   // the fall of activity from its peak, in positive trials
	DecodingRise = "decoding-rise" // from the start of the trial up to the label
	DecodingFall = "decoding-fall" // from its peak, after the label
)

func (d *dynamics) cascades() (timings []Timing, orders []Order) {
	last := d.samples.Len()
	for _, c := range []struct {
		name, measure, polarity string
		from, to                int
		shape                   func([]float64)
	}{
		{Divergence, Activity, Difference, d.cue - 1, last, Rise}, {Surprise, Activity, Negative, d.cue - 1, last, Rise},
		{Suppression, Activity, Positive, d.cue - 1, last, Fall},
		{DecodingRise, Decoding, Positive, -1, d.cue, d.aboveChance}, {DecodingFall, Decoding, Positive, d.cue - 1, last, Fall},
	} {
		var curves []*Curve
		for _, layer := range d.layers {
			if curve := d.curve(series{c.measure, layer.Name, ""}, c.polarity); curve != nil {
				if c.name == Surprise || c.name == Suppression {
					curve = curve.minus(d.curve(series{Activity, layer.Name, ""}, Neutral))
				}
				curves = append(curves, curve.Slice(c.from, c.to))
			}
		}
		if len(curves) > 0 {
			t, o := Cascade(c.name, d.Layers(), curves, d.time(1)-d.time(0), c.shape)
			timings, orders = append(timings, t...), append(orders, o...)
		}
	}
	return timings, orders
}

// aboveChance shapes an accuracy whose first sample stands for rest.
func (d *dynamics) aboveChance(curve []float64) {
	curve[0] = 1 / float64(d.Data.Classes)
	Rise(curve)
}

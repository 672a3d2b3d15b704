package analysis

import (
	"math"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// The measures of the table "dynamics".
const (
	Activity  = "activity"   // the root mean square of a layer
	Drive     = "drive"      // that of one projection's drive
	MeanDrive = "mean-drive" // the drive's mean over neurons, with its sign
	Alignment = "alignment"  // the cosine between two drives
	Decoding  = "decoding"   // the accuracy of a decoder of the class
	// CentredAlignment is the cosine as the paper's authors take it, and
	// UntrainedAlignment the same for the network's starting weights.
	CentredAlignment   = "centred-alignment"
	UntrainedAlignment = "centred-alignment-untrained"

	// meanSquare is kept for the suppression index, and left out of the table.
	meanSquare = "mean square"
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

// series names a measure of one layer.
type series struct{ measure, layer, part string }

// gauge reads a series' present value in one trial, and holds its curves.
type gauge struct {
	series
	polarized
	read func(row int) float64
}

// dynamics accumulates what is one number per trial and sample.
type dynamics struct {
	*session
	gauges []gauge
}

// newDynamics watches the activity of every population, and of each group of
// them that the network names.
func newDynamics(s *session) *dynamics {
	d := &dynamics{session: s}
	groups := map[string][]string{}
	if grouped, ok := s.Description.Network.Shorthand.(interface{ Groups() map[string][]string }); ok {
		groups = grouped.Groups()
	}
	for name, p := range s.Populations {
		if !p.IsInput() && p.Latest().MeanSquare.Data != nil {
			groups[name] = []string{name}
		}
	}
	for _, name := range networks.Names(groups) {
		var members []*sim.Population
		for _, member := range groups[name] {
			members = append(members, s.Populations[member])
		}
		d.watch(series{meanSquare, name, ""}, func(row int) float64 { return surprise(row, members...) })
		d.watch(series{Activity, name, ""}, func(row int) float64 { return math.Sqrt(surprise(row, members...)) })
	}
	return d
}

// surprise returns the mean square activity of some populations in a trial.
func surprise(row int, populations ...*sim.Population) float64 {
	sum, neurons := 0.0, 0.0
	for _, p := range populations {
		sum += float64(p.Latest().MeanSquare.At(row, 0)) * float64(p.Size)
		neurons += float64(p.Size)
	}
	return sum / neurons
}

func (d *dynamics) watch(name series, read func(row int) float64) {
	d.gauges = append(d.gauges, gauge{name, newPolarized(d.samples), read})
}

func (d *dynamics) visit(b *batch, sample int) {
	d.eachStimulus(b, 512*len(d.gauges), func(block, i int) {
		for _, g := range d.gauges {
			g.positive.Add(block, sample, g.read(i))
			g.negative.Add(block, sample, g.read(b.negativeRow(i)))
		}
	})
}

// curves returns a series, and whether the network has it.
func (d *dynamics) curves(name series) (polarized, bool) {
	for _, g := range d.gauges {
		if g.series == name {
			return g.polarized, true
		}
	}
	return polarized{}, false
}

// activity returns that of the layers whose surprise chooses a label.
func (d *dynamics) activity() *activity {
	a := &activity{timeline: d.timeline, layers: d.layerNames()}
	for _, layer := range a.layers {
		surprises, _ := d.curves(series{meanSquare, layer, ""})
		norms, _ := d.curves(series{Activity, layer, ""})
		a.surprises = append(a.surprises, surprises)
		a.norms = append(a.norms, norms)
	}
	return a
}

func (d *dynamics) points() (points []Point) {
	ranges := map[string]verdict.Range{Activity: verdict.Sizes, Drive: verdict.Sizes, MeanDrive: verdict.Anything, Alignment: verdict.Indices}
	for _, g := range d.gauges {
		if g.measure == meanSquare {
			continue
		}
		points = append(points, d.pointsOf(g.series, Positive, g.positive, ranges[g.measure])...)
		points = append(points, d.pointsOf(g.series, Negative, g.negative, ranges[g.measure])...)
		points = append(points, d.pointsOf(g.series, Difference, g.difference(), verdict.Anything)...)
	}
	return points
}

func (t timeline) pointsOf(name series, polarity string, curve *Curve, within verdict.Range) (points []Point) {
	for sample := range t.samples {
		i := curve.at(sample).Within(within)
		points = append(points, Point{name.measure, name.layer, name.part, polarity, t.time(sample), i.Mean, i.Low, i.High})
	}
	return points
}

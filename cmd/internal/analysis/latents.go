package analysis

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	// So many training stimuli find the components, and so many teach the decoders.
	componentStimuli, decoderStimuli = 1000, 8000
	// glimpses is the number of times, drawn for each stimulus, that teach a layer's decoder.
	glimpses = 8
	// window is the number of successive components that a small decoder sees.
	window         = 3
	pathComponents = 6
)

// The cascades of decoding.
const (
	DecodingRise = "decoding-rise" // from chance, before the label
	DecodingFall = "decoding-fall" // for good from its peak, once the label is on
)

// Path is a row of the table "trajectories": a class' mean activity in positive
// trials, on a layer's first principal components.
type Path struct {
	Layer string  `parquet:"layer,dict"`
	Class int     `parquet:"class"`
	Time  float64 `parquet:"time_from_label_ms"`
	PC1   float64 `parquet:"pc1"`
	PC2   float64 `parquet:"pc2"`
	PC3   float64 `parquet:"pc3"`
	PC4   float64 `parquet:"pc4"`
	PC5   float64 `parquet:"pc5"`
	PC6   float64 `parquet:"pc6"`
}

// Window is a row of the table "windows": how well the class is decoded from
// three successive components, at a time that differs from stimulus to stimulus.
type Window struct {
	Layer    string  `parquet:"layer,dict"`
	First    int     `parquet:"first_component"`
	Variance float64 `parquet:"variance_share"`
	Mean     float64 `parquet:"mean"`
	Low      float64 `parquet:"low"`
	High     float64 `parquet:"high"`
}

// latent holds one layer's components and decoders. They are fitted to training
// stimuli and scored on held-out ones, all with their true labels.
type latent struct {
	*components
	timeline
	layer *sim.Population
	pool  *tensor.Pool // its own, as layers work side by side

	// whole reads the whole layer at any time, as the paper's decoders do.
	whole    *decoder
	decoded  *Curve
	glimpsed *tensor.Matrix // row g·stimuli + i is glimpse g of a batch's stimulus i

	byWindow []*decoder
	windows  []*Curve
	// scores are a batch's present coordinates, and snapshot those at each stimulus' own time.
	scores, snapshot *tensor.Matrix

	paths  [][][pathComponents]float64 // by class and sample: sums over stimuli
	counts []float64                   // of each class
}

// newLatent takes the moments of a layer's activity, raw and normalised.
func (s *session) newLatent(layer *sim.Population, raw, normalised *moments) (*latent, error) {
	principal, err := raw.components(maxComponents)
	if err != nil {
		return nil, err
	}
	kept := len(principal.variances)
	key := sim.Seed(s.Description.Seed).With(layer.Name)
	classes := s.Data.Classes
	l := &latent{
		components: principal,
		timeline:   s.timeline,
		layer:      layer,
		pool:       tensor.NewPool(1),
		whole:      newDecoder(key, normalised.whitener(), hiddenUnits, classes),
		decoded:    NewCurve(s.samples),
		glimpsed:   tensor.NewMatrix(glimpses*s.MaxRows, layer.Size),
		scores:     tensor.NewMatrix(s.MaxRows, kept),
		snapshot:   tensor.NewMatrix(s.MaxRows, kept),
		paths:      make([][][pathComponents]float64, classes),
		counts:     make([]float64, classes),
	}
	for first := range kept - window + 1 {
		standardise := whitenerOfScores(principal.variances[first : first+window])
		l.byWindow = append(l.byWindow, newDecoder(key, standardise, hiddenUnits/2, classes))
		l.windows = append(l.windows, NewCurve(1))
	}
	return l, nil
}

// fitLatents takes fewer training stimuli for a small test, so that a quick run stays quick.
func (s *session) fitLatents(heldOut int) ([]*latent, error) {
	raw, scaled := s.layerMoments(), s.layerMoments()
	err := s.stream(s.training(min(componentStimuli, 5*heldOut)), s.schedule, func(b *batch, _ int) {
		for l, layer := range s.Readout {
			raw[l].add(s.Pool, len(b.stimuli), rowsOf(&layer.Latest().Activity))
			scaled[l].add(s.Pool, len(b.stimuli), normalised(layer))
		}
	})
	if err != nil {
		return nil, err
	}
	latents := make([]*latent, len(s.Readout))
	failures := make([]error, len(latents))
	s.eachLayer(len(latents), func(l int) { latents[l], failures[l] = s.newLatent(s.Readout[l], raw[l], scaled[l]) })
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	teaching := s.training(min(decoderStimuli, 20*heldOut))
	return latents, s.stream(teaching, s.schedule, func(b *batch, sample int) {
		s.eachLayer(len(latents), func(layer int) { latents[layer].teach(b, sample, teaching.left(b)) })
	})
}

// normalised returns a layer's activity as its neighbours see it.
func normalised(layer *sim.Population) features {
	return func(into []float32, row int) {
		tensor.Scale(into, layer.Latest().Activity.Row(row), layer.Latest().Norm.At(row, 0))
	}
}

// drawnSample returns the time of one of a stimulus' glimpses.
func (l *latent) drawnSample(b *batch, i, glimpse int) int {
	return sim.Seed(int64(b.first + i)).At(int64(glimpse)).Below(l.samples)
}

// projectBatch updates scores, and the snapshots that are due.
func (l *latent) projectBatch(b *batch, sample int) {
	l.project(l.pool, l.scores, &l.layer.Latest().Activity)
	for i := range b.stimuli {
		if l.drawnSample(b, i, 0) == sample {
			copy(l.snapshot.Row(i), l.scores.Row(i))
		}
	}
}

func (l *latent) windowFrom(first int) features {
	return func(into []float32, i int) { copy(into, l.snapshot.Row(i)[first:]) }
}

// teach collects a batch's glimpses, and after its last sample learns from
// them. Each step of learning thus mixes the times.
func (l *latent) teach(b *batch, sample int, left float64) {
	n := len(b.stimuli)
	l.projectBatch(b, sample)
	activity := normalised(l.layer)
	for row := range glimpses * n {
		if l.drawnSample(b, row%n, row/n) == sample {
			activity(l.glimpsed.Row(row), row%n)
		}
	}
	if sample < l.samples-1 {
		return
	}
	l.whole.learn(glimpses*n, rowsOf(l.glimpsed), func(row int) int { return b.truth(row % n) }, left)
	for first, d := range l.byWindow {
		d.learn(n, l.windowFrom(first), b.truth, left)
	}
}

// score tries the decoders on a held-out batch, and adds to the trajectories.
func (l *latent) score(b *batch, sample int) {
	tally := func(curve *Curve, at int) func(i, class int) {
		return func(i, class int) { curve.Add(b.block(i), at, hit(class, b.truth(i))) }
	}
	l.whole.classify(len(b.stimuli), normalised(l.layer), tally(l.decoded, sample))
	l.projectBatch(b, sample)
	if sample == l.samples-1 {
		for first, d := range l.byWindow {
			d.classify(len(b.stimuli), l.windowFrom(first), tally(l.windows[first], 0))
		}
	}
	for i := range b.stimuli {
		class := b.truth(i)
		if l.paths[class] == nil {
			l.paths[class] = make([][pathComponents]float64, l.samples)
		}
		for k, score := range l.scores.Row(i)[:min(pathComponents, l.scores.Cols)] {
			l.paths[class][sample][k] += float64(score)
		}
		if sample == 0 {
			l.counts[class]++
		}
	}
}

func (l *latent) points() []Point {
	return l.pointsOf(series{Decoding, l.layer.Name, ""}, Positive, l.decoded, verdict.Shares)
}

func (l *latent) trajectories() (paths []Path) {
	for class, path := range l.paths {
		for sample, p := range path {
			floats.Scale(1/l.counts[class], p[:])
			paths = append(paths, Path{l.layer.Name, class, l.time(sample), p[0], p[1], p[2], p[3], p[4], p[5]})
		}
	}
	return paths
}

func (l *latent) windowRows() (windows []Window) {
	for first, curve := range l.windows {
		i := curve.at(0).Within(verdict.Shares)
		share := floats.Sum(l.variances[first:first+window]) / l.total
		windows = append(windows, Window{l.layer.Name, first + 1, share, i.Mean, i.Low, i.High})
	}
	return windows
}

// decodingCascades takes each layer's accuracy through a trial.
func decodingCascades(t timeline, layers []string, decoded []*Curve, classes int) []Cascade {
	if len(decoded) == 0 {
		return nil
	}
	cascade := func(name string, from, to int, shape Shape) Cascade {
		c := Cascade{Name: name, Layers: layers, Start: t.time(from), Step: t.step, Shape: shape}
		for _, curve := range decoded {
			c.Curves = append(c.Curves, curve.slice(from, to))
			c.Least = append(c.Least, leastResponse*curve.Over(t.onset, t.samples).Mean)
		}
		return c
	}
	fromChance := func(curve []float64) {
		curve[0] = 1 / float64(classes)
		Rise(curve)
	}
	return []Cascade{cascade(DecodingRise, -1, t.onset, fromChance), cascade(DecodingFall, t.onset, t.samples, lastingFall)}
}

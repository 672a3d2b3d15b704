package analysis

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const (
	// So many training stimuli find the components, and so many teach the decoders.
	componentStimuli, decoderStimuli = 1000, 8000
	window                           = 3 // components that a decoder sees
	pathComponents                   = 6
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
// stimuli and judged on held-out ones, all with their true labels.
type latent struct {
	*components
	layer            *sim.Population
	bySample         []*decoder
	byWindow         []*decoder
	decoded          *Curve
	windows          []*Curve
	scores, snapshot *tensor.Matrix
	paths            map[int][][pathComponents]float64 // by class and sample: sums
	counts           map[int]float64
	pool             *tensor.Pool // its own, as layers work side by side
}

func (d *dynamics) fitLatents(heldOut int) (latents []*latent, err error) {
	for _, layer := range d.layers {
		latents = append(latents, d.newLatent(layer))
	}
	err = d.stream(d.training(min(componentStimuli, 5*heldOut)), d.samples, func(b *batch, _ int) {
		d.eachLatent(latents, func(l *latent) { l.add(l.pool, &l.layer.Latest().Activity, len(b.stimuli)) })
	})
	failures := make([]error, len(latents))
	d.Tester.Pool.Split(len(latents), 1<<20, func(lo, hi int) {
		for i := lo; i < hi && err == nil; i++ {
			failures[i] = latents[i].solve()
		}
	})
	if err = errors.Join(err, errors.Join(failures...)); err != nil {
		return nil, err
	}
	teaching := d.training(min(decoderStimuli, 20*heldOut))
	return latents, d.stream(teaching, d.samples, func(b *batch, sample int) {
		left := 1 - float64(b.first)/float64(len(teaching.stimuli))
		d.eachLatent(latents, func(l *latent) {
			l.decode(b, sample, func(with *decoder, fill func([]float32, int), _ *Curve, _ int) {
				with.learn(len(b.stimuli), fill, b.truth, left)
			})
		})
	})
}

func (d *dynamics) eachLatent(latents []*latent, work func(*latent)) {
	d.Tester.Pool.Split(len(latents), 1<<20, func(lo, hi int) {
		for _, l := range latents[lo:hi] {
			work(l)
		}
	})
}

func (d *dynamics) newLatent(layer *sim.Population) *latent {
	kept, rows, key := min(layer.Size, maxComponents), d.Tester.MaxRows, sim.Seed(d.Description.Seed).With(layer.Name)
	l := &latent{
		components: newComponents(layer.Size, rows), layer: layer, decoded: d.declare(series{Decoding, layer.Name, ""})[0],
		scores: tensor.NewMatrix(rows, kept), snapshot: tensor.NewMatrix(rows, kept),
		paths: map[int][][pathComponents]float64{}, counts: map[int]float64{}, pool: tensor.NewPool(1),
	}
	for range d.samples.Len() {
		l.bySample = append(l.bySample, newDecoder(key, layer.Size, hiddenUnits, d.Data.Classes))
	}
	for first := 0; first+window <= kept; first++ {
		l.byWindow, l.windows = append(l.byWindow, newDecoder(key, window, hiddenUnits, d.Data.Classes)), append(l.windows, NewCurve(1))
	}
	return l
}

// normalised returns a function that copies a layer's normalised activity.
func normalised(layer *sim.Population) func(features []float32, row int) {
	return func(features []float32, row int) {
		tensor.Scale(features, layer.Latest().Activity.Row(row), layer.Latest().Norm.At(row, 0))
	}
}

// decode hands use each decoder that is due, with its features and the place for its score.
func (l *latent) decode(b *batch, sample int, use func(d *decoder, fill func([]float32, int), score *Curve, at int)) {
	use(l.bySample[sample], normalised(l.layer), l.decoded, sample)
	l.project(l.pool, l.scores, &l.layer.Latest().Activity)
	for i := range b.stimuli {
		if sim.Seed(int64(b.first+i)).Below(len(l.bySample)) == sample {
			copy(l.snapshot.Row(i), l.scores.Row(i))
		}
	}
	for first := 0; sample == len(l.bySample)-1 && first < len(l.byWindow); first++ {
		use(l.byWindow[first], func(features []float32, i int) {
			for k := range features {
				features[k] = l.snapshot.At(i, first+k) / float32(math.Sqrt(l.variances[first+k]+1e-12))
			}
		}, l.windows[first], 0)
	}
}

// judge scores the decoders on a held-out batch, and adds to the trajectories.
func (l *latent) judge(b *batch, sample int) {
	l.decode(b, sample, func(with *decoder, fill func([]float32, int), score *Curve, at int) {
		with.classify(len(b.stimuli), fill, func(i, class int) { score.Add(b.block(i), at, hit(class, b.truth(i))) })
	})
	for i := range b.stimuli {
		class := b.truth(i)
		if l.paths[class] == nil {
			l.paths[class] = make([][pathComponents]float64, len(l.bySample))
		}
		for k, score := range l.scores.Row(i)[:min(pathComponents, l.scores.Cols)] {
			l.paths[class][sample][k] += float64(score)
		}
		if sample == 0 {
			l.counts[class]++
		}
	}
}

func hit(class, truth int) float64 {
	if class == truth {
		return 1
	}
	return 0
}

func (l *latent) rows(s *session) (paths []Path, windows []Window) {
	for class := range s.Data.Classes {
		for sample, p := range l.paths[class] {
			floats.Scale(1/l.counts[class], p[:])
			paths = append(paths, Path{l.layer.Name, class, s.time(sample), p[0], p[1], p[2], p[3], p[4], p[5]})
		}
	}
	for first, curve := range l.windows {
		i := curve.Over(0, 1)
		windows = append(windows, Window{l.layer.Name, first + 1, floats.Sum(l.variances[first:first+window]) / l.total, i.Mean, i.Low, i.High})
	}
	return paths, windows
}

package plasticity

import (
	"math"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

func init() {
	sim.Register("lpl", func() sim.Rule { return &LPL{Hebbian: 1, Decorrelation: 10, Theta: 1.5, Gated: defaultGated()} })
}

// varianceFloor keeps the logarithm of a silent neuron's variance finite.
const varianceFloor = 1e-4

// LPL is Latent Predictive Learning (Halvagal and Zenke 2023), which needs no
// wrong labels. Each population of M neurons descends
//
//	mean((x(t) - x(t - lag))²) - hebbian·mean(log(var + 1e-4)) + decorrelation·Σ_{i≠k} C_ik² / (M² - M)
//	+ suppression·mean(softplus(G - θ))
//
// through x(t), with the variances and covariances C taken over the batch. G is
// the population's mean square in one trial. The
// gate is 1 - η. The rule does not train surprise to choose a label, so judge
// it by analysis.probe.
type LPL struct {
	// How far back activity is predicted from. Default: the step of the population.
	Lag *sim.Duration `toml:"lag" range:"(0,)"`
	// The weight of the term that keeps neurons varying.
	Hebbian float64 `toml:"hebbian" range:"[0,)"`
	// The weight of the term that keeps them different.
	Decorrelation float64 `toml:"decorrelation" range:"[0,)"`
	// The weight of the term that lowers activity, as the contrastive rule does at a true label.
	Suppression float64 `toml:"suppression" range:"[0,)"`
	// θ, the mean square at which that term has half its strength.
	Theta float64 `toml:"theta" range:"[0,)" needs:"suppression!=0"`
	Gated
}

// latent is LPL at work on one population.
type latent struct {
	*LPL
	*sim.Population
	lag                sim.Tick
	centred, f         tensor.Matrix
	packed, covariance tensor.Panels
	mean, push         []float32
	shared             float32 // the terms of the loss that concern the whole batch
}

// Attach implements [sim.Rule].
func (r *LPL) Attach(c *sim.Component, site sim.Site) error {
	return r.attach(c, site, func(c *sim.Component, target *sim.Population) (factor, error) {
		l := &latent{LPL: r, Population: target, lag: c.TicksOr(r.Lag, target.Period)}
		if c.MaxRows < 2 || target.Size < 2 || l.lag > sim.MaxKeep {
			return factor{}, sim.Refuse("kind", "needs at least two trials in a batch, two neurons in %q, and a lag of at most %d ticks", target.Name, sim.MaxKeep)
		}
		target.Keep(l.lag)
		c.Matrix("centred", &l.centred, l.Size, sim.Unsaved)
		c.Matrix("factor", &l.f, l.Size, sim.Unsaved)
		c.Panels("packed", &l.packed, c.MaxRows, l.Size, sim.Unsaved)
		c.Panels("covariance", &l.covariance, l.Size, l.Size, sim.Unsaved)
		sim.Slice(c, "mean", &l.mean, l.Size, sim.Unsaved)
		sim.Slice(c, "push", &l.push, l.Size, sim.Unsaved)
		return factor{l.prepare, l.of}, nil
	})
}

// prepare sets f to the decorrelating term, and push to the Hebbian one's factors.
func (l *latent) prepare() int {
	x := &l.Latest().Activity
	rows := l.Trial().Rows
	n := float64(rows)
	m := float64(l.Size)
	freedom := max(n-1, 1)
	clear(l.mean)
	for row := range rows {
		tensor.Axpy(l.mean, x.Row(row), 1/float32(n))
	}
	l.centred.Rows = rows
	for row := range rows {
		copy(l.centred.Row(row), x.Row(row))
		tensor.Axpy(l.centred.Row(row), l.mean, -1)
		l.packed.SetRow(row, l.centred.Row(row), float32(1/freedom))
	}
	l.Pool.Outer(tensor.All, &l.covariance, &l.centred, &l.packed, false, nil)
	l.Pool.Wait()
	loss := 0.0
	for i := range l.Size {
		variance := &l.covariance.Data[l.covariance.Index(i, i)]
		loss -= l.Hebbian * math.Log(float64(*variance)+varianceFloor) / m
		l.push[i] = float32(-l.Hebbian * n / freedom / (float64(*variance) + varianceFloor))
		*variance = 0 // which leaves the covariances
	}
	l.shared = float32(loss + l.Decorrelation*float64(tensor.Dot(l.covariance.Data, l.covariance.Data))/(m*m-m))
	tensor.Scale(l.covariance.Data, l.covariance.Data, float32(2*l.Decorrelation*n/freedom/(m-1)))
	l.Pool.Product(&l.f, &l.centred, &l.covariance)
	l.Pool.Wait()
	return rows
}

func (l *latent) of(row int) ([]float32, linear, linear) {
	f := l.f.Row(row)
	change := l.centred.Row(row) // reused, for the Hebbian term and then for x(t) - x(t - lag)
	tensor.Multiply(change, l.push)
	tensor.Axpy(f, change, 1)
	copy(change, l.Latest().Activity.Row(row))
	tensor.Axpy(change, l.Frame(l.At(l.Now()+1-l.lag)).Activity.Row(row), -1)
	tensor.Axpy(f, change, 1)
	loss := l.shared + tensor.Dot(change, change)/float32(l.Size)
	if l.Suppression > 0 {
		slope, value := softplus(float64(l.Latest().MeanSquare.At(row, 0))-l.Theta, 1)
		tensor.Axpy(f, l.Latest().Activity.Row(row), float32(l.Suppression*slope))
		loss += float32(l.Suppression * value)
	}
	return f, linear{1, -1}, linear{loss, -loss}
}

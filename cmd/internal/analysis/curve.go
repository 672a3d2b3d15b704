// Package analysis measures the dynamics of a trained network, as the paper's
// figures do, and judges the paper's claims by them.
//
// Trials stream by, and each adds to one of a few blocks. Every interval comes
// from the spread between those blocks, so it concerns the choice of stimuli,
// for this one network. [AcrossSeeds] joins the verdicts on several networks.
package analysis

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/verdict"
)

// Blocks is the number of parts that observations are divided among.
const Blocks = 20

// Curve accumulates a time course. Different blocks can be added to at once.
type Curve struct {
	Sums   [Blocks][]float64
	Counts [Blocks]float64
}

// NewCurve returns an empty curve of so many samples.
func NewCurve(samples int) *Curve {
	const cacheLine = 8 // spare values, so that threads write to different lines
	c := new(Curve)
	for block := range c.Sums {
		c.Sums[block] = make([]float64, samples, samples+cacheLine)
	}
	return c
}

// Len returns the number of samples.
func (c *Curve) Len() int { return len(c.Sums[0]) }

// Add adds one observation's value at a sample. Sample 0 also counts it.
func (c *Curve) Add(block, sample int, value float64) {
	c.Sums[block][sample] += value
	if sample == 0 {
		c.Counts[block]++
	}
}

// Mean returns the mean over all observations.
func (c *Curve) Mean() []float64 { return c.meanOf(resample(0)) }

// meanOf returns the mean over some blocks, which may repeat.
func (c *Curve) meanOf(blocks []int) []float64 {
	mean := make([]float64, c.Len())
	count := 0.0
	for _, block := range blocks {
		floats.Add(mean, c.Sums[block])
		count += c.Counts[block]
	}
	floats.Scale(1/count, mean)
	return mean
}

// filled counts the blocks that have observations.
func (c *Curve) filled() int {
	return floats.Count(func(count float64) bool { return count > 0 }, c.Counts[:])
}

// Over returns the mean over the samples [from, to), with its t interval.
func (c *Curve) Over(from, to int) verdict.Interval {
	var means, counts []float64
	for block, sums := range c.Sums {
		if c.Counts[block] > 0 {
			means = append(means, stat.Mean(sums[from:to], nil)/c.Counts[block])
			counts = append(counts, c.Counts[block])
		}
	}
	// Blocks differ slightly in size, so centre the interval on the overall mean.
	i := verdict.Mean(means)
	shift := stat.Mean(means, counts) - i.Mean
	i.Mean += shift
	i.Low += shift
	i.High += shift
	return i
}

// at returns the mean at one sample, with its t interval.
func (c *Curve) at(sample int) verdict.Interval { return c.Over(sample, sample+1) }

// Map returns the curve that a linear function makes of each block.
func (c *Curve) Map(linear func(block int, sums []float64) []float64) *Curve {
	mapped := &Curve{Counts: c.Counts}
	for block, sums := range c.Sums {
		mapped.Sums[block] = linear(block, sums)
	}
	return mapped
}

// minus returns the difference from a curve of the same observations.
func (c *Curve) minus(other *Curve) *Curve {
	return c.Map(func(block int, sums []float64) []float64 {
		return floats.SubTo(make([]float64, len(sums)), sums, other.Sums[block])
	})
}

// slice returns the samples [from, to). Sample -1 is rest, and is zero.
func (c *Curve) slice(from, to int) *Curve {
	return c.Map(func(_ int, sums []float64) []float64 {
		return append([]float64{0}, sums...)[from+1 : to+1]
	})
}

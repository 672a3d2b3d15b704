// Package analysis measures the dynamics of a trained network, as the paper's
// figures do, and judges the paper's claims by them.
//
// Trials stream by, and each adds to one of a few blocks. Every interval comes
// from the spread between those blocks, so it concerns the choice of stimuli,
// for this one network.
package analysis

import "github.com/etasim/etasim/cmd/internal/verdict"

// Blocks is the number of parts that observations are divided among.
const Blocks = 20

// Curve accumulates a time course. Different blocks can be added to at once.
type Curve struct {
	Sums   [Blocks][]float64
	Counts [Blocks]float64
}

// NewCurve returns an empty curve of so many samples.
func NewCurve(samples int) *Curve {
	c := new(Curve)
	for block := range c.Sums {
		c.Sums[block] = make([]float64, samples, samples+8) // the slack keeps blocks on their own cache lines
	}
	return c
}

// Add adds one observation's value at a sample. Sample 0 also counts it.
func (c *Curve) Add(block, sample int, value float64) {
	if c.Sums[block][sample] += value; sample == 0 {
		c.Counts[block]++
	}
}

// Mean returns the mean over some blocks, which may repeat, or over all if there are none.
func (c *Curve) Mean(blocks ...int) []float64 {
	for block, all := 0, len(blocks) == 0; all && block < Blocks; block++ {
		blocks = append(blocks, block)
	}
	mean, count := make([]float64, len(c.Sums[0])), 0.0
	for _, block := range blocks {
		count += c.Counts[block]
	}
	for _, block := range blocks {
		for sample, sum := range c.Sums[block] {
			mean[sample] += sum / count
		}
	}
	return mean
}

// Over returns the mean over the samples [from, to), with its interval.
func (c *Curve) Over(from, to int) verdict.Interval {
	var values []float64
	total, count := 0.0, 0.0
	for block, sums := range c.Sums {
		sum := 0.0
		for _, value := range sums[from:to] {
			sum += value / float64(to-from)
		}
		if c.Counts[block] > 0 {
			values, total, count = append(values, sum/c.Counts[block]), total+sum, count+c.Counts[block]
		}
	}
	// Blocks differ slightly in size, so centre the interval on the overall mean.
	i := verdict.Mean(values)
	shift := total/count - i.Mean
	return verdict.Interval{Mean: i.Mean + shift, Low: i.Low + shift, High: i.High + shift, Confidence: i.Confidence}
}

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
		difference := make([]float64, len(sums))
		for sample, sum := range sums {
			difference[sample] = sum - other.Sums[block][sample]
		}
		return difference
	})
}

// Slice returns the samples [from, to). Sample -1 is rest, and is zero.
func (c *Curve) Slice(from, to int) *Curve {
	return c.Map(func(_ int, sums []float64) []float64 { return append([]float64{0}, sums...)[from+1 : to+1] })
}

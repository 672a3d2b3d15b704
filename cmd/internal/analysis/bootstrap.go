package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/sim"
)

const resamples = 400

// draws holds a statistic of all observations, and then that of each resample.
type draws []float64

// bootstrap computes a statistic of the whole and of each resample.
func bootstrap(statistic func(blocks []int) float64) draws {
	d := make(draws, 1+resamples)
	for draw := range d {
		d[draw] = statistic(resample(draw))
	}
	return d
}

// unknown returns the draws of a statistic that cannot be had.
func unknown() draws { return slices.Repeat(draws{math.NaN()}, 1+resamples) }

// resample returns the blocks of a draw. Draw 0 has each block once. They are
// the same for every curve, as its blocks hold the same stimuli.
func resample(draw int) []int {
	blocks := make([]int, Blocks)
	for i := range blocks {
		blocks[i] = i
		if draw > 0 {
			blocks[i] = sim.Seed(int64(draw)).At(int64(i)).Below(Blocks)
		}
	}
	return blocks
}

func (d draws) known() bool { return !slices.ContainsFunc(d, math.IsNaN) }

// interval returns the statistic with its 95% percentile interval.
func (d draws) interval() verdict.Interval {
	i := verdict.Interval{Mean: d[0], Low: math.NaN(), High: math.NaN(), Confidence: 1 - verdict.Alpha}
	if d.known() {
		sorted := slices.Sorted(slices.Values(d[1:]))
		i.Low = stat.Quantile(verdict.Alpha/2, stat.Empirical, sorted, nil)
		i.High = stat.Quantile(1-verdict.Alpha/2, stat.Empirical, sorted, nil)
	}
	return i
}

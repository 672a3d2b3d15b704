// Package verdict turns values per seed into intervals and verdicts.
package verdict

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Alpha is the error rate of an interval, and of a family of tests.
const Alpha = 0.05

// Interval is a mean with its t interval. From a single value, the ends are NaN.
type Interval struct {
	Mean, Low, High float64
	Confidence      float64
}

// Format writes "mean [low, high]", each with the verb's format. Values that
// are all equal say nothing of their spread, so they get no ends.
func (i Interval) Format(f fmt.State, verb rune) {
	number := fmt.FormatString(f, verb)
	fmt.Fprintf(f, number, i.Mean)
	switch {
	case math.IsNaN(i.Low):
	case i.High-i.Low <= 1e-12*math.Abs(i.Mean):
		fmt.Fprint(f, " [all equal]")
	default:
		fmt.Fprintf(f, " ["+number+", "+number+"]", i.Low, i.High)
	}
}

// WithoutEnds returns the mean alone.
func (i Interval) WithoutEnds() Interval {
	i.Low, i.High = math.NaN(), math.NaN()
	return i
}

// MarshalJSON writes null for what is not known.
func (i Interval) MarshalJSON() ([]byte, error) {
	known := func(x float64) *float64 {
		if x-x != 0 {
			return nil
		}
		return &x
	}
	return json.Marshal(struct {
		Mean       *float64 `json:"mean"`
		Low        *float64 `json:"low"`
		High       *float64 `json:"high"`
		Confidence float64  `json:"confidence"`
	}{known(i.Mean), known(i.Low), known(i.High), i.Confidence})
}

// UnmarshalJSON reads null as NaN.
func (i *Interval) UnmarshalJSON(text []byte) error {
	type plain Interval
	*i = Interval{Mean: math.NaN(), Low: math.NaN(), High: math.NaN()}
	return json.Unmarshal(text, (*plain)(i))
}

// Mean returns the mean of some values, with its 95% interval.
func Mean(values []float64) Interval { return summarize(values).interval(Alpha) }

// sample is what a t test needs.
type sample struct {
	mean, standardError float64
	t                   distuv.StudentsT
}

func summarize(values []float64) sample {
	mean, deviation := stat.MeanStdDev(values, nil)
	n := float64(len(values))
	return sample{mean, deviation / math.Sqrt(n), distuv.StudentsT{Sigma: 1, Nu: max(n-1, 1)}}
}

func (s sample) interval(alpha float64) Interval {
	half := critical(s.t, alpha) * s.standardError
	return Interval{s.mean, s.mean - half, s.mean + half, 1 - alpha}
}

// criticals remembers quantiles of t, since each takes a search, and a report needs thousands.
var criticals sync.Map

func critical(t distuv.StudentsT, alpha float64) float64 {
	key := [2]float64{t.Nu, alpha}
	if value, ok := criticals.Load(key); ok {
		return value.(float64)
	}
	value := t.Quantile(1 - alpha/2)
	criticals.Store(key, value)
	return value
}

// p returns the least error rate at which the interval holds none of the bounds.
func (s sample) p(bounds []float64) (p float64) {
	for _, bound := range bounds {
		distance := math.Abs(s.mean-bound) / s.standardError
		if math.IsNaN(distance) {
			return 1
		}
		p = max(p, 2*s.t.Survival(min(distance, 1e100)))
	}
	return p
}

// Holm returns an interval for the mean of each sample, at the level that
// Holm's step-down procedure gives the test of whether it holds any of the
// bounds. So the chance that any interval leaves out a bound at which its true
// mean lies is at most [Alpha], and each has a confidence of at least 95%.
func Holm(samples [][]float64, bounds ...float64) []Interval {
	summaries := make([]sample, len(samples))
	order := make([]int, len(samples))
	for i, values := range samples {
		summaries[i] = summarize(values)
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(summaries[a].p(bounds), summaries[b].p(bounds)) })
	intervals := make([]Interval, len(samples))
	left := float64(len(samples))
	for _, i := range order {
		// Once a test fails, the later ones fail at the same level.
		intervals[i] = summaries[i].interval(Alpha / left)
		if summaries[i].p(bounds) < Alpha/left {
			left--
		}
	}
	return intervals
}

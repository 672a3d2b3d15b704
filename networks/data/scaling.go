package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/sim/tensor"
)

// scalingMethod says over what the mean and the deviation are taken.
type scalingMethod string

// The methods. These words are stored with a network's weights.
const (
	unscaled   scalingMethod = "none"
	pooled     scalingMethod = "pooled"
	perFeature scalingMethod = "per_feature"
)

func (d *Data) scalingMethod(mixed bool) scalingMethod {
	switch {
	case !d.Normalize:
		return unscaled
	case *cmp.Or(d.PerFeature, &mixed):
		return perFeature
	}
	return pooled
}

// scaling turns a feature x into (x - origin - mean) · scale.
type scaling struct {
	// The origin is taken away before a value is rounded to float32. It is zero,
	// unless the rounding would lose much of a feature's variation.
	origin      []float32
	mean, scale []float32
}

// moments are the mean and the variance of each feature.
type moments struct{ means, variances []float64 }

// moments measures the rows that are not for testing. It counts from the first
// of them, so that a large mean cannot cancel the variance. If the set needs no
// measuring, all are zero.
func (s *Set) moments() moments {
	means := make([]float64, s.Features)
	variances := make([]float64, s.Features)
	if s.method == unscaled || s.inherited != nil {
		return moments{means, variances}
	}
	first := make([]float32, s.Features)
	x := make([]float32, s.Features)
	s.notTest.unscaled(first, 0, 0)
	for row := range s.notTest.Len() {
		for step := range s.Steps {
			s.notTest.unscaled(x, row, step)
			for i, value := range x {
				shifted := float64(value) - float64(first[i])
				means[i] += shifted
				variances[i] += shifted * shifted
			}
		}
	}
	n := float64(s.notTest.Len() * s.Steps)
	for i, sum := range means {
		means[i] = float64(first[i]) + sum/n
		variances[i] = max(0, variances[i]/n-sum/n*sum/n)
	}
	return moments{means, variances}
}

// by gives each feature the moments that a method scales it by.
func (m moments) by(method scalingMethod) moments {
	if method == perFeature {
		return m
	}
	mean, between := stat.PopMeanVariance(m.means, nil)
	variance := stat.Mean(m.variances, nil) + between
	return moments{slices.Repeat([]float64{mean}, len(m.means)), slices.Repeat([]float64{variance}, len(m.means))}
}

// maxOffset is how many deviations a mean may lie from zero before float32
// keeps too little of the variation: 14 of its 24 bits.
const maxOffset = 1 << 10

// origin returns the means that are so large, and zero for the others.
func (m moments) origin() []float32 {
	origin := make([]float32, len(m.means))
	for i, mean := range m.means {
		if math.Abs(mean) > maxOffset*math.Sqrt(m.variances[i]) {
			origin[i] = float32(mean)
		}
	}
	return origin
}

// scale settles the set's scaling, and applies it to the files that have been read.
func (s *Set) scale(m moments) error {
	if s.inherited != nil {
		s.scaling = s.inherited.scaling
		_, err := s.moveOrigin()
		s.shareScaling()
		return err
	}
	s.scaling.origin = make([]float32, s.Features)
	if s.Train.file.array.scan != nil {
		s.scaling.origin = m.by(s.method).origin()
	}
	moved, err := s.moveOrigin()
	if err != nil {
		return err
	}
	if moved {
		m = s.moments()
	}
	s.doubts.Include("per_feature", s.checkScales(m))
	m = m.by(s.method)
	for i, variance := range m.variances {
		deviation := cmp.Or(math.Sqrt(variance), 1) // a feature that never varies is only shifted
		s.scaling.mean = append(s.scaling.mean, float32(m.means[i]))
		s.scaling.scale = append(s.scaling.scale, float32(1/deviation))
	}
	s.shareScaling()
	return nil
}

// moveOrigin reads the files again if there is an origin, and takes it from
// their values with all their digits.
func (s *Set) moveOrigin() (moved bool, err error) {
	origin := s.scaling.origin
	if !slices.ContainsFunc(origin, func(x float32) bool { return x != 0 }) {
		return false, nil
	}
	for _, f := range s.files() {
		if f.array.scan == nil {
			continue
		}
		err := f.array.scan(func(place int, value float64) {
			f.values.Floats[place] = float32(value - float64(origin[place%len(origin)]))
		})
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// shareScaling gives each file what is left to do to its values.
func (s *Set) shareScaling() {
	for _, f := range s.files() {
		f.mean = slices.Clone(s.scaling.mean)
		f.scale = s.scaling.scale
		if f.array.scan != nil {
			continue
		}
		// The file has no more digits than float32, and was not moved.
		for i, origin := range s.scaling.origin {
			f.mean[i] += origin
		}
	}
}

// CheckScale returns an error if the test rows seem to be in another unit than
// the rows that the network was trained on, as pixels from 0 to 1 are beside
// pixels from 0 to 255. The set must be loaded.
func (s *Set) CheckScale() error {
	const mostRows, mostValues = 1000, 1 << 18
	if s.method == unscaled || s.Test.file.array.spikes != nil {
		return nil
	}
	rows := min(s.Test.Len(), mostRows, 1+mostValues/s.Features)
	scaled := tensor.NewMatrix(rows, s.Features)
	for row := range rows {
		s.Test.Stimulus(scaled.Row(row), row, 0)
	}
	values := make([]float64, rows)
	for feature := 0; feature < s.Features && s.method == perFeature; feature++ {
		for row := range values {
			values[row] = float64(scaled.At(row, feature))
		}
		// A sparse feature may well be constant in a few rows, but then it is near its mean.
		mean, deviation := stat.PopMeanStdDev(values, nil)
		if math.Abs(mean) > 1 || deviation > 1 {
			if err := checkUnit(featureName(feature, s.Features, s.columns), values, 10); err != nil {
				return err
			}
		}
	}
	values = values[:0]
	for _, value := range scaled.Values() {
		values = append(values, float64(value))
	}
	return checkUnit("the stimuli", values, 30)
}

// checkUnit takes scaled values, and the factor by which they may differ from those of training.
func checkUnit(name string, values []float64, tolerated float64) error {
	const leastValues = 32
	mean, deviation := stat.PopMeanStdDev(values, nil)
	switch size := math.Hypot(mean, deviation); {
	case size > tolerated:
		return fmt.Errorf("the values of %s lie %.3g deviations from the mean of the training rows; are they in another unit?", name, size)
	case deviation < 1/tolerated && len(values) >= leastValues:
		return fmt.Errorf("the values of %s vary %.2g times as much as the training rows; are they in another unit?", name, deviation)
	}
	return nil
}

package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
)

// Set is an opened data set. A row is a stimulus of Steps times Features values.
type Set struct {
	Features, Steps, Classes int
	ClassNames               []string // or nil
	Train, Validation, Test  Split

	statistics            Split // the rows that set the normalisation
	normalize, perFeature bool
	loading               sync.Once
	failure               error
}

// file holds the rows of one array of stimuli.
type file struct {
	array             *Array
	labels, negatives []int
	values            Values
	hash              string
	mean, scale       []float32 // by feature
}

// Bytes returns the memory that the stimuli take once loaded.
func (s *Set) Bytes() int64 {
	if s.Train.file == s.Test.file {
		return s.Train.file.array.Bytes
	}
	return s.Train.file.array.Bytes + s.Test.file.array.Bytes
}

// LoneClasses returns the names of the classes that have just one row, as a mistyped label has.
func (s *Set) LoneClasses() (names []string) {
	rows := make([]int, s.Classes)
	for _, f := range slices.Compact([]*file{s.Train.file, s.Test.file}) {
		for _, label := range f.labels {
			rows[label]++
		}
	}
	for class, name := range s.ClassNames {
		if rows[class] == 1 {
			names = append(names, name)
		}
	}
	return names
}

// Hashes returns the SHA-256 of the stimuli and labels of the training and the
// test file. The set must be loaded.
func (s *Set) Hashes() (train, test string) { return s.Train.file.hash, s.Test.file.hash }

// Load reads the stimuli, once.
func (s *Set) Load() error {
	s.loading.Do(func() {
		train, test := s.Train.file, s.Test.file
		var beside sync.WaitGroup
		var testErr error
		if test != train {
			beside.Go(func() {
				test.values, testErr = test.array.Read()
				test.sum()
			})
		}
		if train.values, s.failure = train.array.Read(); s.failure == nil {
			beside.Go(train.sum)
			train.mean, train.scale = s.normalisation()
		}
		beside.Wait()
		test.mean, test.scale, s.failure = train.mean, train.scale, cmp.Or(s.failure, testErr)
	})
	return s.failure
}

func (f *file) sum() {
	hash := sha256.New()
	hash.Write(f.values.Bytes)
	var buffer []byte
	for part := range slices.Chunk(f.values.Floats, 1<<14) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // cannot fail for numbers
		hash.Write(buffer)
	}
	buffer = buffer[:0]
	for _, label := range slices.Concat(f.labels, f.negatives) {
		buffer = binary.LittleEndian.AppendUint32(buffer, uint32(label))
	}
	hash.Write(buffer)
	f.hash = hex.EncodeToString(hash.Sum(nil))
}

// normalisation returns each feature's mean, and the inverse of its deviation.
// A feature that never varies is only shifted.
func (s *Set) normalisation() (mean, scale []float32) {
	means, variances := make([]float64, s.Features), make([]float64, s.Features)
	if s.normalize {
		s.moments(means, variances)
	}
	if !s.perFeature {
		mean, between := stat.PopMeanVariance(means, nil)
		means, variances = slices.Repeat([]float64{mean}, s.Features), slices.Repeat([]float64{stat.Mean(variances, nil) + between}, s.Features)
	}
	for i, variance := range variances {
		mean, scale = append(mean, float32(means[i])), append(scale, float32(1/cmp.Or(math.Sqrt(variance), 1)))
	}
	return mean, scale
}

// moments counts from the first row, so that a large mean cannot cancel the variance.
func (s *Set) moments(means, variances []float64) {
	values, origin, x := s.statistics.file.values, make([]float32, s.Features), make([]float32, s.Features)
	values.copy(origin, s.statistics.rows[0]*s.Steps*s.Features)
	for _, row := range s.statistics.rows {
		for step := range s.Steps {
			values.copy(x, (row*s.Steps+step)*s.Features)
			for i, value := range x {
				shifted := float64(value) - float64(origin[i])
				means[i], variances[i] = means[i]+shifted, variances[i]+shifted*shifted
			}
		}
	}
	n := float64(s.statistics.Len() * s.Steps)
	for i, sum := range means {
		means[i], variances[i] = float64(origin[i])+sum/n, max(0, variances[i]/n-sum/n*sum/n)
	}
}

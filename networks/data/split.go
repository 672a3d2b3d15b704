package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// MaxRows limits the rows of an array.
const MaxRows = math.MaxInt32

// Split is a selection of a data set's rows.
type Split struct {
	file *file
	rows []int32
}

// openSplit returns all rows of an array.
func openSplit(stimuli, labels, negatives *Array) (Split, error) {
	if stimuli.Rows() > MaxRows {
		return Split{}, fmt.Errorf("%s is over the limit of %d rows", stimuli.Name, MaxRows)
	}
	f := &file{array: stimuli}
	var err error
	f.labels, err = readLabels(labels, stimuli)
	if err == nil && negatives != nil {
		f.negatives, err = readLabels(negatives, stimuli)
	}
	if err != nil {
		return Split{}, err
	}
	for row, negative := range f.negatives {
		if negative == f.labels[row] {
			return Split{}, fmt.Errorf("%s: row %d (counted from 0) has its true label, %d", negatives.Name, row, negative)
		}
	}
	rows := make([]int32, len(f.labels))
	for row := range rows {
		rows[row] = int32(row)
	}
	return Split{f, rows}, nil
}

func readLabels(a, stimuli *Array) ([]uint16, error) {
	if a.Rows() != stimuli.Rows() || a.Cols() != 1 {
		return nil, fmt.Errorf("%s has shape %v; want one label for each of the %d rows of %s", a.Name, a.Shape, stimuli.Rows(), stimuli.Name)
	}
	values, err := a.Floats()
	if err != nil {
		return nil, err
	}
	labels := make([]uint16, len(values))
	for row, value := range values {
		if value < 0 || value >= MaxClasses || float64(value) != math.Trunc(float64(value)) {
			return nil, fmt.Errorf("%s: row %d (counted from 0) has the label %v; want a whole number from 0 to %d", a.Name, row, value, MaxClasses-1)
		}
		labels[row] = uint16(value)
	}
	return labels, nil
}

// Len returns the number of rows.
func (s Split) Len() int { return len(s.rows) }

// Blank stands in for a row where nothing is shown, and for its class.
const Blank = -1

// Label returns a row's class.
func (s Split) Label(row int) int {
	if row == Blank {
		return Blank
	}
	return s.file.classOf[s.file.labels[s.rows[row]]]
}

// HasNegatives reports whether the data gives a wrong label for each row.
func (s Split) HasNegatives() bool { return s.file.negatives != nil }

// Negative returns the class of a row's given wrong label.
func (s Split) Negative(row int) int { return s.file.classOf[s.file.negatives[s.rows[row]]] }

// Stimulus copies the features of one step of a row into dst. The set must be loaded.
func (s Split) Stimulus(dst []float32, row, step int) {
	if row == Blank {
		clear(dst)
		return
	}
	s.unscaled(dst, row, step)
	tensor.Axpy(dst, s.file.mean, -1)
	tensor.Multiply(dst, s.file.scale)
}

func (s Split) unscaled(dst []float32, row, step int) {
	s.file.values.copy(dst, int(s.rows[row])*s.file.array.Cols()+step*len(dst))
}

// Only returns the rows of the given classes, which ascend.
func (s Split) Only(classes []int) Split {
	rows := make([]int32, 0, s.Len())
	for i, row := range s.rows {
		if _, wanted := slices.BinarySearch(classes, s.Label(i)); wanted {
			rows = append(rows, row)
		}
	}
	return Split{s.file, rows}
}

// counts returns the number of rows of each class.
func (s Split) counts(classes int) []int {
	counts := make([]int, classes)
	for row := range s.rows {
		counts[s.Label(row)]++
	}
	return counts
}

func (s Split) first(limit *int) Split {
	if limit != nil {
		s.rows = s.rows[:min(len(s.rows), *limit)]
	}
	return s
}

// divide draws n rows by Floyd's method, and returns them and the rest, each in their order.
func (s Split) divide(n int, key sim.Key) (drawn, rest Split) {
	chosen := make([]bool, s.Len())
	for last := s.Len() - n; last < s.Len(); last++ {
		i := key.At(int64(last)).Below(last + 1)
		if chosen[i] {
			i = last
		}
		chosen[i] = true
	}
	drawn = Split{s.file, make([]int32, 0, n)}
	rest = Split{s.file, make([]int32, 0, s.Len()-n)}
	for i, row := range s.rows {
		if chosen[i] {
			drawn.rows = append(drawn.rows, row)
		} else {
			rest.rows = append(rest.rows, row)
		}
	}
	return drawn, rest
}

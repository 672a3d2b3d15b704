package data

import (
	"fmt"
	"io"
	"slices"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/sim"
)

// isText reports whether an array is a vector of NumPy's type str.
func isText(h npy.Header) bool { return h.Type[0] == 'U' && len(h.Shape) == 1 && h.Shape[0] > 0 }

// textArray reads such a vector, which can only be labels.
func (f arrayFile) textArray(shape []int) (*Array, error) {
	file, err := f.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	defer file.Close()
	const mostBytes = 1 << 30
	texts, err := npy.ReadStrings(io.LimitReader(file, mostBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	refuse := func() (Values, error) { return Values{}, fmt.Errorf("%s holds text, not numbers", f.name) }
	return &Array{Name: f.name, Shape: shape, Read: refuse, texts: texts}, nil
}

// nameClasses turns labels that are text into classes, as a table's are.
func (a *Arrays) nameClasses() error {
	if a.TrainLabels.texts == nil {
		return nil
	}
	labels := new(spellings)
	spelled := map[**Array][]int{}
	for _, array := range []**Array{&a.TrainLabels, &a.TestLabels, &a.Negatives} {
		if *array == nil {
			continue
		}
		if (*array).texts == nil {
			return sim.Refuse("path", "%s holds text, and %s numbers", a.TrainLabels.Name, (*array).Name)
		}
		for row, text := range (*array).texts {
			if slices.Contains(missingLabels, text) {
				return sim.Refuse("path", "%s: the label of row %d (counted from 0) is missing", (*array).Name, row)
			}
			spelled[array] = append(spelled[array], labels.number(text))
		}
	}
	names, classes := labels.classify(true)
	a.ClassNames = names
	for array, spellings := range spelled {
		name := (*array).Name
		*array = labelArray(spellings, classes)
		(*array).Name = name
	}
	return nil
}

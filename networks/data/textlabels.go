package data

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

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
	a.doubts.Include("path", labels.checkNumbers())
	for array, spellings := range spelled {
		name := (*array).Name
		*array = labelArray(spellings, classes)
		(*array).Name = name
	}
	return nil
}

// zeroFraction is what a spreadsheet or pandas may add to a whole number.
var zeroFraction = regexp.MustCompile(`[.,]0*$`)

// checkNumbers returns an error if two labels are one number but may be two
// names, as the codes 1.1 and 1.10 are.
func (s *spellings) checkNumbers() error {
	if !allNumbers(s.texts) {
		return nil
	}
	plain := func(text string) string { return strings.Replace(zeroFraction.ReplaceAllString(text, ""), ",", ".", 1) }
	names, classes := s.classify(true)
	for number, text := range s.texts {
		if name := names[classes[number]]; plain(name) != plain(text) {
			return fmt.Errorf("the labels %q and %q are the same number; spell them alike for one class, or put a letter before each label for two", name, text)
		}
	}
	return nil
}

var digits = regexp.MustCompile(`\d+`)

// inNaturalOrder sorts names as people count: t2 before t10.
func inNaturalOrder(names []string) {
	const width = 20
	keys := make(map[string]string, len(names))
	for _, name := range names {
		keys[name] = digits.ReplaceAllStringFunc(name, func(number string) string {
			return strings.Repeat("0", max(0, width-len(number))) + number
		})
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
}

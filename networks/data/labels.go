package data

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// spellings numbers the labels of a table as they are written, in the order in
// which they first appear.
type spellings struct {
	texts   []string
	numbers map[string]int
}

func (s *spellings) number(text string) int {
	if number, seen := s.numbers[text]; seen {
		return number
	}
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	text = strings.Clone(text) // or it would keep its whole row in memory
	s.numbers[text] = len(s.texts)
	s.texts = append(s.texts, text)
	return s.numbers[text]
}

// meaning is what is left of a label without the accidents of its spelling.
// Labels with one meaning are one class, and classes sort by their meaning.
type meaning struct {
	number float64
	folded string // the text in lower case
	cased  string // the text, if its letter case is significant
}

func (m meaning) compare(other meaning) int {
	return cmp.Or(cmp.Compare(m.number, other.number), cmp.Compare(m.folded, other.folded), cmp.Compare(m.cased, other.cased))
}

// labelNumber reads a label as a number, with a decimal point or comma.
func labelNumber(label string) (number float64, ok bool) {
	number, err := strconv.ParseFloat(strings.Replace(label, ",", ".", 1), 64)
	return number, err == nil && !math.IsNaN(number)
}

func allNumbers(labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool {
		_, ok := labelNumber(label)
		return !ok
	})
}

func meaningOf(label string, numeric, caseSignificant bool) meaning {
	if number, ok := labelNumber(label); ok && numeric {
		return meaning{number: number}
	}
	// Quoting keeps apart the bytes of other encodings, which lowering would merge.
	text := strconv.Quote(strings.Join(strings.Fields(norm.NFC.String(label)), " "))
	m := meaning{folded: strings.ToLower(text)}
	if caseSignificant {
		m.cased = text
	}
	return m
}

// classify returns the names of the classes, and the class of each spelling.
// A class is named by its first spelling.
func (s *spellings) classify(caseSignificant bool) (names []string, classes []int) {
	numeric := allNumbers(s.texts)
	members := map[meaning][]int{}
	for number, text := range s.texts {
		m := meaningOf(text, numeric, caseSignificant)
		members[m] = append(members[m], number)
	}
	classes = make([]int, len(s.texts))
	for class, m := range slices.SortedFunc(maps.Keys(members), meaning.compare) {
		names = append(names, strings.ToValidUTF8(s.texts[members[m][0]], "\uFFFD"))
		for _, number := range members[m] {
			classes[number] = class
		}
	}
	return names, classes
}

// checkCase returns an error if two labels differ only in letter case.
func (s *spellings) checkCase() error {
	names, cased := s.classify(true)
	_, folded := s.classify(false)
	first := map[int]int{} // for each folded class, the first cased one
	for number := range s.texts {
		other, seen := first[folded[number]]
		if seen && other != cased[number] {
			return fmt.Errorf(`the labels %q and %q differ only in letter case; `+
				`set data.label_case to "significant" for two classes, or to "ignored" for one`, names[other], names[cased[number]])
		}
		first[folded[number]] = cased[number]
	}
	return nil
}

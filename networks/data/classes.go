package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

// MaxClasses limits the number of classes, and the labels in an array.
const MaxClasses = 10_000

// usedLabels returns the labels that occur in the set's files, in ascending order.
func (s *Set) usedLabels() (labels []int) {
	var used [MaxClasses]bool
	for _, f := range s.files() {
		for _, label := range f.labels {
			used[label] = true
		}
		for _, label := range f.negatives {
			used[label] = true
		}
	}
	for label := range used {
		if used[label] {
			labels = append(labels, label)
		}
	}
	return labels
}

// numberClasses decides which class each label of the files stands for. Names
// are those that the source gives its labels, if any.
func (d *Data) numberClasses(s *Set, names []string) (err error) {
	labels := s.usedLabels()
	classOf := make([]int, labels[len(labels)-1]+1)
	for _, f := range s.files() {
		f.classOf = classOf
	}
	switch {
	case s.inherited != nil:
		return d.matchClasses(s, labels, names, classOf)
	case len(labels) < 2 && d.Classes == nil && (d.Renumber || labels[0] == 0):
		return errors.New("every label is the same; a wrong label needs a second class")
	case d.Renumber && d.Classes == nil && names == nil && len(labels) < len(classOf):
		s.Classes = len(labels)
		for class, label := range labels {
			classOf[label] = class
			s.ClassNames = append(s.ClassNames, strconv.Itoa(label))
		}
		return nil
	case d.Classes == nil:
		s.Classes = len(classOf)
	case *d.Classes < len(classOf):
		return sim.Refuse("classes", "is %d, but there is a label %d, and labels count from 0", *d.Classes, len(classOf)-1)
	default:
		s.Classes = *d.Classes
	}
	s.ClassNames = names
	for label := range classOf {
		classOf[label] = label
	}
	return nil
}

// matchClasses gives each label the class of that name in a trained network.
func (d *Data) matchClasses(s *Set, labels []int, names []string, classOf []int) error {
	s.Classes = s.inherited.classes
	s.ClassNames = s.inherited.classNames
	if d.Classes != nil && *d.Classes != s.Classes {
		return sim.Refuse("classes", "is %d, but the network was trained on %d", *d.Classes, s.Classes)
	}
	known := make([]string, s.Classes)
	for class := range known {
		known[class] = s.ClassName(class)
	}
	if names == nil && !allNumbers(known) {
		// Arrays cannot name classes, so their labels are the classes' numbers.
		for class := range known {
			known[class] = strconv.Itoa(class)
		}
	}
	find := classFinder(known)
	for _, label := range labels {
		name := strconv.Itoa(label)
		if label < len(names) {
			name = names[label]
		}
		class, ok := find(name)
		if !ok && d.beside {
			return fmt.Errorf("has other labels than [data]: %w", schema.Unknown("class", name, known))
		}
		if !ok {
			return fmt.Errorf("the network was trained on other labels: %w; %s", schema.Unknown("class", name, known), readAfresh)
		}
		classOf[label] = class
	}
	return nil
}

// classFinder returns a function that finds a label among the names of classes.
// It takes another letter case only where that leaves one choice.
func classFinder(names []string) func(label string) (class int, ok bool) {
	numeric := allNumbers(names)
	cased := map[meaning]int{}
	folded := map[meaning][]int{}
	for class, name := range names {
		cased[meaningOf(name, numeric, true)] = class
		m := meaningOf(name, numeric, false)
		folded[m] = append(folded[m], class)
	}
	return func(label string) (int, bool) {
		if class, ok := cased[meaningOf(label, numeric, true)]; ok {
			return class, true
		}
		if classes := folded[meaningOf(label, numeric, false)]; len(classes) == 1 {
			return classes[0], true
		}
		return 0, false
	}
}

// ClassName returns the name of a class, or else its number.
func (s *Set) ClassName(class int) string {
	if class < len(s.ClassNames) {
		return s.ClassNames[class]
	}
	return strconv.Itoa(class)
}

// Class is the label of a class, as the data spells it.
type Class string

// UnmarshalText takes a number or any text.
func (c *Class) UnmarshalText(text []byte) error {
	*c = Class(text)
	number, err := strconv.ParseFloat(string(text), 64)
	if err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
		*c = Class(strconv.FormatFloat(number, 'f', -1, 64)) // TOML has no 007
	}
	return nil
}

// ClassFinder returns a function that gives the number of a class by its name.
func (s *Set) ClassFinder() func(name string) (int, error) {
	names := make([]string, s.Classes)
	for class := range names {
		names[class] = s.ClassName(class)
	}
	find := classFinder(names)
	return func(name string) (int, error) {
		class, ok := find(name)
		if !ok {
			return 0, schema.Unknown("class", name, names)
		}
		return class, nil
	}
}

// ClassesOf returns the numbers of some classes in ascending order, or of all if
// none is given. A whole number is a class's number and not its label if the
// labels are text, or if the data is not renumbered.
func (s *Set) ClassesOf(given []Class) (classes []int, err error) {
	find := s.ClassFinder()
	for _, name := range given {
		class, err := find(string(name))
		number, notWhole := strconv.Atoi(string(name))
		isNumber := notWhole == nil && number >= 0 && number < s.Classes
		switch {
		case isNumber && (!s.description.Renumber || err != nil && !allNumbers(s.ClassNames)):
			class = number
		case err != nil:
			return nil, err
		}
		classes = append(classes, class)
	}
	for class := 0; given == nil && class < s.Classes; class++ {
		classes = append(classes, class)
	}
	slices.Sort(classes)
	return slices.Compact(classes), nil
}

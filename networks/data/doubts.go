package data

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Doubts returns what is ambiguous in the data, or would make a score mislead,
// as [sim.Problems] that name the key which settles it. Some doubts show only
// once the set is loaded.
func (s *Set) Doubts() error {
	doubts := slices.Clone(s.doubts)
	doubts.Include("train_limit", s.checkLimit(s.Train, s.wholeTrain, "training"))
	doubts.Include("test_limit", s.checkLimit(s.Test, s.wholeTest, "test"))
	if s.inherited == nil {
		doubts.Include("classes", s.checkTestClasses())
		doubts.Include("label", s.checkClassNames())
	}
	return doubts.Err()
}

// Warnings returns what may be a mistake, but may as well be meant. Each
// completes "the run ...".
func (s *Set) Warnings() (warnings []string) {
	warnings = slices.Clone(s.warnings)
	notTest := s.notTest.counts(s.Classes)
	test := s.wholeTest.counts(s.Classes)
	var lone []string
	for class, name := range s.ClassNames[:min(len(s.ClassNames), s.Classes)] {
		if notTest[class]+test[class] == 1 {
			lone = append(lone, name)
		}
	}
	if len(lone) > 0 && s.inherited == nil {
		warnings = append(warnings, fmt.Sprintf("has classes of just one row, such as %q; is a label mistyped?", firstFew(lone)))
	}
	if lost, _ := s.lostClasses(s.Train, s.wholeTrain); len(lost) > 0 {
		warnings = append(warnings, fmt.Sprintf("has classes without a row within data.train_limit, such as %q", firstFew(lost)))
	}
	if lost, _ := s.lostClasses(s.Test, s.wholeTest); len(lost) > 0 {
		warnings = append(warnings, fmt.Sprintf("has classes without a row within data.test_limit, such as %q", firstFew(lost)))
	}
	return warnings
}

func firstFew(names []string) []string { return names[:min(len(names), 3)] }

// lostClasses returns the classes that a limit has dropped from a split, and
// their share of its rows.
func (s *Set) lostClasses(limited, whole Split) (names []string, share float64) {
	if limited.Len() == whole.Len() {
		return nil, 0
	}
	kept := limited.counts(s.Classes)
	for class, rows := range whole.counts(s.Classes) {
		if rows > 0 && kept[class] == 0 {
			names = append(names, s.ClassName(class))
			share += float64(rows) / float64(whole.Len())
		}
	}
	return names, share
}

// unlikely is the chance below which a loss of classes is put down to the order of the rows.
const unlikely = 1e-3

// checkLimit doubts a limit that drops classes which as many rows in a random
// order would almost surely have.
func (s *Set) checkLimit(limited, whole Split, noun string) error {
	lost, share := s.lostClasses(limited, whole)
	if math.Pow(1-share, float64(limited.Len())) >= unlikely {
		return nil
	}
	return fmt.Errorf("the limit has dropped classes, such as %q, from the %s rows, as it does if they are sorted by class; "+
		"shuffle the file's rows, or raise the limit", firstFew(lost), noun)
}

// checkTestClasses doubts a class that is tested and cannot have been learned.
func (s *Set) checkTestClasses() error {
	if s.description.Classes != nil {
		return nil
	}
	notTest := s.notTest.counts(s.Classes)
	for class, rows := range s.Test.counts(s.Classes) {
		if rows > 0 && notTest[class] == 0 {
			return fmt.Errorf("the class %q has %d test rows and no training rows; "+
				"mend the labels, or give the number of classes in data.classes if that is meant", s.ClassName(class), rows)
		}
	}
	return nil
}

func (s *Set) checkClassNames() error {
	for _, name := range s.ClassNames {
		if strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("the label %q has a line break or another control character, which tables and figures cannot show", name)
		}
	}
	return nil
}

// mayOverlap reports whether the test rows come from a file of the user's that could repeat training rows.
func (s *Set) mayOverlap() bool {
	_, builtIn := s.description.Source.(*MNIST)
	return s.Test.file != s.Train.file && !builtIn && !s.description.Overlap && s.main == nil
}

// checkOverlap doubts test rows that equal training rows more often than
// training rows equal one another. A few only give a warning.
func (s *Set) checkOverlap() {
	const few = 0.01 // they move a score by less than a point
	if !s.mayOverlap() || s.inherited != nil {
		return
	}
	p := &Profile{trained: s.Train.fingerprints(nil)}
	slices.Sort(p.trained)
	for i, row := range p.trained {
		if i > 0 && p.trained[i-1] == row || i+1 < len(p.trained) && p.trained[i+1] == row {
			p.repeats += 1 / float64(len(p.trained))
		}
	}
	seen := p.countSeen(s.Test)
	text := fmt.Sprintf("%d of the %d test rows are also training rows", seen, s.Test.Len())
	switch {
	case float64(seen) > few*float64(s.Test.Len()):
		s.doubts.Add("overlap", "%s, so the score would be too high; take them out, or set data.overlap = true if that is meant", text)
	case seen > 0:
		s.warnings = append(s.warnings, "has a slight leak: "+text)
	}
}

// faint is the share of the pooled deviation below which a feature is drowned by the others.
const faint = 0.1

// checkScales doubts one scale for a table whose columns seem to have different
// units. Arrays with more axes are images or the like, which have one unit.
func (s *Set) checkScales(m moments) error {
	array := s.Train.file.array
	if s.method != pooled || s.description.PerFeature != nil || len(array.Shape) != 2 || array.spikes != nil {
		return nil
	}
	varying := slices.DeleteFunc(slices.Clone(m.variances), func(variance float64) bool { return variance == 0 })
	if len(varying) == 0 {
		return nil
	}
	slices.Sort(varying)
	median := math.Sqrt(varying[(len(varying)-1)/2])
	overall := math.Sqrt(m.by(pooled).variances[0])
	if median >= faint*overall {
		return nil
	}
	return fmt.Errorf("half of the features of %s have a deviation of at most %.3g, and all together have %.3g, so one scale would drown most; "+
		"set data.per_feature = true to scale each by itself, or false if they share a unit", array.Name, median, overall)
}

// Package data reads labelled stimuli: the [data] table.
package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
)

// Data describes a data set, and which part of it to use.
type Data struct {
	Source
	// Shift and scale the stimuli so that the training and validation rows have
	// mean zero and deviation one. Otherwise they are used as stored.
	Normalize bool `toml:"normalize"`
	// Do that for each feature by itself, as suits columns with different units.
	// Default: true for CSV, and otherwise false.
	PerFeature *bool `toml:"per_feature"`
	// With network.weights from a run: use the columns, classes and scaling that
	// they were trained with, and refuse to test on rows that they were trained on.
	Inherit bool `toml:"inherit"`
	// Present each epoch in a new random order.
	Shuffle bool `toml:"shuffle"`
	// Training rows held out for validation: a number of them, or below 1 a share.
	Validation float64 `toml:"validation" range:"[0,)"`
	// The share of rows held out for testing, if the data has no test set. Default: 0.2.
	// With 1, every row is tested, as suits a network that is trained already.
	TestShare *float64 `toml:"test_share" range:"(0,1]"`
	// Allow test rows that are also training rows. Their score then says little.
	Overlap bool `toml:"overlap"`
	// Keys those two random draws. They are the same for every seed of the experiment.
	SplitSeed int64 `toml:"split_seed"`
	// In arrays, make classes of only the labels that occur, numbered from 0 in
	// their order. Otherwise each label is the number of its class, and
	// stage.classes and analysis.classes give such numbers for a table too.
	Renumber bool `toml:"renumber"`
	// The number of classes, if some have no training rows. Labels are then not renumbered.
	Classes *int `toml:"classes" range:"[2,10000]"`
	// Train on only the first rows that are not held out.
	TrainLimit *int `toml:"train_limit" range:"[1,)"`
	// Test on only the first rows.
	TestLimit *int `toml:"test_limit" range:"[1,)"`
	// If set, arrays are [trials, steps, features...], and each step is shown for so long.
	Frame *sim.Duration `toml:"frame" range:"(0,)"`

	// beside is set by [Set.OpenBeside].
	beside bool
}

const defaultTestShare = 0.2

// SetDefaults sets what a table may leave out.
func (d *Data) SetDefaults() {
	*d = Data{Source: new(MNIST), Normalize: true, Inherit: true, Shuffle: true, Renumber: true}
}

// Validate checks the keys against one another.
func (d *Data) Validate() error {
	if d.Validation > 1 && d.Validation != math.Trunc(d.Validation) {
		return sim.Refuse("validation", "%g is neither a number of rows nor a share below 1", d.Validation)
	}
	return nil
}

// Source is where data comes from: the table's kind.
type Source interface {
	// Open finds the arrays, and reads no more of them than it must.
	Open() (Arrays, error)
}

// columnSource is a source whose features have names.
type columnSource interface {
	openColumns(columns []string) (Arrays, error)
}

// shapedSource is a source that can give its stimuli the shape that a network knows.
type shapedSource interface {
	openFor(trained *Profile) (Arrays, error)
}

// Arrays are the parts of a data set. Labels are whole numbers from zero.
type Arrays struct {
	Train, TrainLabels *Array
	Test, TestLabels   *Array   // optional
	Negatives          *Array   // optional: a wrong label for each training row
	ClassNames         []string // optional: one for each label
	Columns            []string // optional: where in a table the features came from
	// Mixed is set if the features may have different units.
	Mixed bool

	// onlyTest is set if Train holds what the file calls its test rows, for lack of others.
	onlyTest bool
	warnings []string     // see [Set.Warnings]
	doubts   sim.Problems // see [Set.Doubts]
}

// Open implements [Source], so that a Go program can give its own arrays.
func (a *Arrays) Open() (Arrays, error) { return *a, nil }

// Open reads the labels and divides the rows. The stimuli wait for [Set.Load].
func (d *Data) Open() (*Set, error) { return d.OpenFor(nil) }

// OpenFor is Open for a network that has been trained before. Unless the
// profile is nil, the set has that network's columns, classes and scaling.
func (d *Data) OpenFor(trained *Profile) (*Set, error) {
	arrays, err := d.openSource(trained)
	if err != nil {
		return nil, err
	}
	s := &Set{Steps: 1, description: d, columns: arrays.Columns, doubts: arrays.doubts, warnings: arrays.warnings, inherited: trained}
	if d.Frame != nil {
		if len(arrays.Train.Shape) < 3 {
			return nil, sim.Refuse("frame", "needs an array of [trials, steps, features], and %s has shape %v", arrays.Train.Name, arrays.Train.Shape)
		}
		s.Steps = arrays.Train.Shape[1]
	}
	s.Features = arrays.Train.Cols() / s.Steps
	s.method = d.scalingMethod(arrays.Mixed)
	if trained != nil {
		if err := trained.fits(s, arrays.Train); err != nil {
			return nil, err
		}
	}
	if err := d.divide(s, arrays); err != nil {
		return nil, err
	}
	return s, d.numberClasses(s, arrays.ClassNames)
}

func (d *Data) openSource(trained *Profile) (Arrays, error) {
	if source, ok := d.Source.(columnSource); ok && trained != nil {
		return source.openColumns(trained.columns)
	}
	if source, ok := d.Source.(shapedSource); ok {
		return source.openFor(trained)
	}
	return d.Source.Open()
}

// divide sets the three splits.
func (d *Data) divide(s *Set, arrays Arrays) error {
	key := sim.Seed(d.SplitSeed)
	var err error
	s.notTest, err = openSplit(arrays.Train, arrays.TrainLabels, arrays.Negatives)
	if err != nil {
		return err
	}
	switch {
	case arrays.Test != nil:
		s.wholeTest, err = d.openTest(arrays)
	case d.beside || arrays.onlyTest || d.TestShare != nil && *d.TestShare == 1:
		s.wholeTest = s.notTest
		s.undivided = true
	default:
		share := *cmp.Or(d.TestShare, new(defaultTestShare))
		rows := int(math.Ceil(share*float64(s.notTest.Len()) - 1e-9))
		s.wholeTest, s.notTest = s.notTest.divide(rows, key.With("test"))
	}
	if err != nil {
		return err
	}

	heldOut := d.Validation
	if s.undivided {
		heldOut = 0
	}
	if heldOut < 1 {
		heldOut = math.Round(heldOut * float64(s.notTest.Len()))
	}
	if heldOut >= float64(s.notTest.Len()) {
		return sim.Refuse("validation", "%g leaves none of the %d training rows to train on", d.Validation, s.notTest.Len())
	}
	s.Validation, s.wholeTrain = s.notTest.divide(int(heldOut), key.With("validation"))
	s.Train = s.wholeTrain.first(d.TrainLimit)
	s.Test = s.wholeTest.first(d.TestLimit)
	return nil
}

func (d *Data) openTest(arrays Arrays) (Split, error) {
	train := arrays.Train
	test := arrays.Test
	if d.TestShare != nil {
		return Split{}, sim.Refuse("test_share", "applies only if there is no test set, and there is %s", test.Name)
	}
	if test.Cols() != train.Cols() || d.Frame != nil && !slices.Equal(test.Shape[1:], train.Shape[1:]) {
		return Split{}, fmt.Errorf("%s has shape %v, but %s has %v", train.Name, train.Shape, test.Name, test.Shape)
	}
	return openSplit(test, arrays.TestLabels, nil)
}

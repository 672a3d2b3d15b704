package data

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/internal/table"
)

// Unlabelled are stimuli that a trained network is to label.
type Unlabelled struct {
	*Array
	// Names has the file or the trial of each stimulus, and NameColumn says which.
	// Rows of an array or a table have neither.
	NameColumn string
	Names      []string
}

// ReadUnlabelled opens new stimuli for a network that was trained on this data.
// They are spike events if those were. Otherwise the path's ending tells their format.
func (d *Data) ReadUnlabelled(path string, trained *Profile) (*Unlabelled, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	events, isEvents := d.Source.(*Events)
	isTable := !info.IsDir() && hasEnding(path, ".csv", ".tsv", ".txt", ".parquet")
	var array *Array
	switch {
	case isEvents && isTable:
		return events.unlabelled(path, trained)
	case isEvents:
		return nil, fmt.Errorf("%s is no CSV or Parquet table, and the network was trained on spike events", path)
	case info.IsDir() || hasEnding(path, imageEndings...):
		return d.unlabelledImages(path, info.IsDir(), trained)
	case isTable:
		array, err = d.unlabelledTable(path, trained)
	case hasEnding(path, ".npy"):
		array, err = openNPY(path)
	case hasEnding(path, ".npz"):
		array, err = unlabelledArchive(path)
	case strings.Contains(strings.ToLower(filepath.Base(path)), "idx"):
		array, err = openIDX(os.DirFS(filepath.Dir(path)), filepath.Base(path), path)
	default:
		return nil, fmt.Errorf("%s: want a folder of images, an IDX file, or a name that ends in .csv, .parquet, .npy, .npz, .png or .jpg", path)
	}
	return &Unlabelled{Array: array}, err
}

func (e *Events) unlabelled(path string, trained *Profile) (*Unlabelled, error) {
	t, err := e.read(path, nil, trained)
	if err != nil {
		return nil, err
	}
	return &Unlabelled{Array: t.array(e.channels(trained)), NameColumn: "trial", Names: t.names}, nil
}

func (d *Data) unlabelledImages(path string, isFolder bool, trained *Profile) (*Unlabelled, error) {
	folder := filepath.Dir(path)
	names := []string{filepath.Base(path)}
	var err error
	if isFolder {
		folder = path
		names, err = listImages(path)
	}
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	source, ok := d.Source.(*Images)
	if !ok {
		source = new(Images)
	}
	format, err := source.format(paths, trained)
	if err != nil {
		return nil, err
	}
	return &Unlabelled{Array: format.array(path, paths), NameColumn: "file", Names: names}, nil
}

// unlabelledArchive returns an archive's only array, or else the one called x or x_test.
func unlabelledArchive(path string) (*Array, error) {
	listed, err := OpenNPZ(path, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(listed))
	chosen := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(names) > 1 && !strings.EqualFold(name, "x") && !strings.EqualFold(name, "x_test")
	})
	if len(chosen) != 1 {
		return nil, fmt.Errorf("%s: want a lone array, or one called x or x_test (have: %s)", path, strings.Join(names, ", "))
	}
	arrays, err := OpenNPZ(path, func(name string) bool { return name == chosen[0] })
	return arrays[chosen[0]], err
}

// unlabelledTable finds the features by the names that they had in training. If
// they had none, they are all columns but for a label and an index, in their order.
func (d *Data) unlabelledTable(path string, trained *Profile) (*Array, error) {
	c := CSV{Label: "label", Nested: true}
	if source, ok := d.Source.(*CSV); ok {
		c = *source
	}
	c.unlabelled = true
	var columns []string
	if len(trained.columns) > 0 {
		columns = trained.columns
	}
	s, err := c.read(path, columns, new(spellings))
	if err != nil {
		return nil, err
	}
	if columns == nil && areValues(s.columns) {
		return nil, fmt.Errorf("%s has no header, so its first row would be lost; add a line of names, or save it as .npy", path)
	}
	stimuli, _ := c.arrays(s, []int{0})
	return stimuli, nil
}

// areValues reports whether the names of columns are numbers, and not ones that count them from 0 or 1.
func areValues(names []string) bool {
	counts := func(from int) bool {
		for i, name := range names {
			if name != strconv.Itoa(from+i) {
				return false
			}
		}
		return true
	}
	return allNumbers(names) && !counts(0) && !counts(1)
}

// requiredColumns returns those that a table must have. The first finds the header.
func (c *CSV) requiredColumns(wanted []string) []string {
	switch {
	case c.unlabelled && len(wanted) < 2: // a header may then be a lone name
		return nil
	case c.unlabelled:
		return wanted[len(wanted)-1:]
	case wanted == nil:
		return append([]string{c.Label}, c.Ignore...) // a mistyped name must not pass
	}
	return []string{c.Label}
}

// leavingOut says how to be rid of a column that is no feature.
func (c *CSV) leavingOut() string {
	if c.unlabelled {
		return `the network was trained on arrays, so every column but "label" is a feature; remove any other from the table`
	}
	return "`ignore` leaves out a column that is no feature"
}

// labelOf returns the label of a table's current row.
func (c *CSV) labelOf(r *table.Reader, column int) string {
	if c.unlabelled {
		return ""
	}
	if slices.Contains(missingLabels, r.Text(column)) {
		r.Refuse(column, "the label is missing")
	}
	return r.Text(column)
}

// SetOf returns stimuli as the test rows of a set that has a trained network's
// classes and scaling. Each stands in class 0.
func (d *Data) SetOf(stimuli *Array, trained *Profile) (*Set, error) {
	s := &Set{Steps: 1, Classes: trained.classes, ClassNames: trained.classNames, description: d, inherited: trained}
	if d.Frame != nil && len(stimuli.Shape) > 2 {
		s.Steps = stimuli.Shape[1]
	}
	s.Features = stimuli.Cols() / s.Steps
	s.method = trained.method
	if err := trained.fitsShape(s, stimuli); err != nil {
		return nil, err
	}
	all, err := openSplit(stimuli, FromLabels(make([]int, stimuli.Rows())), nil)
	if err != nil {
		return nil, err
	}
	all.file.classOf = []int{0}
	s.Train, s.wholeTrain, s.notTest = all, all, all
	s.Test, s.wholeTest = all, all
	s.Validation = Split{file: all.file}
	return s, nil
}

// fitsShape refuses stimuli with other features than the profile's, or with their axes in another order.
func (p *Profile) fitsShape(s *Set, stimuli *Array) error {
	if s.Features != len(p.mean) {
		return fmt.Errorf("%s has %d features, and the network was trained on %d; its shape is %v, and the first axis counts stimuli",
			stimuli.Name, s.Features, len(p.mean), stimuli.Shape)
	}
	isOne := func(length int64) bool { return length == 1 }
	given := slices.DeleteFunc(shapeOf(stimuli), isOne)
	known := slices.DeleteFunc(slices.Clone(p.shape), isOne)
	if len(given) > 1 && len(known) > 1 && !slices.Equal(given, known) {
		return fmt.Errorf("%s has stimuli of shape %v, and the network was trained on %v", stimuli.Name, shapeOf(stimuli), p.shape)
	}
	return nil
}

// shapeOf returns the shape of one stimulus.
func shapeOf(stimuli *Array) (shape []int64) {
	for _, length := range stimuli.Shape[1:] {
		shape = append(shape, int64(length))
	}
	return shape
}

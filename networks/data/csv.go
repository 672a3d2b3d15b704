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

	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("csv", func() Source { return &CSV{Label: "label"} }) }

// MaxCells limits the size of a table, which is read before its size is known.
const MaxCells = 1 << 30

// CSV is a table with a header, one stimulus in each row. Every column is a
// feature but for the label. The classes are the distinct labels, in any letter
// case, sorted: as numbers if all are, and otherwise as text.
type CSV struct {
	// The table.
	Path string `toml:"path" is:"required path"`
	// A second table with the same columns, for testing. Default: a share of the first.
	TestPath string `toml:"test_path" is:"path"`
	// The column with the labels.
	Label string `toml:"label"`
	// Columns to leave out, such as an id. "" is a column without a name.
	Ignore []string `toml:"ignore" is:"one-or-many"`
}

// sheet is one table's contents.
type sheet struct {
	path     string
	features []string // the columns' names
	values   []float32
	labels   []string
}

// Open implements [Source].
func (c *CSV) Open() (a Arrays, err error) {
	train, err := c.read(c.Path, nil)
	if err != nil {
		return a, sim.Refuse("path", "%v", err)
	}
	test := new(sheet)
	if c.TestPath != "" {
		if test, err = c.read(c.TestPath, train.features); err != nil {
			return a, sim.Refuse("test_path", "%v", err)
		}
	}
	names, classes := classify(slices.Concat(train.labels, test.labels))
	if len(names) > MaxClasses {
		return a, sim.Refuse("label", "the column %q has %d different values, and the limit is %d classes", c.Label, len(names), MaxClasses)
	}
	a = Arrays{ClassNames: names, Mixed: true}
	a.Train, a.TrainLabels = train.arrays(classes[:len(train.labels)])
	if c.TestPath != "" {
		a.Test, a.TestLabels = test.arrays(classes[len(train.labels):])
	}
	return a, nil
}

func (s *sheet) arrays(classes []int) (stimuli, labels *Array) {
	return FromFloats(s.path, s.values, len(s.labels), len(s.features)), FromLabels(classes)
}

// read takes the given features, in their order, or else all that the table has.
func (c *CSV) read(path string, features []string) (*sheet, error) {
	r, err := table.Open(path, slices.Concat([]string{c.Label}, c.Ignore, features)...)
	if err != nil {
		return nil, err
	}
	s, label := &sheet{path: path}, r.Column(c.Label)
	var columns []int
	for i, name := range r.Columns {
		if i == label || slices.ContainsFunc(c.Ignore, func(ignored string) bool { return strings.EqualFold(ignored, name) }) {
			continue
		}
		if s.features, columns = append(s.features, name), append(columns, i); name == "" {
			return nil, cmp.Or(r.Close(), fmt.Errorf(`%s: column %d has no name; name it, or if it only counts the rows, set ignore = [""]`, path, i+1))
		}
	}
	if features != nil && len(features) != len(columns) || len(columns) == 0 {
		return nil, cmp.Or(r.Close(), fmt.Errorf("%s has %d features, want %d", path, len(columns), max(len(features), 1)))
	}
	for i, name := range features {
		columns[i] = r.Column(name)
	}
	s.readRows(r, label, columns)
	switch err := r.Close(); {
	case err != nil && len(s.labels) == 1:
		return nil, fmt.Errorf("%w; `ignore` leaves out a column that is no feature", err)
	case err != nil || len(s.labels) > 0:
		return s, err
	}
	return nil, fmt.Errorf("%s has no rows under its header", path)
}

// missingLabels are what statistics programs write for a missing value.
var missingLabels = []string{"", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL"}

func (s *sheet) readRows(r *table.Reader, label int, columns []int) {
	for r.Next() {
		if s.labels = append(s.labels, strings.Clone(r.Text(label))); slices.Contains(missingLabels, r.Text(label)) {
			r.Refuse(label, "the label is missing")
		}
		if cap(s.values)-len(s.values) < len(columns) { // append would grow by only a quarter
			s.values = slices.Grow(s.values, len(s.values))
		}
		for _, column := range columns {
			value := r.Number(column)
			if s.values = append(s.values, float32(value)); math.Abs(value) > math.MaxFloat32 {
				r.Refuse(column, "the value is too large for float32")
			}
		}
		if len(s.values) > MaxCells {
			r.Refuse(label, fmt.Sprintf("the table is over the limit of %d values; save it as NPZ", MaxCells))
		}
	}
}

// classify returns the distinct labels, sorted, and each label's place among them.
func classify(labels []string) (names []string, classes []int) {
	type identity struct {
		number float64
		text   string
	}
	identities, numeric := make([]identity, len(labels)), true
	for i := 0; numeric && i < len(labels); i++ {
		number, err := strconv.ParseFloat(strings.Replace(labels[i], ",", ".", 1), 64)
		identities[i], numeric = identity{number: number}, err == nil && !math.IsNaN(number)
	}
	spellings := map[identity]string{}
	for i, label := range slices.Backward(labels) {
		if !numeric {
			// Quoting keeps apart the bytes of other encodings, which lowering would merge.
			identities[i] = identity{text: strings.ToLower(strconv.Quote(strings.Join(strings.Fields(norm.NFC.String(label)), " ")))}
		}
		spellings[identities[i]] = label
	}
	places := map[identity]int{}
	for _, id := range slices.SortedFunc(maps.Keys(spellings), func(a, b identity) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text)) }) {
		places[id], names = len(names), append(names, strings.ToValidUTF8(spellings[id], "\uFFFD"))
	}
	for _, id := range identities {
		classes = append(classes, places[id])
	}
	return names, classes
}

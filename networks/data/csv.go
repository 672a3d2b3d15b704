package data

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("csv", func() Source { return &CSV{Label: "label", Nested: true} }) }

// MaxCells limits the size of a table, which is read before its size is known.
const MaxCells = 1 << 30

// CSV is a table with a header, one stimulus in each row. Every column is a
// feature but for the label and a row index. The classes are the distinct
// labels, sorted: as numbers if all are, and otherwise as text.
type CSV struct {
	// The table.
	Path string `toml:"path" is:"required path"`
	// A second table with the same columns, for testing. Default: a share of the first.
	TestPath string `toml:"test_path" is:"path"`
	// The column with the labels.
	Label string `toml:"label"`
	// Whether labels that differ only in letter case, as AA and Aa do, are two
	// classes or one. Default: such labels are refused.
	LabelCase string `toml:"label_case" choices:"significant ignored" is:"optional"`
	// Columns to leave out, such as an id. "" is a column without a name.
	Ignore []string `toml:"ignore" is:"one-or-many"`
	// Take columns that number the rows as features. Otherwise the index of pandas
	// or R is left out, and any other such column is refused.
	KeepIndex bool `toml:"keep_index"`
	// Take the numbers in Parquet's lists and structs as features.
	Nested bool `toml:"nested"`

	// unlabelled is set for a table that needs no labels.
	unlabelled bool
}

// sheet is one table's contents.
type sheet struct {
	path     string
	columns  []string // of the features
	features int      // more than the columns, if some are lists
	values   []float32
	labels   []int // the number of each row's spelling
	counters *counters
}

// Open implements [Source].
func (c *CSV) Open() (Arrays, error) { return c.openColumns(nil) }

// openColumns takes the named columns in their order, or else all that hold features.
func (c *CSV) openColumns(columns []string) (Arrays, error) {
	labels := new(spellings)
	train, err := c.read(c.Path, columns, labels)
	if err != nil {
		return Arrays{}, refusePath(err)
	}
	var test *sheet
	if c.TestPath != "" {
		test, err = c.read(c.TestPath, train.columns, labels)
		if err != nil {
			return Arrays{}, sim.Refuse("test_path", "%v", err)
		}
	}
	names, classes := labels.classify(c.LabelCase == "significant")
	if len(names) > MaxClasses {
		return Arrays{}, sim.Refuse("label", "the column %q has %d different values, and the limit is %d classes", c.Label, len(names), MaxClasses)
	}

	a := Arrays{Columns: train.columns, ClassNames: names, Mixed: true}
	a.Train, a.TrainLabels = c.arrays(train, classes)
	if test != nil {
		a.Test, a.TestLabels = c.arrays(test, classes)
	}
	if c.LabelCase == "" {
		a.doubts.Include("label_case", labels.checkCase())
	}
	a.doubts.Include("label", labels.checkNumbers())
	if columns == nil {
		a.doubts.Include("kind", checkNoEvents(train.columns))
	}
	if columns == nil && !c.KeepIndex {
		a.doubts.Include("ignore", train.counters.check(train))
		a.warnings = train.giveaways()
	}
	return a, nil
}

// arrays returns a sheet's stimuli and labels, given the class of each spelling.
func (c *CSV) arrays(s *sheet, classes []int) (stimuli, labels *Array) {
	for row, spelling := range s.labels {
		s.labels[row] = classes[spelling]
	}
	stimuli = FromFloats(s.path, s.values, len(s.labels), s.features)
	// Each time that they outgrew their room, the values and labels left a copy behind.
	stimuli.Bytes += 4*int64(cap(s.values)) + 16*int64(cap(s.labels))
	path := s.path
	columns := s.columns
	size := len(s.values)
	stimuli.scan = func(visit func(int, float64)) error {
		place := 0
		_, err := c.eachRow(path, columns, func(r *table.Reader, label int, row []float64) {
			if place+len(row) > size {
				r.Refuse(label, "the file has changed while it was read")
				return
			}
			for _, value := range row {
				visit(place, value)
				place++
			}
		})
		return err
	}
	return stimuli, FromLabels(s.labels)
}

// missingLabels are what statistics programs write for a missing value.
var missingLabels = []string{"", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL"}

func (c *CSV) read(path string, columns []string, labels *spellings) (s *sheet, err error) {
	s = &sheet{path: path, counters: new(counters)}
	s.columns, err = c.eachRow(path, columns, func(r *table.Reader, label int, row []float64) {
		if len(s.values)+len(row) > MaxCells {
			r.Refuse(label, fmt.Sprintf("the table is over the limit of %d values; save it as NPZ", MaxCells))
			return
		}
		s.features = len(row)
		s.labels = append(reserve(s.labels, 1), labels.number(c.labelOf(r, label)))
		s.values = reserve(s.values, len(row))
		for _, value := range row {
			s.values = append(s.values, float32(value))
		}
		s.counters.add(row)
	})
	switch {
	case err != nil:
		return nil, err
	case len(s.labels) == 0:
		return nil, fmt.Errorf("%s has no rows under its header", path)
	}
	return s, nil
}

// reserve makes room for n more values by doubling. Append grows by only a quarter.
func reserve[T number](values []T, n int) []T {
	if cap(values)-len(values) >= n {
		return values
	}
	return slices.Grow(values, max(n, len(values)))
}

// eachRow visits the features of each row, and returns the names of their columns.
func (c *CSV) eachRow(path string, wanted []string, visit func(r *table.Reader, label int, row []float64)) (names []string, err error) {
	r, err := table.Open(path, c.requiredColumns(wanted)...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	columns, err := c.featureColumns(r, wanted)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	label := max(r.Column(c.Label), 0) // without one, errors of a row name the first column
	var row []float64
	var ends []int // of each column's values in the first row
	for rows := 0; r.Next(); rows++ {
		row = row[:0]
		for i, column := range columns {
			row = r.Numbers(row, column)
			if rows == 0 {
				ends = append(ends, len(row))
			}
			if len(row) != ends[i] {
				r.Refuse(column, "the list has another length than in the first row")
			}
			if math.Abs(row[len(row)-1]) > math.MaxFloat32 {
				r.Refuse(column, "the value is too large for float32")
			}
		}
		switch {
		case r.Err() == nil:
			visit(r, label, row)
		case rows == 0 && wanted == nil:
			return nil, fmt.Errorf("%w; %s", r.Err(), c.leavingOut())
		}
	}
	return namesOf(r, columns), r.Err()
}

// featureColumns finds the wanted columns, or else all that hold features.
func (c *CSV) featureColumns(r *table.Reader, wanted []string) ([]int, error) {
	var available, usual []int
	label := r.Column(c.Label)
	for i, name := range r.Columns {
		_, ignored := schema.Match(name, c.Ignore)
		if i == label || ignored {
			continue
		}
		available = append(available, i)
		if r.IsIndex(i) && !c.KeepIndex || r.IsNested(i) && !c.Nested {
			continue
		}
		if name == "" && wanted == nil && !r.IsIndex(i) {
			return nil, fmt.Errorf(`column %d has no name; name it, or leave it out with ignore = [""]`, i+1)
		}
		usual = append(usual, i)
	}
	switch {
	case wanted != nil && !slices.Equal(namesOf(r, usual), wanted):
		return pick(available, namesOf(r, available), wanted)
	case len(usual) == 0:
		return nil, fmt.Errorf("has no features beside the column %q", c.Label)
	}
	return usual, nil
}

func namesOf(r *table.Reader, columns []int) (names []string) {
	for _, column := range columns {
		names = append(names, r.Columns[column])
	}
	return names
}

// pick returns the columns with the wanted names, in that order.
func pick(columns []int, names, wanted []string) (picked []int, err error) {
	// A name may be spelled in another letter case, unless that makes two alike.
	byName := map[string][]int{}
	byLowerName := map[string][]int{}
	for i, name := range names {
		byName[name] = append(byName[name], columns[i])
		lower := strings.ToLower(name)
		byLowerName[lower] = append(byLowerName[lower], columns[i])
	}
	taken := map[int]bool{}
	for _, name := range wanted {
		found := byName[name]
		if found == nil {
			found = byLowerName[strings.ToLower(name)]
		}
		switch {
		case found == nil:
			return nil, fmt.Errorf("lacks a feature of the training data: %w", schema.Unknown("column", name, names))
		case len(found) > 1 || taken[found[0]]:
			return nil, fmt.Errorf("cannot be matched with the training data, as one of them has the column %q twice", name)
		}
		taken[found[0]] = true
		picked = append(picked, found[0])
	}
	return picked, nil
}

package data

import (
	"fmt"
	"math"
	"slices"
)

// In fewer rows than this, a measured column may look like a counter by chance.
const minCounterRows = 20

// counters finds the features of a table that only number its rows: whole
// numbers, no two alike, that rise down the table or fill half of their range.
// In a table that is sorted by class, such a column gives the label away.
type counters struct {
	started    bool
	candidates []counter
}

type counter struct {
	feature         int
	last, low, high float64
	rising          bool
}

// add looks at the next row. Most features drop out within the first few.
func (c *counters) add(row []float64) {
	if !c.started {
		c.started = true
		for feature := range row {
			c.candidates = append(c.candidates, counter{feature, math.Inf(-1), math.Inf(1), math.Inf(-1), true})
		}
	}
	kept := c.candidates[:0]
	for _, k := range c.candidates {
		value := row[k.feature]
		if value != math.Trunc(value) || value == k.last {
			continue
		}
		k.rising = k.rising && value > k.last
		k.low = min(k.low, value)
		k.high = max(k.high, value)
		k.last = value
		kept = append(kept, k)
	}
	c.candidates = kept
}

// check returns an error for the first counter of a sheet whose rows have been added.
func (c *counters) check(s *sheet) error {
	rows := len(s.labels)
	if rows < minCounterRows {
		return nil
	}
	for _, k := range c.candidates {
		dense := k.high-k.low < 2*float64(rows)
		if !k.rising && !(dense && allDiffer(s, k.feature)) {
			continue
		}
		name := fmt.Sprintf("feature %d", k.feature+1)
		if s.features == len(s.columns) {
			name = fmt.Sprintf("the column %q", s.columns[k.feature])
		}
		return fmt.Errorf("%s of %s only numbers the rows, which can give the labels away; "+
			"list it in data.ignore, or set data.keep_index = true if it is a feature", name, s.path)
	}
	return nil
}

func allDiffer(s *sheet, feature int) bool {
	var values []float32
	for row := range slices.Chunk(s.values, s.features) {
		values = append(values, row[feature])
	}
	slices.Sort(values)
	return len(slices.Compact(values)) == len(s.labels)
}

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
		counts := k.rising || dense && allDiffer(s, k.feature)
		if !counts {
			continue
		}
		return fmt.Errorf("%s of %s only numbers the rows, which can give the labels away; "+
			"list it in data.ignore, or set data.keep_index = true if it is a feature", featureName(k.feature, s.features, s.columns), s.path)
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

// featureName names a feature by its column, unless some columns are lists.
func featureName(feature, features int, columns []string) string {
	if features == len(columns) {
		return fmt.Sprintf("the column %q", columns[feature])
	}
	return fmt.Sprintf("feature %d", feature+1)
}

// giveaways warns of the first feature that names groups of rows with one label
// each, as the number of an animal does. The network need then learn nothing else.
func (s *sheet) giveaways() []string {
	const leastInGroup = 5 // on average
	for feature := 0; feature < s.features && len(s.labels) >= minCounterRows; feature++ {
		labelOf := map[float32]int{}
		decides := true
		for row := 0; decides && row < len(s.labels); row++ {
			value := s.values[row*s.features+feature]
			label, seen := labelOf[value]
			labelOf[value] = s.labels[row]
			isWhole := float64(value) == math.Trunc(float64(value))
			decides = isWhole && (!seen || label == s.labels[row]) && len(labelOf)*leastInGroup <= len(s.labels)
		}
		if decides && len(labelOf) > 1 {
			return []string{fmt.Sprintf("takes %s as a feature, though its %d values alone decide the label; if it names an animal or a group, list it in data.ignore",
				featureName(feature, s.features, s.columns), len(labelOf))}
		}
	}
	return nil
}

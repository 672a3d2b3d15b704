package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/table"
)

// rows is a tidy table.
type rows []table.Row

// where keeps the rows in which each column, of the pairs given, has the value after it.
func (r rows) where(pairs ...string) rows {
	return slices.DeleteFunc(slices.Clone(r), func(row table.Row) bool {
		for i := 0; i < len(pairs); i += 2 {
			if row.Text(pairs[i]) != pairs[i+1] {
				return true
			}
		}
		return false
	})
}

func (r rows) without(column, value string) rows {
	return slices.DeleteFunc(slices.Clone(r), func(row table.Row) bool { return row.Text(column) == value })
}

// group is the rows that have the same values in some columns.
type group struct {
	name string
	rows
}

// by groups the rows, in the order in which the groups first appear.
func (r rows) by(columns ...string) (groups []group) {
	index := map[string]int{}
	for _, row := range r {
		name := ""
		for _, column := range columns {
			if value := row.Text(column); value != "" && name != "" {
				name += ", " + value
			} else if value != "" {
				name = value
			}
		}
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, group{name: name})
		}
		groups[index[name]].rows = append(groups[index[name]].rows, row)
	}
	return groups
}

func (r rows) numbers(column string) []float64 {
	values := make([]float64, len(r))
	for i, row := range r {
		values[i] = row.Number(column)
	}
	return values
}

// series makes a line of the rows. Where they have the columns low and high,
// those are its band. Rows with the same x, such as seeds, become a mean with its interval.
func (r rows) series(name, x, y string) figure.Series {
	s := figure.Series{Name: name}
	for _, g := range r.by(x) {
		i := verdict.Mean(g.numbers(y)).Within(rangeOf(y))
		if len(g.rows) == 1 && y == "mean" {
			i = interval(g.rows[0], y)
		}
		add(&s, g.rows[0].Number(x), i)
	}
	return s
}

// rangeOf returns the values that a column can hold. What follows a dot in its
// name is a layer, a population or an arm.
func rangeOf(column string) verdict.Range {
	measure, _, _ := strings.Cut(column, ".")
	switch measure {
	case "accuracy", "test_accuracy", "validation_accuracy", "probe_accuracy":
		return verdict.Shares
	case "suppression", "tau", "index":
		return verdict.Indices
	case "positive", "negative", "expected", "unexpected", "surprise_positive", "surprise_negative", "rate_hz":
		return verdict.Sizes
	}
	return verdict.Anything
}

// known formats an interval, or gives a dash for one that was not measured.
func known(format string, i verdict.Interval) string {
	if math.IsNaN(i.Mean) || i.Confidence == 0 {
		return "–"
	}
	return fmt.Sprintf(format, i)
}

// interval returns a row's value with its columns low and high.
func interval(row table.Row, column string) verdict.Interval {
	return verdict.Interval{Mean: row.Number(column), Low: row.Number("low"), High: row.Number("high"), Confidence: 1 - verdict.Alpha}
}

func add(s *figure.Series, x float64, i verdict.Interval) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, i.Mean)
	s.Low = append(s.Low, i.Low)
	s.High = append(s.High, i.High)
}

// lines draws y over x in panels like the given one: one for each group of the
// first columns, with a line for each group of the second.
func (r rows) lines(like figure.Panel, x, y string, panels, lines []string) (drawn []figure.Panel) {
	for _, p := range r.by(panels...) {
		panel := like
		if p.name != "" {
			panel.Title = p.name
		}
		for _, line := range p.by(lines...) {
			panel.Series = append(panel.Series, line.series(line.name, x, y))
		}
		drawn = append(drawn, panel)
	}
	return drawn
}

func columns(names ...string) []string { return names }

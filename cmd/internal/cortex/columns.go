package cortex

import (
	"fmt"
	"strings"

	"github.com/etasim/etasim/internal/table"
)

// The names that a column may go by.
var (
	areaNames    = []string{"ecephys_structure_acronym", "area"}
	sessionNames = []string{"session_id", "ecephys_session_id", "session"}
	spikeNames   = []string{"spike_time", "spike_times", "time"}
)

// findColumn returns the last column that has one of some names, or -1.
func findColumn(r *table.Reader, names ...string) int {
	found := -1
	for _, name := range names {
		found = max(found, r.Column(name))
	}
	return found
}

// open opens a table that must have a column of one name, and another of any of several.
func open(path, first string, second ...string) (r *table.Reader, firstColumn, secondColumn int, err error) {
	r, err = table.Open(path, first)
	if err != nil {
		return nil, 0, 0, err
	}
	secondColumn = findColumn(r, second...)
	if secondColumn < 0 {
		r.Close()
		return nil, 0, 0, fmt.Errorf("%s has no column %s (have: %s)", path, strings.Join(second, " or "), strings.Join(r.Columns, ", "))
	}
	return r, r.Column(first), secondColumn, nil
}

// optional returns a cell, or "" if the table lacks its column.
func optional(r *table.Reader, column int) string {
	if column < 0 {
		return ""
	}
	return r.Text(column)
}

package table

import (
	"math"
	"slices"
)

// Row is a row of a table that is held in memory.
type Row struct {
	Columns []string
	cells   []cell
}

type cell struct {
	text   string
	number float64
}

func (r Row) cell(column string) cell {
	if i := slices.Index(r.Columns, column); i >= 0 {
		return r.cells[i]
	}
	return cell{number: math.NaN()}
}

// Has reports whether there is such a column.
func (r Row) Has(column string) bool { return slices.Contains(r.Columns, column) }

// Text returns a cell, or "" if there is none.
func (r Row) Text(column string) string { return r.cell(column).text }

// Number returns a cell's number, or NaN if it has none.
func (r Row) Number(column string) float64 { return r.cell(column).number }

// With returns a copy in which a column, old or new, has the given text.
func (r Row) With(column, text string) Row {
	// The first column of a name hides any later one.
	return Row{
		Columns: append([]string{column}, r.Columns...),
		cells:   append([]cell{{text, math.NaN()}}, r.cells...),
	}
}

// Rows returns up to so many of a table's first rows.
func Rows(path string, limit int) (rows []Row, err error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	for len(rows) < limit && r.Next() {
		row := Row{r.Columns, make([]cell, len(r.Columns))}
		for i := range row.cells {
			number, err := r.rows.number(i, 0)
			if err != nil {
				number = math.NaN()
			}
			row.cells[i] = cell{r.Text(i), number}
		}
		rows = append(rows, row)
	}
	return rows, r.Close()
}

// Package table reads CSV and Parquet files row by row, with named columns.
package table

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/etasim/etasim/internal/schema"
)

// Reader reads a table. Its first error sticks, and ends the rows.
type Reader struct {
	// Columns are the names in the header, without surrounding space.
	Columns []string

	headers []header
	path    string
	file    *os.File
	rows    source
	ended   bool
	failure error
}

// header is what a file says of a column.
type header struct {
	name          string
	index, nested bool
}

// source is one format.
type source interface {
	// next moves to the next row, or returns io.EOF.
	next() error
	text(column int) string
	// length returns how many values a cell has: one, unless it is a list.
	length(column int) int
	// number returns one of them, or NaN if it is empty.
	number(column, item int) (float64, error)
	// place names the current row.
	place() string
}

// Open opens a Parquet file if its name says so, and otherwise a CSV file, plain or gzipped. The
// table must have the given columns, in any letter case.
func Open(path string, required ...string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, file: file}
	if err := r.readHeader(required); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r *Reader) readHeader(required []string) (err error) {
	switch strings.ToLower(filepath.Ext(r.path)) {
	case ".parquet":
		r.rows, r.headers, err = openParquet(r.file)
	case ".gz":
		var unzipped *gzip.Reader
		unzipped, err = gzip.NewReader(r.file)
		if err == nil {
			r.rows, r.headers, err = openCSV(unzipped, required)
		}
	default:
		r.rows, r.headers, err = openCSV(r.file, required)
	}
	if err != nil {
		return err
	}
	for _, h := range r.headers {
		r.Columns = append(r.Columns, h.name)
	}
	for _, name := range required {
		first := r.Column(name)
		if first < 0 {
			return schema.Unknown("column", name, r.Columns)
		}
		if indexFold(r.Columns[first+1:], name) >= 0 {
			return fmt.Errorf("has the column %q twice", name)
		}
	}
	return nil
}

// indexFold finds a name in any letter case.
func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Column returns the index of a column, or -1.
func (r *Reader) Column(name string) int { return indexFold(r.Columns, name) }

// pandasIndexName matches the names that pandas gives an index without one, as
// it reads CSV and as it writes Parquet.
var pandasIndexName = regexp.MustCompile(`^(Unnamed: 0(\.\d+)*|__index_level_\d+__)$`)

// IsIndex reports whether a column is the row index of pandas or R: a first
// column without a name, or one that pandas has marked.
func (r *Reader) IsIndex(column int) bool {
	h := r.headers[column]
	return h.index || column == 0 && h.name == "" || pandasIndexName.MatchString(h.name)
}

// IsNested reports whether a column is a list, or a field of a struct.
func (r *Reader) IsNested(column int) bool { return r.headers[column].nested }

// Next moves to the next row, and reports whether there is one.
func (r *Reader) Next() bool {
	if r.ended || r.failure != nil {
		return false
	}
	err := r.rows.next()
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
		r.ended = true
	} else if err != nil {
		r.failure = fmt.Errorf("%s: %w", r.path, err)
	}
	return err == nil
}

// Text returns a cell of the current row, without surrounding space.
func (r *Reader) Text(column int) string { return r.rows.text(column) }

// Number returns a cell that must hold one finite number.
func (r *Reader) Number(column int) float64 {
	if r.rows.length(column) != 1 {
		r.Refuse(column, "want one number, not a list")
	}
	return r.finite(column, 0)
}

// Numbers appends a cell's finite number to values, or all those of its list.
func (r *Reader) Numbers(values []float64, column int) []float64 {
	for item := range r.rows.length(column) {
		values = append(values, r.finite(column, item))
	}
	return values
}

func (r *Reader) finite(column, item int) float64 {
	value, err := r.rows.number(column, item)
	switch {
	case err != nil:
		r.Refuse(column, err.Error())
	case math.IsNaN(value):
		r.Refuse(column, "the value is missing")
	case math.IsInf(value, 0):
		r.Refuse(column, "the value is infinite")
	}
	return value
}

// parseNumber reads a number with a decimal point, or true or false as 1 or 0.
func parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil:
		return value, nil
	case strings.EqualFold(text, "true"):
		return 1, nil
	case strings.EqualFold(text, "false"):
		return 0, nil
	}
	return 0, notANumber(text)
}

func notANumber(text string) error { return fmt.Errorf("%q is not a plain number", text) }

// Refuse ends the rows with an error about a cell of the current one.
func (r *Reader) Refuse(column int, message string) {
	if r.failure == nil {
		r.failure = fmt.Errorf("%s: %s, column %d (%q): %s", r.path, r.rows.place(), column+1, r.Columns[column], message)
	}
}

// Err returns the first error.
func (r *Reader) Err() error { return r.failure }

// Close closes the file, and returns the first error.
func (r *Reader) Close() error {
	r.file.Close()
	return r.failure
}

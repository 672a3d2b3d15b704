// Package columns reads columns of numbers, with millions of rows, from a CSV
// file, a Parquet file or a NumPy archive of vectors.
package columns

import (
	"archive/zip"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/table"
)

// Table holds columns of one length, by name.
type Table struct {
	path    string
	columns map[string][]float64
	all     []string // the names in the file
}

// Read reads those of the wanted columns that a file has, in any letter case.
// It must have the first.
func Read(path string, wanted ...string) (*Table, error) {
	t := &Table{path: path, columns: map[string][]float64{}}
	if isArchive(path) {
		return t, t.readArchive(wanted)
	}
	return t, t.readRows(wanted)
}

func isArchive(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npz") }

// FileHas reports whether a file with a needed column has one of some others. It
// reads only the header, and is false if it cannot.
func FileHas(path, needed string, others ...string) bool {
	if isArchive(path) {
		archive, err := zip.OpenReader(path)
		if err != nil {
			return false
		}
		defer archive.Close()
		return slices.ContainsFunc(archive.File, func(file *zip.File) bool {
			_, found := schema.Match(strings.TrimSuffix(file.Name, ".npy"), others)
			return found
		})
	}
	r, err := table.Open(path, needed)
	if err != nil {
		return false
	}
	defer r.Close()
	return slices.ContainsFunc(others, func(name string) bool { return r.Column(name) >= 0 })
}

func (t *Table) readRows(wanted []string) error {
	r, err := table.Open(t.path, wanted[0])
	if err != nil {
		return err
	}
	t.all = r.Columns
	names := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return r.Column(name) < 0 })
	values := make([][]float64, len(names))
	places := make([]int, len(names))
	for i, name := range names {
		values[i] = []float64{}
		places[i] = r.Column(name)
	}
	for r.Next() {
		for i, place := range places {
			values[i] = append(values[i], r.Number(place))
		}
	}
	for i, name := range names {
		t.columns[name] = values[i]
	}
	return r.Close()
}

func (t *Table) readArchive(wanted []string) error {
	archive, err := zip.OpenReader(t.path)
	if err != nil {
		return fmt.Errorf("cannot read %s as a NumPy archive: %w", t.path, err)
	}
	defer archive.Close()
	for _, file := range archive.File {
		t.all = append(t.all, strings.TrimSuffix(file.Name, ".npy"))
		name, isWanted := schema.Match(t.all[len(t.all)-1], wanted)
		if !isWanted {
			continue
		}
		t.columns[name], err = readVector(file)
		if err != nil {
			return fmt.Errorf("%s: %s %w", t.path, name, err)
		}
	}
	if _, _, err := t.OneOf(wanted[0]); err != nil {
		return err
	}
	for _, name := range wanted {
		values, rows := t.columns[name], len(t.columns[wanted[0]])
		if values != nil && len(values) != rows {
			return fmt.Errorf("%s: %s has %d values, and %s has %d", t.path, name, len(values), wanted[0], rows)
		}
		if err := t.Check(name, "a finite number", func(x float64) bool { return x-x == 0 }); err != nil {
			return err
		}
	}
	return nil
}

func readVector(file *zip.File) ([]float64, error) {
	member, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer member.Close()
	return npy.ReadReals(member)
}

// Has reports whether the file has a column that was wanted.
func (t *Table) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return t.columns[name] != nil })
}

// Unread returns the names of the file's columns that were not wanted.
func (t *Table) Unread() []string {
	read := slices.Collect(maps.Keys(t.columns))
	return slices.DeleteFunc(slices.Clone(t.all), func(name string) bool {
		_, found := schema.Match(name, read)
		return found
	})
}

// OneOf returns the one among some columns that the file has.
func (t *Table) OneOf(names ...string) (name string, values []float64, err error) {
	found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !t.Has(name) })
	if len(found) != 1 {
		return "", nil, fmt.Errorf("%s: want one column named %s (have: %s)", t.path, strings.Join(names, " or "), strings.Join(t.all, ", "))
	}
	return found[0], t.columns[found[0]], nil
}

// Check refuses the first value of a column that is not valid.
func (t *Table) Check(name, want string, valid func(float64) bool) error {
	for row, value := range t.columns[name] {
		if !valid(value) {
			return fmt.Errorf("%s: row %d of the values has %s = %v; want %s", t.path, row+1, name, value, want)
		}
	}
	return nil
}

// Neurons returns a column that numbers the neurons of a population of some size.
func (t *Table) Neurons(name string, size int) ([]int32, error) {
	_, values, err := t.OneOf(name)
	if err != nil {
		return nil, err
	}
	isNeuron := func(x float64) bool { return x >= 0 && x < float64(size) && x == math.Trunc(x) }
	if err := t.Check(name, fmt.Sprint("a neuron from 0 to ", size-1), isNeuron); err != nil {
		return nil, err
	}
	neurons := make([]int32, len(values))
	for i, value := range values {
		neurons[i] = int32(value)
	}
	return neurons, nil
}

// Milliseconds returns the column STEM_ms or STEM_s, whose times cannot be negative.
func (t *Table) Milliseconds(stem string) ([]float64, error) {
	name, values, err := t.OneOf(stem+"_ms", stem+"_s")
	if err != nil {
		return nil, err
	}
	if err := t.Check(name, "a time from 0 on", func(x float64) bool { return x >= 0 && x < 1e12 }); err != nil {
		return nil, err
	}
	if name == stem+"_s" {
		values = slices.Clone(values)
		for i := range values {
			values[i] *= 1000
		}
	}
	return values, nil
}

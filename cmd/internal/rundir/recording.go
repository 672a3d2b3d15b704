package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/recorders"
)

// Recording streams a table into NAME.parquet.
//
// A Parquet file is unreadable until it is closed. So rows go into parts,
// NAME.parts/FIRSTROW.parquet, which are closed at each checkpoint and joined
// at the end. Where files overlap, the one that starts later holds.
type Recording struct {
	folder  *Folder
	name    string
	columns []recorders.Column
	rows    int64

	part  *atomicFile // being written, or nil
	table *columnWriter
}

// Recording starts a table, or continues one after so many rows.
func (f *Folder) Recording(name string, columns []recorders.Column, rows int64) (*Recording, error) {
	r := &Recording{folder: f, name: name, columns: columns, rows: rows}
	parts, err := r.parts()
	for _, part := range parts {
		if part.first >= rows {
			err = errors.Join(err, os.Remove(part.path))
		}
	}
	return r, err
}

// Rows returns the number of rows so far.
func (r *Recording) Rows() int64 { return r.rows }

// Write is a [recorders.Sink].
func (r *Recording) Write(row []float64) (err error) {
	if r.part == nil {
		if err := os.MkdirAll(r.partsDir(), 0o777); err != nil {
			return err
		}
		if r.part, err = createAtomic(filepath.Join(r.partsDir(), fmt.Sprintf("%012d.parquet", r.rows))); err != nil {
			return err
		}
		r.table = newColumnWriter(r.part, r.columns)
	}
	r.rows++
	return r.table.write(row)
}

// Sync puts all rows so far safely on disk.
func (r *Recording) Sync() error {
	if r.part == nil {
		return nil
	}
	part := r.part
	r.part = nil
	return part.commit(r.table.close())
}

// Finish syncs and joins the parts.
func (r *Recording) Finish() error {
	if err := r.Sync(); err != nil {
		return err
	}
	parts, err := r.parts()
	if err != nil {
		return err
	}
	whole := r.name + ".parquet"
	if len(parts) == 1 && parts[0].first == 0 && rowsIn(parts[0].path) == r.rows {
		err = os.Rename(parts[0].path, r.folder.File(whole))
	} else if len(parts) > 0 || rowsIn(r.folder.File(whole)) != r.rows {
		pieces := append([]piece{{r.folder.File(whole), 0}}, parts...)
		err = r.folder.Write(whole, func(w io.Writer) error { return r.join(w, pieces) })
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(r.partsDir())
}

// piece is a file that holds a table's rows from the first on.
type piece struct {
	path  string
	first int64
}

func (r *Recording) partsDir() string { return r.folder.File(r.name + ".parts") }

func (r *Recording) parts() (parts []piece, err error) {
	entries, err := os.ReadDir(r.partsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if first, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".parquet"), 10, 64); err == nil {
			parts = append(parts, piece{filepath.Join(r.partsDir(), entry.Name()), first})
		}
	}
	slices.SortFunc(parts, func(a, b piece) int { return cmp.Compare(a.first, b.first) })
	return parts, err
}

// join takes each row from the last piece that has it.
func (r *Recording) join(w io.Writer, pieces []piece) error {
	table := newColumnWriter(w, r.columns)
	for row := int64(0); row < r.rows; {
		end, copied := r.rows, false
		for _, p := range slices.Backward(pieces) {
			if p.first > row {
				end = min(end, p.first)
			} else if last := p.first + rowsIn(p.path); last > row {
				end, copied = min(end, last), true
				if err := copyRows(table, p.path, row-p.first, end-row); err != nil {
					return err
				}
				break
			}
		}
		if !copied {
			return fmt.Errorf("the rows from %d on are missing from %s", row, r.partsDir())
		}
		row = end
	}
	return table.close()
}

func withParquet(path string, use func(*parquet.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	table, err := parquet.OpenFile(file, size)
	if err != nil {
		return err
	}
	return use(table)
}

// rowsIn returns -1 for a file that is missing or unreadable.
func rowsIn(path string) int64 {
	rows := int64(-1)
	_ = withParquet(path, func(f *parquet.File) error { rows = f.NumRows(); return nil })
	return rows
}

func copyRows(to *columnWriter, path string, first, n int64) error {
	return withParquet(path, func(f *parquet.File) error {
		rows := parquet.MultiRowGroup(f.RowGroups()...).Rows()
		defer rows.Close()
		err, buffer := rows.SeekToRow(first), make([]parquet.Row, batchRows)
		for read := 0; n > 0 && err == nil; n -= int64(read) {
			if read, err = rows.ReadRows(buffer[:min(n, batchRows)]); read > 0 {
				_, err = to.WriteRows(buffer[:read])
			}
		}
		return err
	})
}

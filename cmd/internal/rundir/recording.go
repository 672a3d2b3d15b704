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

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/etasim/etasim/recorders"
)

// Recording streams a table into NAME.parquet.
//
// A Parquet file is unreadable until it is closed. So rows go into pieces,
// NAME.parts/FIRSTROW.parquet, which are closed at each checkpoint and joined
// at the end. Where pieces overlap, the one that starts later holds.
type Recording struct {
	folder  *Folder
	name    string
	columns []recorders.Column
	rows    int64

	// The piece that is being written, if any.
	file  *atomicFile
	table *columnWriter
}

// piece is a file that holds a table's rows from the first on.
type piece struct {
	path  string
	first int64
}

// Recording starts a table, or continues one after so many rows. It removes
// the files that hold only later rows.
func (f *Folder) Recording(name string, columns []recorders.Column, rows int64) (*Recording, error) {
	r := &Recording{folder: f, name: name, columns: columns, rows: rows}
	pieces, err := r.pieces()
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		if p.first >= rows {
			err = errors.Join(err, os.Remove(p.path))
		}
	}
	if rows == 0 {
		err = errors.Join(err, f.Remove(r.joinedName()))
	}
	return r, err
}

// Rows returns the number of rows so far.
func (r *Recording) Rows() int64 { return r.rows }

// Write is a [recorders.Sink].
func (r *Recording) Write(row []float64) error {
	if r.file == nil {
		if err := r.startPiece(); err != nil {
			return err
		}
	}
	r.rows++
	return r.table.write(row)
}

func (r *Recording) startPiece() error {
	if err := os.MkdirAll(r.piecesDir(), 0o777); err != nil {
		return err
	}
	file, err := createAtomic(filepath.Join(r.piecesDir(), fmt.Sprintf("%012d.parquet", r.rows)))
	if err != nil {
		return err
	}
	r.file = file
	r.table = newColumnWriter(file, r.columns)
	return nil
}

// Sync puts all rows so far safely on disk.
func (r *Recording) Sync() error {
	if r.file == nil {
		return nil
	}
	err := r.file.commit(r.table.close())
	r.file = nil
	r.table = nil
	return err
}

// Finish syncs and joins the pieces.
func (r *Recording) Finish() error {
	if err := r.Sync(); err != nil {
		return err
	}
	pieces, err := r.pieces()
	if err != nil {
		return err
	}
	joined := piece{path: r.folder.File(r.joinedName())}
	switch {
	case len(pieces) == 0 && rowsIn(joined.path) == r.rows:
		// They were joined before.
	case len(pieces) == 1 && pieces[0].first == 0 && rowsIn(pieces[0].path) == r.rows:
		err = robustio.Rename(pieces[0].path, joined.path)
	default:
		// A run that was extended has its earlier rows in the joined file.
		pieces = slices.Insert(pieces, 0, joined)
		err = r.folder.Write(r.joinedName(), func(w io.Writer) error { return r.join(w, pieces) })
	}
	if err != nil {
		return err
	}
	return robustio.RemoveAll(r.piecesDir())
}

func (r *Recording) joinedName() string { return r.name + ".parquet" }

func (r *Recording) piecesDir() string { return r.folder.File(r.name + ".parts") }

// pieces lists those that are closed, in the order of their first rows.
func (r *Recording) pieces() ([]piece, error) {
	entries, err := os.ReadDir(r.piecesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var pieces []piece
	for _, entry := range entries {
		first, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".parquet"), 10, 64)
		if err == nil {
			pieces = append(pieces, piece{filepath.Join(r.piecesDir(), entry.Name()), first})
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.first, b.first) })
	return pieces, nil
}

// join takes each row from the last piece that has it.
func (r *Recording) join(w io.Writer, pieces []piece) error {
	table := newColumnWriter(w, r.columns)
	for row := int64(0); row < r.rows; {
		source, end, found := r.locate(row, pieces)
		if !found {
			return fmt.Errorf("the rows from %d on are missing from %s", row, r.piecesDir())
		}
		if err := copyRows(table, source.path, row-source.first, end-row); err != nil {
			return err
		}
		row = end
	}
	return table.close()
}

// locate returns the last piece that has a row, and the row at which that piece
// ends or a later one takes over.
func (r *Recording) locate(row int64, pieces []piece) (source piece, end int64, found bool) {
	end = r.rows
	for _, p := range slices.Backward(pieces) {
		if p.first > row {
			end = min(end, p.first)
			continue
		}
		pieceEnd := p.first + rowsIn(p.path)
		if pieceEnd > row {
			return p, min(end, pieceEnd), true
		}
	}
	return piece{}, 0, false
}

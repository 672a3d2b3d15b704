package rundir

import (
	"io"
	"os"
	"regexp"

	"github.com/parquet-go/parquet-go"
)

// WriteTable writes rows as NAME.parquet, if there are any.
func WriteTable[Row any](f *Folder, name string, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	return f.Write(name+".parquet", func(w io.Writer) error {
		return parquet.Write(w, rows, parquet.Compression(&parquet.Snappy))
	})
}

// HasTable reports whether NAME.parquet exists and can be opened.
func (f *Folder) HasTable(name string) bool { return rowsIn(f.File(name+".parquet")) >= 0 }

// openSized opens a file for a reader that needs its size.
func openSized(path string) (file *os.File, size int64, err error) {
	file, err = os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

func withParquet(path string, use func(*parquet.File) error) error {
	file, size, err := openSized(path)
	if err != nil {
		return err
	}
	defer file.Close()
	table, err := parquet.OpenFile(file, size)
	if err != nil {
		return err
	}
	return use(table)
}

// rowsIn returns -1 for a file that is missing or unreadable.
func rowsIn(path string) int64 {
	var rows int64
	err := withParquet(path, func(f *parquet.File) error {
		rows = f.NumRows()
		return nil
	})
	if err != nil {
		return -1
	}
	return rows
}

// copyRows copies n rows of a file, from the first on.
func copyRows(to *columnWriter, path string, first, n int64) error {
	return withParquet(path, func(f *parquet.File) error {
		rows := parquet.MultiRowGroup(f.RowGroups()...).Rows()
		defer rows.Close()
		if err := rows.SeekToRow(first); err != nil {
			return err
		}
		buffer := make([]parquet.Row, batchRows)
		for n > 0 {
			// The last rows of a file may come together with io.EOF.
			read, err := rows.ReadRows(buffer[:min(n, batchRows)])
			if read == 0 && err != nil {
				return err
			}
			if _, err := to.WriteRows(buffer[:read]); err != nil {
				return err
			}
			n -= int64(read)
		}
		return nil
	})
}

var (
	formula  = regexp.MustCompile(`^[-+=@\t\r]`)
	quantity = regexp.MustCompile(`^[-+][\d.]+(e[-+]?\d+)?\pL*$`)
)

// CSVText keeps a spreadsheet from taking a user's text for a formula.
func CSVText(text string) string {
	if formula.MatchString(text) && !quantity.MatchString(text) {
		return "'" + text
	}
	return text
}

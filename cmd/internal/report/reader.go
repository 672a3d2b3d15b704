package report

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/etasim/etasim/internal/table"
)

// maxRows limits what is read of any table.
const maxRows = 300_000

// reader reads tables, and keeps its first error.
type reader struct{ failure error }

// readPath returns a table's first rows, or none if there is no such file.
func (r *reader) readPath(path string, limit int) rows {
	content, err := table.Rows(path, limit)
	if !errors.Is(err, fs.ErrNotExist) {
		r.failure = cmp.Or(r.failure, err)
	}
	return content
}

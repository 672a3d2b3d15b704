package rundir

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/recorders"
)

// WriteTable writes rows as a Parquet file, if there are any.
func WriteTable[Row any](f *Folder, name string, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	return f.Write(name+".parquet", func(w io.Writer) error {
		return parquet.Write(w, rows, parquet.Compression(&parquet.Snappy))
	})
}

const (
	batchRows = 1 << 10 // are handed to the library at once
	groupRows = 1 << 18 // are held in memory before they are written
)

// columnWriter writes a Parquet file whose columns are known only at run time.
type columnWriter struct {
	*parquet.GenericWriter[any]
	columns []recorders.Column
	labels  [][]parquet.Value
	batch   [][]parquet.Value
	rows    int64
}

func newColumnWriter(w io.Writer, columns []recorders.Column) *columnWriter {
	t := &columnWriter{columns: columns, labels: make([][]parquet.Value, len(columns)), batch: make([][]parquet.Value, len(columns))}
	// A struct is the library's way to keep columns in order.
	fields := make([]reflect.StructField, len(columns))
	for i, column := range columns {
		stored := map[recorders.Type]reflect.Type{
			recorders.Int: reflect.TypeFor[int64](), recorders.Bool: reflect.TypeFor[bool](), recorders.Label: reflect.TypeFor[string](),
			recorders.Float32: reflect.TypeFor[float32](), recorders.Float64: reflect.TypeFor[float64](),
		}[column.Type]
		tag := column.Name + map[recorders.Type]string{recorders.Int: ",delta", recorders.Label: ",dict"}[column.Type]
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: stored, Tag: reflect.StructTag(fmt.Sprintf("parquet:%q", tag))}
		for _, label := range column.Labels {
			t.labels[i] = append(t.labels[i], parquet.ByteArrayValue([]byte(label)))
		}
	}
	schema := parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface())
	t.GenericWriter = parquet.NewGenericWriter[any](w, schema, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows))
	return t
}

func (t *columnWriter) write(row []float64) error {
	for i, number := range row {
		var value parquet.Value
		switch t.columns[i].Type {
		case recorders.Int:
			value = parquet.Int64Value(int64(number))
		case recorders.Bool:
			value = parquet.BooleanValue(number != 0)
		case recorders.Label:
			value = t.labels[i][int(number)]
		case recorders.Float32:
			value = parquet.FloatValue(float32(number))
		case recorders.Float64:
			value = parquet.DoubleValue(number)
		}
		t.batch[i] = append(t.batch[i], value)
	}
	if t.rows++; t.rows%batchRows != 0 {
		return nil
	}
	if err := t.handOver(); err != nil || t.rows%groupRows != 0 {
		return err
	}
	return t.Flush()
}

func (t *columnWriter) handOver() error {
	for i, column := range t.ColumnWriters() {
		if _, err := column.WriteRowValues(t.batch[i]); err != nil {
			return err
		}
		t.batch[i] = t.batch[i][:0]
	}
	return nil
}

func (t *columnWriter) close() error { return errors.Join(t.handOver(), t.Close()) }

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

package rundir

import (
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/recorders"
)

const (
	// batchRows is how many rows are handed to the library at once.
	batchRows = 1 << 10
	// groupRows is how many rows are held in memory before they are written.
	groupRows = 1 << 18
)

// storage gives each type of column its Go type and its Parquet encoding.
var storage = map[recorders.Type]struct {
	goType   reflect.Type
	encoding string
}{
	recorders.Int:     {reflect.TypeFor[int64](), ",delta"},
	recorders.Bool:    {reflect.TypeFor[bool](), ""},
	recorders.Label:   {reflect.TypeFor[string](), ",dict"},
	recorders.Float32: {reflect.TypeFor[float32](), ""},
	recorders.Float64: {reflect.TypeFor[float64](), ""},
}

// columnWriter writes a Parquet file whose columns are known only at run time.
type columnWriter struct {
	*parquet.GenericWriter[any]
	columns []recorders.Column
	labels  [][]parquet.Value // for each column
	batch   [][]parquet.Value // for each column
	rows    int64
}

func newColumnWriter(w io.Writer, columns []recorders.Column) *columnWriter {
	t := &columnWriter{
		GenericWriter: parquet.NewGenericWriter[any](w, schemaOf(columns), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows)),
		columns:       columns,
		labels:        make([][]parquet.Value, len(columns)),
		batch:         make([][]parquet.Value, len(columns)),
	}
	for i, column := range columns {
		for _, label := range column.Labels {
			t.labels[i] = append(t.labels[i], parquet.ByteArrayValue([]byte(label)))
		}
	}
	return t
}

// schemaOf goes through a struct, which is the library's way to keep columns in order.
func schemaOf(columns []recorders.Column) *parquet.Schema {
	fields := make([]reflect.StructField, len(columns))
	for i, column := range columns {
		stored := storage[column.Type]
		fields[i] = reflect.StructField{
			Name: fmt.Sprint("F", i),
			Type: stored.goType,
			Tag:  reflect.StructTag(fmt.Sprintf("parquet:%q", column.Name+stored.encoding)),
		}
	}
	return parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface())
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
	t.rows++
	if t.rows%batchRows != 0 {
		return nil
	}
	if err := t.writeBatch(); err != nil {
		return err
	}
	if t.rows%groupRows != 0 {
		return nil
	}
	return t.Flush()
}

func (t *columnWriter) writeBatch() error {
	for i, column := range t.ColumnWriters() {
		if _, err := column.WriteRowValues(t.batch[i]); err != nil {
			return err
		}
		t.batch[i] = t.batch[i][:0]
	}
	return nil
}

func (t *columnWriter) close() error { return errors.Join(t.writeBatch(), t.Close()) }

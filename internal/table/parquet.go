package table

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/etasim/etasim/internal/npy"
)

// parquetRows reads a Parquet file. Each leaf of its schema is a column.
type parquetRows struct {
	rows    parquet.Rows
	columns []parquetColumn
	buffer  []parquet.Row
	unread  []parquet.Row
	count   int
}

type parquetColumn struct {
	list bool
	// convert gives the number that a value stands for. It is nil for text.
	convert func(parquet.Value) float64
	// coded is set if a value's own text is not that number.
	coded bool
	// cell is the current row's value, or the values of its list.
	cell []parquet.Value
}

func openParquet(file *os.File) (source, []header, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, nil, err
	}
	f, err := parquet.OpenFile(file, size)
	if err != nil {
		return nil, nil, err
	}
	p := &parquetRows{rows: parquet.MultiRowGroup(f.RowGroups()...).Rows(), buffer: make([]parquet.Row, 512)}
	index := pandasIndex(f)
	var headers []header
	for _, path := range f.Schema().Columns() {
		leaf, _ := f.Schema().Lookup(path...)
		column := parquetColumn{list: leaf.MaxRepetitionLevel > 0}
		column.convert, column.coded = converter(leaf.Node.Type())
		p.columns = append(p.columns, column)

		name := strings.Join(path, ".")
		if column.list {
			name = path[0] // the rest is how Parquet spells a list
		}
		headers = append(headers, header{
			name:   strings.TrimSpace(name),
			index:  slices.Contains(index, name),
			nested: len(path) > 1,
		})
	}
	return p, headers, nil
}

// pandasIndex returns the columns in which pandas says that it stored an index.
func pandasIndex(f *parquet.File) (names []string) {
	var metadata struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	text, _ := f.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &metadata) // other writers leave none
	for _, entry := range metadata.Index {
		var name string
		if json.Unmarshal(entry, &name) == nil { // a plain range is described, and has no column
			names = append(names, name)
		}
	}
	return names
}

// converter returns a column's [parquetColumn.convert] and [parquetColumn.coded].
func converter(t parquet.Type) (convert func(parquet.Value) float64, coded bool) {
	if t.LogicalType() != nil {
		switch logical := t.LogicalType().Value.(type) {
		case *format.DecimalType:
			divisor := math.Pow10(int(logical.Scale))
			return func(v parquet.Value) float64 { return unscaled(v) / divisor }, logical.Scale != 0 || t.Kind() != parquet.Int64
		case *format.Float16Type:
			return func(v parquet.Value) float64 { return float64(npy.Half(binary.LittleEndian.Uint16(v.ByteArray()))) }, true
		case *format.IntType:
			if !logical.IsSigned && t.Kind() == parquet.Int32 {
				return func(v parquet.Value) float64 { return float64(v.Uint32()) }, true
			}
			if !logical.IsSigned {
				return func(v parquet.Value) float64 { return float64(v.Uint64()) }, false
			}
		}
	}
	switch t.Kind() {
	case parquet.Double:
		return parquet.Value.Double, true
	case parquet.Float:
		return func(v parquet.Value) float64 { return float64(v.Float()) }, false
	case parquet.Int32, parquet.Int64, parquet.Boolean:
		return unscaled, false
	}
	return nil, false
}

// unscaled returns a whole number. A wide one is bytes, in big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64, parquet.Boolean:
		return float64(v.Int64())
	}
	bytes := v.ByteArray()
	whole := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	value, _ := whole.Float64()
	return value
}

func (p *parquetRows) next() error {
	for len(p.unread) == 0 {
		n, err := p.rows.ReadRows(p.buffer)
		if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
			return err
		}
		p.unread = p.buffer[:n]
	}
	for column, values := range p.unread[0].Range {
		p.columns[column].cell = values
	}
	p.unread = p.unread[1:]
	p.count++
	return nil
}

func (p *parquetRows) place() string { return "row " + strconv.Itoa(p.count) }

func (p *parquetRows) text(column int) string {
	c := &p.columns[column]
	switch {
	case c.list || c.cell[0].IsNull():
		return ""
	case c.coded:
		return strconv.FormatFloat(c.convert(c.cell[0]), 'f', -1, 64)
	}
	return strings.TrimSpace(c.cell[0].String())
}

func (p *parquetRows) length(column int) int { return len(p.columns[column].cell) }

func (p *parquetRows) number(column, item int) (float64, error) {
	c := &p.columns[column]
	value := c.cell[item]
	switch {
	case value.IsNull():
		return math.NaN(), nil
	case c.convert != nil:
		return c.convert(value), nil
	}
	return parseNumber(strings.TrimSpace(value.String()))
}

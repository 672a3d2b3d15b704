package store

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim/tensor"
)

// Write stores a struct.
func Write[T any](w io.Writer, value *T) error {
	var e encoder
	contents, err := e.encode("", reflect.ValueOf(value))
	if err != nil {
		return err
	}
	writeContents := func(w io.Writer) error {
		text := json.NewEncoder(w)
		text.SetIndent("", " ")
		return text.Encode(map[string]any{"format": Format, "contents": contents})
	}
	archive := zip.NewWriter(w)
	for _, m := range slices.Insert(e.members, 0, member{contentsMember, writeContents}) {
		// Weights hardly compress, so members are stored as they are.
		file, err := archive.CreateHeader(&zip.FileHeader{Name: m.name, Method: zip.Store})
		if err != nil {
			return err
		}
		if err := m.write(file); err != nil {
			return err
		}
	}
	return archive.Close()
}

// member is a file that the archive is to hold.
type member struct {
	name  string
	write func(io.Writer) error
}

// encoder turns values into JSON, and collects the members that it refers to.
type encoder struct{ members []member }

// encode returns what stands for a value in the JSON. The path names its members.
func (e *encoder) encode(path string, v reflect.Value) (any, error) {
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil, nil
	case v.Kind() == reflect.Pointer:
		return e.encode(path, v.Elem())
	case v.Type() == arrayType:
		return e.array(path, new(v.Interface().(array.Array))), nil
	case v.Type() == matrixType:
		m := v.Interface().(tensor.Matrix)
		return e.array(path, array.Of(m.Values(), m.Rows, m.Cols)), nil
	case isNumbers(v.Type()):
		numbers := &array.Array{Type: array.TypeOfKind(v.Type().Elem().Kind()), Shape: []int{v.Len()}, Bytes: memoryOf(v)}
		return e.array(path, numbers), nil
	case isTable(v.Type()):
		return e.table(path, v), nil
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return e.object(path, v)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return e.list(path, v)
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return fmt.Sprint(v.Float()), nil
	}
	return v.Interface(), nil
}

// memoryOf returns the memory of a slice of numbers.
func memoryOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

func (e *encoder) array(path string, a *array.Array) reference {
	e.members = append(e.members, member{path + ".npy", a.WriteNPY})
	return reference{Member: path + ".npy", Type: a.Type, Shape: a.Shape}
}

func (e *encoder) table(path string, rows reflect.Value) reference {
	write := func(w io.Writer) error {
		schema := parquet.SchemaOf(reflect.New(rows.Type().Elem()).Interface())
		table := parquet.NewWriter(w, schema)
		for i := range rows.Len() {
			if err := table.Write(rows.Index(i).Addr().Interface()); err != nil {
				return err
			}
		}
		return table.Close()
	}
	e.members = append(e.members, member{path + ".parquet", write})
	return reference{Member: path + ".parquet"}
}

func (e *encoder) object(path string, v reflect.Value) (map[string]any, error) {
	values := map[string]reflect.Value{}
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			values[key.String()] = value
		}
	} else {
		all, err := fields(v)
		if err != nil {
			return nil, err
		}
		for _, f := range all {
			if !f.value.IsZero() {
				values[f.key] = f.value
			}
		}
	}
	object := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value, err := e.encode(strings.Trim(path+"/"+key, "/"), values[key])
		if err != nil {
			return nil, err
		}
		object[key] = value
	}
	return object, nil
}

func (e *encoder) list(path string, v reflect.Value) ([]any, error) {
	list := make([]any, v.Len())
	for i := range list {
		item, err := e.encode(fmt.Sprint(path, "/", i), v.Index(i))
		if err != nil {
			return nil, err
		}
		list[i] = item
	}
	return list, nil
}

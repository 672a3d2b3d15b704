package store

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim/tensor"
)

// ErrDamaged reports an archive that is not as it was written.
var ErrDamaged = errors.New("is truncated or corrupted")

// Read sets a struct to what an archive of the given size holds. It checks
// every member against its checksum.
func Read[T any](r io.ReaderAt, size int64, into *T) error {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	d := decoder{members: map[string]*zip.File{}, size: uint64(size)}
	for _, file := range archive.File {
		d.members[file.Name] = file
	}
	text, err := d.read(contentsMember)
	if err != nil {
		return err
	}
	var root struct {
		Format   int             `json:"format"`
		Contents json.RawMessage `json:"contents"`
	}
	if err := json.Unmarshal(text, &root); err != nil {
		return err
	}
	if root.Format > Format {
		return NewerError{root.Format}
	}
	*into = *new(T)
	return d.decode(root.Contents, reflect.ValueOf(into).Elem())
}

// decoder reads JSON, and the members that it refers to.
type decoder struct {
	members map[string]*zip.File
	size    uint64 // of the archive, which no member can exceed
}

// read returns the bytes of a member.
func (d *decoder) read(name string) ([]byte, error) {
	member := d.members[name]
	if member == nil || member.UncompressedSize64 > d.size {
		return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, name)
	}
	file, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, name, err)
	}
	defer file.Close()
	content := make([]byte, member.UncompressedSize64)
	_, err = io.ReadFull(file, content)
	if err == nil {
		_, err = io.Copy(io.Discard, file) // the checksum is compared at the end of the file
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, name, err)
	}
	return content, nil
}

// follow returns a reference, and the bytes of its member.
func (d *decoder) follow(text json.RawMessage) (reference, []byte, error) {
	var to reference
	if err := json.Unmarshal(text, &to); err != nil {
		return to, nil, err
	}
	content, err := d.read(to.Member)
	return to, content, err
}

func (d *decoder) decode(text json.RawMessage, v reflect.Value) error {
	switch {
	case string(text) == "null":
		return nil
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(text, v.Elem())
	case v.Type() == arrayType || v.Type() == matrixType || isNumbers(v.Type()):
		return d.array(text, v)
	case isTable(v.Type()):
		return d.table(text, v)
	case v.Kind() == reflect.Struct:
		return d.structure(text, v)
	case v.Kind() == reflect.Map:
		return d.mapping(text, v)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return d.list(text, v)
	case v.CanFloat():
		number, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
		v.SetFloat(number)
		return err
	}
	return json.Unmarshal(text, v.Addr().Interface())
}

func (d *decoder) array(text json.RawMessage, v reflect.Value) error {
	to, content, err := d.follow(text)
	if err != nil {
		return err
	}
	if to.Type == "" {
		return fmt.Errorf("%s is not an array", to.Member)
	}
	size := to.Type.BytesFor(to.Shape)
	if size < 0 || size > len(content) {
		return fmt.Errorf("%s is too short for the shape %v", to.Member, to.Shape)
	}
	// The reference repeats the member's header, and the numbers end the member.
	numbers := content[len(content)-size:]
	switch {
	case v.Type() == arrayType:
		v.Set(reflect.ValueOf(array.Array{Type: to.Type, Shape: to.Shape, Bytes: numbers}))
	case v.Type() == matrixType && to.Type == array.TypeOf[float32]() && len(to.Shape) == 2:
		v.Set(reflect.ValueOf(tensor.Matrix{Rows: to.Shape[0], Cols: to.Shape[1], Data: array.Values[float32](numbers)}))
	case v.Kind() == reflect.Slice && to.Type == array.TypeOfKind(v.Type().Elem().Kind()) && len(to.Shape) == 1:
		v.Set(reflect.MakeSlice(v.Type(), to.Shape[0], to.Shape[0]))
		copy(memoryOf(v), numbers)
	default:
		return fmt.Errorf("%s has the type %s and the shape %v, which do not fit %v", to.Member, to.Type, to.Shape, v.Type())
	}
	return nil
}

func (d *decoder) table(text json.RawMessage, rows reflect.Value) error {
	_, content, err := d.follow(text)
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	table := parquet.NewReader(file)
	defer table.Close()
	n := int(file.NumRows())
	rows.Set(reflect.MakeSlice(rows.Type(), n, n))
	for i := range n {
		if err := table.Read(rows.Index(i).Addr().Interface()); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) structure(text json.RawMessage, v reflect.Value) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	all, err := fields(v)
	if err != nil {
		return err
	}
	for key, value := range object {
		i := slices.IndexFunc(all, func(f field) bool { return f.key == key })
		if i < 0 {
			return fmt.Errorf("holds %q, which %v lacks", key, v.Type())
		}
		if err := d.decode(value, all[i].value); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(text json.RawMessage, v reflect.Value) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range object {
		entry := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(value, entry); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), entry)
	}
	return nil
}

func (d *decoder) list(text json.RawMessage, v reflect.Value) error {
	var items []json.RawMessage
	if err := json.Unmarshal(text, &items); err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	}
	if len(items) != v.Len() {
		return fmt.Errorf("holds %d values for %v", len(items), v.Type())
	}
	for i, item := range items {
		if err := d.decode(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

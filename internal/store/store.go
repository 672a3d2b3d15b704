// Package store writes a Go value as a zip archive that other programs can
// read, and reads it back.
//
// The member contents.json holds the value, by the json tags of its structs.
// Arrays, matrices and slices of numbers are .npy members, and slices of
// structs with parquet tags are Parquet members. In their place the JSON has a
// reference to the member. A number that is not finite is a string.
//
// Only tags are stored, so Go names can change freely. What an archive lacks
// reads as zero, so fields and columns can be added. A stored key that no field
// has is an error, so renaming a tag cannot lose anything silently.
package store

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim/tensor"
)

// Format is the version of what is stored.
const Format = 2

// contentsMember is the name of the member that holds the JSON.
const contentsMember = "contents.json"

// reference stands in the JSON for an array or a table.
type reference struct {
	Member string     `json:"member"`
	Type   array.Type `json:"type,omitempty"`
	Shape  []int      `json:"shape,omitempty"`
}

var (
	arrayType  = reflect.TypeFor[array.Array]()
	matrixType = reflect.TypeFor[tensor.Matrix]()
)

// NewerError refuses what a later etasim has stored.
type NewerError struct{ Format int }

func (e NewerError) Error() string { return fmt.Sprint("has format ", e.Format) }

// Convert sets a value as if it had been stored from a value of another type.
func Convert[From, Into any](from *From, into *Into) error {
	var archive bytes.Buffer
	if err := Write(&archive, from); err != nil {
		return err
	}
	return Read(bytes.NewReader(archive.Bytes()), int64(archive.Len()), into)
}

// field is a stored field of a struct.
type field struct {
	key   string
	value reflect.Value
}

// fields lists those of a struct, and of the structs that it embeds without a tag.
func fields(v reflect.Value) ([]field, error) {
	var all []field
	for member, value := range v.Fields() {
		key := member.Tag.Get("json")
		switch {
		case key == "-":
		case key != "":
			all = append(all, field{key, value})
		case member.Anonymous && value.Kind() == reflect.Struct:
			embedded, err := fields(value)
			if err != nil {
				return nil, err
			}
			all = append(all, embedded...)
		default:
			return nil, fmt.Errorf("the field %s of %v has no json tag", member.Name, v.Type())
		}
	}
	return all, nil
}

// isNumbers reports whether a type is a slice that is stored as an array.
func isNumbers(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && array.TypeOfKind(t.Elem().Kind()) != ""
}

// isTable reports whether a type is a slice that is stored as Parquet.
func isTable(t reflect.Type) bool {
	if t.Kind() != reflect.Slice || t.Elem().Kind() != reflect.Struct {
		return false
	}
	for _, column := range reflect.VisibleFields(t.Elem()) {
		if column.Tag.Get("parquet") != "" {
			return true
		}
	}
	return false
}

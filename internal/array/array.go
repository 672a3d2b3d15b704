// Package array holds typed arrays of numbers, in the order and with the types
// that NumPy uses. They are what a network's state is stored as.
package array

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"github.com/etasim/etasim/internal/npy"
)

// Number is what an array can hold.
type Number interface {
	~float32 | ~float64 | ~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~bool
}

// Type is NumPy's name for a type of number, such as "<f4".
type Type string

// Byte is the type of raw bytes.
const Byte Type = "|u1"

var types = map[reflect.Kind]Type{
	reflect.Float32: "<f4",
	reflect.Float64: "<f8",
	reflect.Int:     "<i8",
	reflect.Int32:   "<i4",
	reflect.Int64:   "<i8",
	reflect.Uint8:   Byte,
	reflect.Uint16:  "<u2",
	reflect.Uint32:  "<u4",
	reflect.Uint64:  "<u8",
	reflect.Bool:    "|b1",
}

// TypeOfKind returns the type of a Go kind, or "" if that is no [Number].
func TypeOfKind(kind reflect.Kind) Type { return types[kind] }

// TypeOf returns the type of T.
func TypeOf[T Number]() Type { return TypeOfKind(reflect.TypeFor[T]().Kind()) }

// Size returns the bytes of one number.
func (t Type) Size() int { return int(t[len(t)-1] - '0') }

// BytesFor returns the bytes of an array of some shape.
func (t Type) BytesFor(shape []int) int {
	size := t.Size()
	for _, length := range shape {
		size *= length
	}
	return size
}

// Array is a block of numbers. Its last index varies fastest, and without a
// shape it is a single number.
type Array struct {
	Type  Type
	Shape []int
	Bytes []byte
}

// New returns an array of zeros.
func New(t Type, shape ...int) *Array {
	return &Array{Type: t, Shape: shape, Bytes: make([]byte, t.BytesFor(shape))}
}

// Of returns an array that shares the memory of values.
func Of[T Number](values []T, shape ...int) *Array {
	return &Array{Type: TypeOf[T](), Shape: shape, Bytes: BytesOf(values)}
}

// BytesOf returns the memory of values.
func BytesOf[T Number](values []T) []byte {
	start := unsafe.Pointer(unsafe.SliceData(values))
	return unsafe.Slice((*byte)(start), len(values)*int(unsafe.Sizeof(*new(T))))
}

// Values returns memory as numbers, without copying it.
func Values[T Number](bytes []byte) []T {
	start := unsafe.Pointer(unsafe.SliceData(bytes))
	return unsafe.Slice((*T)(start), len(bytes)/int(unsafe.Sizeof(*new(T))))
}

// WriteNPY writes the array as a .npy file.
func (a *Array) WriteNPY(w io.Writer) error {
	if err := npy.WriteHeader(w, string(a.Type[1:]), a.Shape...); err != nil {
		return err
	}
	_, err := w.Write(a.Bytes)
	return err
}

// ReadNPY reads a .npy file whose numbers are little-endian and in row-major order.
func ReadNPY(r io.Reader) (*Array, error) {
	header, err := npy.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	a := &Array{Shape: header.Shape}
	for _, t := range types {
		if string(t[1:]) == header.Type {
			a.Type = t
		}
	}
	if a.Type == "" || header.ColumnMajor || header.Order != binary.LittleEndian {
		return nil, fmt.Errorf("has the type %s, or an order, that etasim does not write", header.Type)
	}
	a.Bytes, err = io.ReadAll(r)
	if err == nil && len(a.Bytes) != a.Type.BytesFor(a.Shape) {
		err = fmt.Errorf("has %d bytes, which do not fit its shape %v", len(a.Bytes), a.Shape)
	}
	return a, err
}

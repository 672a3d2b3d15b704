package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/etasim/etasim/internal/npy"
)

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// numberType is a way in which files store numbers.
type numberType struct {
	bytes int
	// wide is set if it has more digits than float32.
	wide   bool
	decode func(h npy.Header, body io.Reader, dst []float32) error
	scan   func(h npy.Header, body io.Reader, visit func(value float64)) error
}

// numberTypes has them by NumPy's codes.
var numberTypes = map[string]numberType{
	"b1": typeOf[uint8](),
	"u1": typeOf[uint8](), "u2": typeOf[uint16](), "u4": typeOf[uint32](), "u8": typeOf[uint64](),
	"i1": typeOf[int8](), "i2": typeOf[int16](), "i4": typeOf[int32](), "i8": typeOf[int64](),
	"f2": {bytes: 2, decode: decodeHalves},
	"f4": {bytes: 4, decode: decode[float32]},
	"f8": typeOf[float64](),
}

func typeOf[T number]() numberType {
	bytes := binary.Size(T(0))
	return numberType{bytes: bytes, wide: bytes >= 4, decode: decode[T], scan: scan[T]}
}

// eachChunk reads an array's values a few thousand at a time, and passes each
// chunk on with the index of its first value.
func eachChunk[T number](h npy.Header, body io.Reader, use func(first int, chunk []T)) error {
	total := product(h.Shape)
	size := binary.Size(T(0))
	values := make([]T, min(total, 16<<10))
	raw := make([]byte, size*len(values))
	for first := 0; first < total; first += len(values) {
		chunk := values[:min(len(values), total-first)]
		if _, err := io.ReadFull(body, raw[:size*len(chunk)]); err != nil {
			return err
		}
		if _, err := binary.Decode(raw, h.Order, chunk); err != nil {
			return err
		}
		use(first, chunk)
	}
	return nil
}

func decode[T number](h npy.Header, body io.Reader, dst []float32) error {
	return eachChunk(h, body, func(first int, chunk []T) { convert(dst[first:], chunk) })
}

func decodeHalves(h npy.Header, body io.Reader, dst []float32) error {
	return eachChunk(h, body, func(first int, chunk []uint16) {
		for i, bits := range chunk {
			dst[first+i] = npy.Half(bits)
		}
	})
}

func scan[T number](h npy.Header, body io.Reader, visit func(float64)) error {
	return eachChunk(h, body, func(_ int, chunk []T) {
		for _, value := range chunk {
			visit(float64(value))
		}
	})
}

func convert[T number](dst []float32, src []T) {
	for i, value := range src {
		dst[i] = float32(value)
	}
}

// readValues reads all that follows a header.
func readValues(h npy.Header, body io.Reader) (values Values, err error) {
	if h.Type == "u1" {
		values.Bytes = make([]uint8, product(h.Shape))
		_, err = io.ReadFull(body, values.Bytes)
	} else {
		values.Floats = make([]float32, product(h.Shape))
		err = numberTypes[h.Type].decode(h, body, values.Floats)
	}
	if err != nil {
		return Values{}, err
	}
	// Reading to the end also has a compressed file verify its checksum.
	extra, err := io.CopyN(io.Discard, body, 1)
	if extra > 0 {
		return Values{}, fmt.Errorf("holds more than the values of its shape %v", h.Shape)
	}
	if !errors.Is(err, io.EOF) {
		return Values{}, err
	}
	if h.ColumnMajor {
		values = Values{toRowMajor(values.Bytes, h.Shape), toRowMajor(values.Floats, h.Shape)}
	}
	return values, checkFinite(values.Floats, product(h.Shape[1:]))
}

// scanValues implements [Array.scan] for what follows a header.
func scanValues(h npy.Header, body io.Reader, visit func(place int, value float64)) error {
	index := 0
	return numberTypes[h.Type].scan(h, body, func(value float64) {
		if h.ColumnMajor {
			visit(rowMajorPlace(index, h.Shape), value)
		} else {
			visit(index, value)
		}
		index++
	})
}

// toRowMajor reorders values whose first axis varies fastest.
func toRowMajor[T number](values []T, shape []int) []T {
	if values == nil {
		return nil
	}
	ordered := make([]T, len(values))
	for index, value := range values {
		ordered[rowMajorPlace(index, shape)] = value
	}
	return ordered
}

// rowMajorPlace converts an index in column-major order.
func rowMajorPlace(index int, shape []int) (place int) {
	for _, length := range shape {
		place = place*length + index%length
		index /= length
	}
	return place
}

package npy

import (
	"fmt"
	"io"
)

// ReadReals reads the rest of a stream as a vector of any integer or floating type.
func ReadReals(r io.Reader) ([]float64, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	read := realReaders[h.Type]
	if read == nil {
		return nil, fmt.Errorf("has the type %s, want real numbers", h.Type)
	}
	return read(r, h)
}

var realReaders = map[string]func(io.Reader, Header) ([]float64, error){
	"f4": readWidened[float32], "f8": readWidened[float64],
	"i1": readWidened[int8], "i2": readWidened[int16], "i4": readWidened[int32], "i8": readWidened[int64],
	"u1": readWidened[uint8], "u2": readWidened[uint16], "u4": readWidened[uint32], "u8": readWidened[uint64],
}

func readWidened[T Number](r io.Reader, h Header) ([]float64, error) {
	values, err := readVector[T](r, h, 1)
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide, err
}

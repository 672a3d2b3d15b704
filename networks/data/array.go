package data

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/sim/tensor"
)

// MaxValues limits the size of one array.
const MaxValues = 1 << 34

// Array is a stored array of numbers. Its shape is known before it is read.
type Array struct {
	Name  string // the file, and the key within it
	Shape []int
	Bytes int64 // that the values take while they are read
	Read  func() (Values, error)

	// scan reads the array again, and visits each value with all its digits, and
	// with its place in row-major order. It is nil if float32 loses none.
	scan func(visit func(place int, value float64)) error
	// spikes has each row's events, if the values are their counts.
	spikes [][]Spike
	// texts is set in place of the values, for labels that are text.
	texts []string
}

// Values holds an array in row-major order. Bytes stay bytes, to save memory,
// and every other type becomes float32.
type Values struct {
	Bytes  []uint8
	Floats []float32
}

// FromFloats returns an array of values that are in memory, in row-major order.
func FromFloats(name string, values []float32, shape ...int) *Array {
	read := func() (Values, error) {
		if len(values) != product(shape) {
			return Values{}, fmt.Errorf("%s has %d values, which is not the shape %v", name, len(values), shape)
		}
		return Values{Floats: values}, checkFinite(values, product(shape[1:]))
	}
	return &Array{Name: name, Shape: shape, Bytes: 4 * int64(len(values)), Read: read}
}

// FromLabels returns an array of labels that are in memory.
func FromLabels(labels []int) *Array {
	values := make([]float32, len(labels))
	convert(values, labels)
	return FromFloats("the labels", values, len(labels))
}

// copy fills dst with the values from an index on.
func (v Values) copy(dst []float32, from int) {
	if v.Bytes != nil {
		tensor.Widen(dst, v.Bytes[from:])
	} else {
		copy(dst, v.Floats[from:])
	}
}

// Rows returns the length of the first axis.
func (a *Array) Rows() int { return a.Shape[0] }

// Cols returns the number of values in a row.
func (a *Array) Cols() int { return product(a.Shape[1:]) }

// Floats reads the array as float32.
func (a *Array) Floats() ([]float32, error) {
	values, err := a.Read()
	if values.Bytes != nil {
		values.Floats = make([]float32, len(values.Bytes))
		convert(values.Floats, values.Bytes)
	}
	return values.Floats, err
}

func product(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func checkFinite(values []float32, cols int) error {
	// Only an infinity or a NaN differs from itself by something other than zero.
	i := slices.IndexFunc(values, func(x float32) bool { return x-x != 0 })
	if i >= 0 {
		return fmt.Errorf("row %d, column %d (counted from 0) is %v, not a finite float32", i/cols, i%cols, values[i])
	}
	return nil
}

// arrayFile is a header with values after it. It is opened anew for each reading.
type arrayFile struct {
	name string
	// maxBytes is the most that the file can hold, once it is unpacked.
	maxBytes   int64
	open       func() (io.ReadCloser, error)
	readHeader func(io.Reader) (npy.Header, error)
}

// array reads and checks the header.
func (f arrayFile) array() (*Array, error) {
	var h npy.Header
	err := f.read(func(header npy.Header, _ io.Reader) error {
		h = header
		if isText(h) {
			return nil
		}
		return f.check(h)
	})
	if err != nil {
		return nil, err
	}
	if isText(h) {
		return f.textArray(h.Shape)
	}
	a := &Array{Name: f.name, Shape: h.Shape, Bytes: int64(product(h.Shape))}
	if h.Type != "u1" {
		a.Bytes *= 4
	}
	if h.ColumnMajor {
		a.Bytes *= 2 // they are reordered into a copy
	}
	a.Read = func() (values Values, err error) {
		err = f.read(func(_ npy.Header, body io.Reader) error {
			values, err = readValues(h, body)
			return err
		})
		return values, err
	}
	if numberTypes[h.Type].wide {
		a.scan = func(visit func(int, float64)) error {
			return f.read(func(_ npy.Header, body io.Reader) error { return scanValues(h, body, visit) })
		}
	}
	return a, nil
}

func (f arrayFile) read(use func(h npy.Header, body io.Reader) error) error {
	r, err := f.open()
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	defer r.Close()
	h, err := f.readHeader(r)
	if err != nil {
		return fmt.Errorf("%s: bad header: %w", f.name, err)
	}
	err = use(h, r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: is truncated: it ends before the values of its shape %v", f.name, h.Shape)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (f arrayFile) check(h npy.Header) error {
	size := 1.0 // the product of a bad shape may not fit a whole number
	for _, length := range h.Shape {
		size *= float64(length)
	}
	number, known := numberTypes[h.Type]
	switch {
	case len(h.Shape) == 0 || size == 0:
		return fmt.Errorf("an array of shape %v has no rows", h.Shape)
	case size > MaxValues:
		return fmt.Errorf("an array of shape %v is over the limit of %d values", h.Shape, MaxValues)
	case strings.HasPrefix(h.Type, "O"):
		return errors.New("Python objects are not real numbers or text; save labels as np.asarray(y, dtype=str), and stimuli as np.asarray(x, dtype=float)") //nolint:staticcheck // a proper noun
	case !known:
		return fmt.Errorf("values of type %q are not real numbers of 1 to 8 bytes", h.Type)
	case size*float64(number.bytes) > float64(f.maxBytes):
		return io.ErrUnexpectedEOF
	}
	return nil
}

// Package npy reads and writes NumPy's file format for one array, which
// numpy.lib.format describes. A NumPy archive is a zip file of them.
//
// The library npyio misreads a header without a last comma, lacks version 3,
// allocates whatever a header claims, and takes 200 ns to inspect each value.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
	// The values start at a multiple of so many bytes.
	alignment = 64
)

// Header describes the values that follow it.
type Header struct {
	// Type is NumPy's code without the byte order, such as "u1", "f8" or "U5".
	Type        string
	Order       binary.ByteOrder
	ColumnMajor bool
	Shape       []int
}

// A header is a Python dictionary with three keys, in any order.
var (
	typeEntry  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]+)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

var errNotNPY = errors.New("not a NumPy array")

// ReadHeader reads a header of version 1, 2 or 3, and nothing after it.
func ReadHeader(r io.Reader) (Header, error) {
	text, err := readHeaderText(r)
	if err != nil {
		return Header{}, err
	}
	descr := typeEntry.FindStringSubmatch(text)
	order := orderEntry.FindStringSubmatch(text)
	shape := shapeEntry.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return Header{}, errNotNPY
	}
	h := Header{Type: descr[2], Order: binary.LittleEndian, ColumnMajor: order[1] == "True"}
	if h.Type == "" {
		h.Type = "record"
	}
	if descr[1] == ">" {
		h.Order = binary.BigEndian
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 wrote 300L
		if err != nil || length < 0 {
			return Header{}, fmt.Errorf("(%s) is not a shape", shape[1])
		}
		h.Shape = append(h.Shape, length)
	}
	return h, nil
}

func readHeaderText(r io.Reader) (string, error) {
	var start struct {
		Magic        [len(magic)]byte
		Major, Minor uint8
	}
	err := binary.Read(r, binary.LittleEndian, &start)
	if err != nil || string(start.Magic[:]) != magic {
		return "", errNotNPY
	}
	var length [4]byte
	switch start.Major {
	case 1:
		_, err = io.ReadFull(r, length[:2])
	case 2, 3:
		_, err = io.ReadFull(r, length[:])
	default:
		return "", fmt.Errorf("version %d of NumPy's format is unknown", start.Major)
	}
	size := binary.LittleEndian.Uint32(length[:])
	if err != nil || size > maxHeaderBytes {
		return "", errNotNPY
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return "", errNotNPY
	}
	return string(text), nil
}

// WriteHeader writes the header of little-endian values in row-major order.
func WriteHeader(w io.Writer, code string, shape ...int) error {
	var lengths []string
	for _, length := range shape {
		lengths = append(lengths, strconv.Itoa(length))
	}
	tuple := strings.Join(lengths, ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", code, tuple)
	start := []byte(magic + "\x01\x00")
	used := len(start) + 2 + len(text) + 1
	text += strings.Repeat(" ", (alignment-used%alignment)%alignment) + "\n"
	start = binary.LittleEndian.AppendUint16(start, uint16(len(text)))
	_, err := w.Write(append(start, text...))
	return err
}

// Number is a type that [Write] and [Read] take.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// codeOf returns NumPy's code for a type: the first letter of Go's name, and the bytes.
func codeOf[T Number]() string {
	var value T
	return fmt.Sprintf("%.1s%d", fmt.Sprintf("%T", value), binary.Size(value))
}

// Write writes the values of some rows as one array.
func Write[T Number](w io.Writer, shape []int, rows ...[]T) error {
	if err := WriteHeader(w, codeOf[T](), shape...); err != nil {
		return err
	}
	for _, row := range rows {
		if err := binary.Write(w, binary.LittleEndian, row); err != nil {
			return err
		}
	}
	return nil
}

// Read reads the rest of a stream as a vector of exactly the type T.
func Read[T Number](r io.Reader) ([]T, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	if h.Type != codeOf[T]() {
		return nil, fmt.Errorf("has the type %s, want %s", h.Type, codeOf[T]())
	}
	return readVector[T](r, h, 1)
}

// readVector reads a vector whose items have so many values each. It allocates
// for what the stream holds, and not for what the header claims.
func readVector[T Number](r io.Reader, h Header, width int) ([]T, error) {
	body, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(body)/binary.Size(T(0)))
	if !slices.Equal(h.Shape, []int{len(values) / width}) {
		return nil, fmt.Errorf("holds %d items, which is not a vector of its shape %v", len(values)/width, h.Shape)
	}
	return values, binary.Read(bytes.NewReader(body), h.Order, values)
}

// WriteStrings writes a vector of NumPy's type str, in which every item is
// UTF-32, padded with zeros to one width.
func WriteStrings(w io.Writer, texts []string) error {
	width := 1
	for _, text := range texts {
		width = max(width, len([]rune(text)))
	}
	if err := WriteHeader(w, "U"+strconv.Itoa(width), len(texts)); err != nil {
		return err
	}
	padded := make([]rune, width*len(texts))
	for i, text := range texts {
		copy(padded[i*width:], []rune(text))
	}
	return binary.Write(w, binary.LittleEndian, padded)
}

// ReadStrings is the inverse of [WriteStrings].
func ReadStrings(r io.Reader) (texts []string, err error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	width, err := strconv.Atoi(strings.TrimPrefix(h.Type, "U"))
	if err != nil || width < 1 {
		return nil, fmt.Errorf("has the type %s, want text", h.Type)
	}
	padded, err := readVector[rune](r, h, width)
	for item := range slices.Chunk(padded, width) {
		texts = append(texts, strings.TrimRight(string(item), "\x00"))
	}
	return texts, err
}

// Half returns the value of an IEEE 754 binary16 number, NumPy's float16.
func Half(bits uint16) float32 {
	sign := uint32(bits>>15) << 31
	rest := uint32(bits&0x7fff) << 13
	if bits&0x7c00 == 0x7c00 { // infinite, or not a number
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	// In float32's places, the bits stand for the right number times 2^-112.
	return math.Float32frombits(sign|rest) * 0x1p112
}

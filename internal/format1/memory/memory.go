// Package memory reads the variables of format 1, which are raw memory without
// a type or a shape. Those are known only to the model that asks for one, and
// that may be a plugin.
package memory

import (
	"github.com/etasim/etasim/internal/array"
)

// Raw is the type of an array that holds such memory.
const Raw array.Type = "|V1"

// panelWidth is the number of columns in a panel.
const panelWidth = 16

// As returns raw memory as an array of some type and shape. If the memory does
// not fit those, or is not raw, it is returned as it is.
func As(raw *array.Array, t array.Type, shape []int) *array.Array {
	if raw.Type != Raw {
		return raw
	}
	values := len(raw.Bytes) / t.Size()
	switch {
	case len(shape) == 0 && values == 1:
		return &array.Array{Type: t, Bytes: raw.Bytes}
	case len(shape) == 1 && shape[0] < 0:
		return &array.Array{Type: t, Shape: []int{values}, Bytes: raw.Bytes}
	case len(shape) == 1 && values >= shape[0]:
		// A list of synapses had room for as many as might be drawn.
		return &array.Array{Type: t, Shape: shape, Bytes: raw.Bytes[:shape[0]*t.Size()]}
	case len(shape) == 2 && shape[0] >= 0 && values == panelsLen(shape[0], shape[1]):
		return FromPanels(raw.Bytes, t, shape[0], shape[1])
	}
	return raw
}

func panels(cols int) int { return (cols + panelWidth - 1) / panelWidth }

func panelsLen(rows, cols int) int { return panels(cols) * (rows | 1) * panelWidth }

// FromPanels returns the first rows of a matrix that was stored as panels: its
// columns in groups of 16, and each group row by row, with an odd number of rows.
func FromPanels(stored []byte, t array.Type, rows, cols int) *array.Array {
	size := t.Size()
	panelBytes := len(stored) / panels(cols)
	matrix := array.New(t, rows, cols)
	for row := range rows {
		for col := 0; col < cols; col += panelWidth {
			from := col/panelWidth*panelBytes + row*panelWidth*size
			n := min(panelWidth, cols-col) * size
			copy(matrix.Bytes[(row*cols+col)*size:], stored[from:from+n])
		}
	}
	return matrix
}

package tensor

import "unsafe"

// Line is the number of float32 values in a cache line.
const Line = 16

// Alloc returns n zeros that start on a cache line.
func Alloc(n int) []float32 {
	values := make([]float32, n+Line)
	skip := int(-uintptr(unsafe.Pointer(&values[0])) / 4 % Line)
	return values[skip : skip+n : skip+n]
}

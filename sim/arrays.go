package sim

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/format1/memory"
)

// Arrays is one component's part of a snapshot; see [Component.Store].
type Arrays struct {
	// Adopted is set if they are from a network that may differ; see [Engine.Adopt].
	Adopted bool

	prefix string
	all    map[string]*array.Array
	used   map[string]bool // the names that were imported
	err    error           // the first
}

// AnyLength stands for the first length of a shape, where [Import] is to take any.
const AnyLength = -1

// Export adds an array of zeros, and returns its values for the caller to fill.
func Export[T Number](a *Arrays, name string, shape ...int) []T {
	added := array.New(array.TypeOf[T](), shape...)
	a.all[a.prefix+name] = added
	return array.Values[T](added.Bytes)
}

// Import returns the values of an array, which must not be changed. An array
// may be missing, as from a run that is older than it. One of another type or
// shape makes the snapshot fail to load.
func Import[T Number](a *Arrays, name string, shape ...int) (values []T, found bool) {
	stored := a.all[a.prefix+name]
	if stored == nil {
		return nil, false
	}
	a.used[a.prefix+name] = true
	stored = memory.As(stored, array.TypeOf[T](), shape)
	if len(shape) > 0 && shape[0] == AnyLength && len(stored.Shape) > 0 {
		shape = append([]int{stored.Shape[0]}, shape[1:]...)
	}
	if stored.Type != array.TypeOf[T]() || !slices.Equal(stored.Shape, shape) {
		a.Refuse("the saved %q has the type %s and the shape %v, and this network needs %s and %v",
			a.prefix+name, stored.Type, stored.Shape, array.TypeOf[T](), shape)
		return nil, false
	}
	return array.Values[T](stored.Bytes), true
}

// Check makes the snapshot fail to load unless an array fits, and returns whether it does.
func (a *Arrays) Check(name string, fits bool) bool {
	if !fits {
		a.Refuse("the saved %q does not fit this network", a.prefix+name)
	}
	return fits
}

// Refuse makes the snapshot fail to load.
func (a *Arrays) Refuse(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

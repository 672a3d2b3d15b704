package sim

import (
	"unsafe"

	"github.com/etasim/etasim/sim/tensor"
)

// Lifetime says how long a variable's value matters.
type Lifetime uint8

const (
	// Scratch space holds nothing from one use to the next. All scratch
	// variables of one name share their memory, whatever their component.
	Scratch Lifetime = iota
	// Unsaved memory is a component's own, and can be rebuilt.
	Unsaved
	// Working is for buffers that other state marks as empty or full. They are
	// saved, and a reset leaves them alone.
	Working
	// OneTrial state is saved, and zeroed by a reset.
	OneTrial
	// WholeRun state is saved, and kept by a reset.
	WholeRun
)

// Number is what a variable can hold.
type Number interface {
	~float32 | ~float64 | ~int | ~int32 | ~int64 | ~uint16 | ~uint32 | ~uint64 | ~bool
}

// variable is a piece of declared memory.
type variable struct {
	name     string
	life     Lifetime
	size     int64
	allocate func(memory unsafe.Pointer)
	clear    func()
	// bytes returns the part in use. That may depend on variables which were
	// declared earlier.
	bytes func() []byte
}

func (c *Component) declare(name string, v variable) {
	if v.name = name; v.life != Scratch {
		v.name = c.path + "/" + name
	}
	if v.clear == nil {
		v.clear = func() { clear(v.bytes()) }
	}
	c.variables = append(c.variables, &v)
}

func bytesOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), sizeOf[T](len(values)))
}

func sizeOf[T Number](n int) int64 { return int64(n) * int64(unsafe.Sizeof(*new(T))) }

// Value declares a single number.
func Value[T Number](c *Component, name string, value *T, life Lifetime) {
	c.declare(name, variable{life: life, allocate: func(unsafe.Pointer) {}, bytes: func() []byte { return bytesOf(unsafe.Slice(value, 1)) }})
}

// Slice declares n numbers. The slice is set when the engine starts.
func Slice[T Number](c *Component, name string, values *[]T, n int, life Lifetime) {
	c.declare(name, variable{
		life: life, size: sizeOf[T](n),
		allocate: func(memory unsafe.Pointer) { *values = unsafe.Slice((*T)(memory), n) },
		bytes:    func() []byte { return bytesOf(*values) },
	})
}

// Panels declares a matrix in the layout of weights.
func (c *Component) Panels(name string, p *tensor.Panels, rows, cols int, life Lifetime) {
	p.Rows, p.Cols = rows, cols
	Slice(c, name, &p.Data, tensor.PanelsLen(rows, cols), life)
}

// Matrix declares a matrix with room for a row per trial. A reset leaves it
// with one row of zeros, which all trials share.
func (c *Component) Matrix(name string, m *tensor.Matrix, cols int, life Lifetime) {
	m.Rows, m.Cols = 1, cols
	Value(c, name+" rows", &m.Rows, life)
	c.declare(name, variable{
		life: life, size: sizeOf[float32](c.MaxRows * cols),
		allocate: func(memory unsafe.Pointer) { m.Data = unsafe.Slice((*float32)(memory), c.MaxRows*cols) },
		clear:    func() { m.Rows = 1; clear(m.Values()) },
		bytes:    func() []byte { return bytesOf(m.Values()) },
	})
}

// sizes ends the building, and returns the bytes that each name needs.
func (e *Engine) sizes() map[string]int64 {
	for _, seal := range e.onSeal {
		seal()
	}
	e.onSeal = nil
	sizes := map[string]int64{}
	for _, v := range e.variables {
		if _, twice := sizes[v.name]; twice && v.life != Scratch {
			panic("sim: " + v.name + " is declared twice")
		}
		sizes[v.name] = max(sizes[v.name], v.size)
	}
	return sizes
}

// Reserve counts memory that a component allocates for itself.
func (e *Engine) Reserve(bytes int64) { e.reserved += bytes }

// Bytes returns the memory that the engine needs. It is known before the engine
// starts, and nothing can be added to the engine afterwards.
func (e *Engine) Bytes() (total int64) {
	total = e.reserved
	for _, size := range e.sizes() {
		total += tensor.Footprint(size)
	}
	return total
}

func (e *Engine) allocate() {
	arena, sizes, places := tensor.NewArena(e.Bytes()-e.reserved, e.Pool), e.sizes(), map[string]unsafe.Pointer{}
	for _, v := range e.variables {
		if places[v.name] == nil {
			places[v.name] = arena.Take(sizes[v.name])
		}
		v.allocate(places[v.name])
	}
}

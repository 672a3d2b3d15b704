package sim

import (
	"unsafe"

	"github.com/etasim/etasim/internal/array"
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
	// WholeRun state is saved, and kept by a reset. It is what a model has
	// learned, so it also goes with the weights into tests and into weights.npz.
	WholeRun
)

// Number is what a variable can hold.
type Number interface {
	~float32 | ~float64 | ~int | ~int32 | ~int64 | ~uint16 | ~uint32 | ~uint64 | ~bool
}

// Layout says where memory keeps the values of an array. A variable is saved
// as the array, so its layout can change without harm to stored runs.
type Layout interface {
	// Len returns the number of places in memory, which may exceed that of the
	// values. It is known while building.
	Len() int
	// Shape returns the shape of the array, once the engine has started.
	Shape() []int
	// Runs calls visit for each run of n values that are neighbours both in
	// memory, from a place on, and in the array, from an index on.
	Runs(visit func(place, index, n int))
}

// variable is state that goes into a snapshot.
type variable struct {
	owner      *Component
	life       Lifetime
	save, load func(*Arrays)
	// custom variables are loaded after all others, which they may depend on.
	custom bool
}

// Value declares a single number. Like all state it is stored under its name,
// so a model that renames it can no longer resume its earlier runs.
func Value[T Number](c *Component, name string, value *T, life Lifetime) {
	c.allocate(name, life, 0, func([]byte) {})
	c.onClear(life, func() { *value = *new(T) })
	save := func(a *Arrays) { Export[T](a, name)[0] = *value }
	load := func(a *Arrays) {
		if values, found := Import[T](a, name); found {
			*value = values[0]
		}
	}
	c.store(variable{life: life, save: save, load: load})
}

// Slice declares n numbers. The slice is set when the engine starts.
func Slice[T Number](c *Component, name string, values *[]T, n int, life Lifetime) {
	var layout Layout = inOrder(n)
	if c.layout != nil && c.layout.Len() == n {
		layout = c.layout
	}
	declareArray(c, name, values, layout, life)
}

// Panels declares a matrix in the layout of weights.
func (c *Component) Panels(name string, p *tensor.Panels, rows, cols int, life Lifetime) {
	p.Rows = rows
	p.Cols = cols
	declareArray(c, name, &p.Data, p, life)
}

func declareArray[T Number](c *Component, name string, values *[]T, layout Layout, life Lifetime) {
	bytes := layout.Len() * int(unsafe.Sizeof(*new(T)))
	c.allocate(name, life, bytes, func(memory []byte) { *values = array.Values[T](memory) })
	c.onClear(life, func() { clear(*values) })
	save := func(a *Arrays) { gather(Export[T](a, name, layout.Shape()...), *values, layout) }
	load := func(a *Arrays) {
		if stored, found := Import[T](a, name, layout.Shape()...); found {
			scatter(*values, stored, layout)
		}
	}
	c.store(variable{life: life, save: save, load: load})
}

// gather copies memory of the given layout into an array.
func gather[T Number](values, memory []T, layout Layout) {
	layout.Runs(func(place, index, n int) { copy(values[index:index+n], memory[place:]) })
}

// scatter is the inverse of gather.
func scatter[T Number](memory, values []T, layout Layout) {
	layout.Runs(func(place, index, n int) { copy(memory[place:place+n], values[index:]) })
}

// inOrder is the layout of so many values that memory keeps as they are.
type inOrder int

func (n inOrder) Len() int                             { return int(n) }
func (n inOrder) Shape() []int                         { return []int{int(n)} }
func (n inOrder) Runs(visit func(place, index, n int)) { visit(0, 0, int(n)) }

// Matrix declares a matrix with room for a row per trial. A reset leaves it
// with one row of zeros, which all trials share.
func (c *Component) Matrix(name string, m *tensor.Matrix, cols int, life Lifetime) {
	m.Rows = 1
	m.Cols = cols
	c.allocate(name, life, 4*c.MaxRows*cols, func(memory []byte) { m.Data = array.Values[float32](memory) })
	c.onClear(life, m.Clear)
	save := func(a *Arrays) { copy(Export[float32](a, name, m.Rows, cols), m.Values()) }
	load := func(a *Arrays) {
		values, found := Import[float32](a, name, AnyLength, cols)
		if found && a.Check(name, len(values) <= len(m.Data)) {
			m.Rows = copy(m.Data, values) / cols
		}
	}
	c.store(variable{life: life, save: save, load: load})
}

// Store declares state that is saved in another form than memory has it, as a
// ring is saved in the order of its entries. Declare that memory as [Unsaved].
// Load runs once the variables of Value, Slice, Matrix and Panels are in place.
func (c *Component) Store(life Lifetime, save, load func(*Arrays)) {
	c.store(variable{life: life, save: save, load: load, custom: true})
}

// Expect tells a component that one of its variables will be loaded, before
// anything reads it. Call it before the engine starts.
func (c *Component) Expect(name string) { c.supplied[c.path+"/"+name] = true }

// Reserve counts memory that a component allocates for itself.
func (c *Component) Reserve(bytes int64) { c.reserved += bytes }

// NeedsStart reports whether a variable needs its starting value. It does not if
// a saved one is about to replace it, and an OnStart function may then skip it.
func (c *Component) NeedsStart(name string) bool {
	return !c.supplied[c.path+"/"+name]
}

func (c *Component) allocate(name string, life Lifetime, bytes int, assign func(memory []byte)) {
	if life != Scratch {
		name = c.path + "/" + name
	}
	saved := life
	if life == Unsaved {
		saved = c.stored
	}
	c.allocations = append(c.allocations, allocation{name: name, scratch: life == Scratch, saved: saved, bytes: bytes, assign: assign})
}

func (c *Component) onClear(life Lifetime, zero func()) {
	if life == OneTrial {
		c.clears = append(c.clears, zero)
	}
}

func (c *Component) store(v variable) {
	if v.life >= Working {
		v.owner = c
		c.variables = append(c.variables, v)
	}
}

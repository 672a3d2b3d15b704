// Package machine runs straight-line programs on long vectors of float32.
//
// A machine has one accumulator, which is as many SIMD registers as the processor
// can spare: 256 lanes under AVX-512. It takes a program through that many lanes
// at a time, so the cost of decoding an instruction is shared by all of them, and
// intermediate values stay in the first-level cache. The interpreter is generated
// by sim/tensor/gen. Every kernel set, and plain Go, gives the same bits.
package machine

import (
	"unsafe"

	"github.com/etasim/etasim/sim/tensor"
)

// Op is an operation on the accumulator x and on the operands a, b and c.
// A truth is 1 or 0. The generator lists the same operations in the same order.
type Op uint32

// The operations.
const (
	Load     Op = iota // a
	Store              // a ← x
	MulAdd             // x·a + b, rounded once
	AddMul             // x + a·b, rounded once
	Times              // x·a
	Add                // x + a
	Commit             // a ← x, and note if x is not finite
	Keep               // x where a > c, and b elsewhere
	Minus              // x - a
	From               // a - x
	Over               // x/a
	Under              // a/x
	Least              // a where a < x, and x elsewhere
	Most               // a where a > x, and x elsewhere
	Above              // x > a
	Below              // x < a
	AtLeast            // x ≥ a
	AtMost             // x ≤ a
	Power              // the bits of x, moved up into the exponent
	Exponent           // the biased exponent of a positive x
	Root               // √x
	Abs                // |x|
	Random             // uniform in [0, 1), from the lane's number and the bits of the scalars a and b
	List               // lists the lanes where x > 0; lanes far from any of them skip the rest
	end
)

// Operand names a vector or a scalar, by its number among those.
type Operand struct {
	Scalar bool
	Number int
}

// Instruction is one step of a program.
type Instruction struct {
	Op   Op
	A, B Operand
	C    int // a scalar
}

// Program is a list of instructions. Its first vectors are the caller's, and the
// others are temporaries.
type Program struct {
	Code                          []Instruction
	Vectors, Temporaries, Scalars int
}

// width is the most lanes that any kernel set has in its accumulator.
const width = 256

// cachedValues is the most that stay in the first-level cache.
const cachedValues = 8 << 10

// vector is where a vector's lanes are: at base + (offset & mask). A temporary has
// the mask zero, so that each pass uses the same memory.
type vector struct {
	base unsafe.Pointer
	mask uintptr
}

// Machine runs one program, on one thread at a time.
type Machine struct {
	// Scalars are for the caller to set.
	Scalars []float32

	code     []uint32 // for each instruction its opcode, then the byte offsets of its operands' entries
	vectors  []vector
	lengths  []int // of the caller's vectors
	lists    bool
	backward bool
	_        [2 * tensor.Line]float32 // keeps machines on separate cache lines
}

// An opcode is four times the operation, plus these for the operands that are scalars.
const scalarA, scalarB = 1, 2

// New returns a machine for a program.
func New(p *Program) *Machine {
	m := &Machine{
		Scalars: Private[float32](p.Scalars + 1),
		vectors: Private[vector](p.Vectors + p.Temporaries + 1),
		lengths: Private[int](p.Vectors),
	}
	for i := range p.Temporaries {
		m.vectors[p.Vectors+i].base = unsafe.Pointer(&tensor.Alloc(width)[0])
	}
	for _, i := range p.Code {
		formA, a := encode(i.A, scalarA)
		formB, b := encode(i.B, scalarB)
		m.code = append(m.code, 4*uint32(i.Op)+formA+formB, a, b, 4*uint32(i.C))
		m.lists = m.lists || i.Op == List
	}
	m.code = append(m.code, 4*uint32(end), 0, 0, 0)
	return m
}

// Private returns n zeros that share no cache line with what other threads write.
func Private[T any](n int) []T {
	const margin = 2 * tensor.Line
	return make([]T, n+2*margin)[margin : margin+n]
}

func encode(o Operand, scalarForm uint32) (form, offset uint32) {
	if o.Scalar {
		return scalarForm, 4 * uint32(o.Number)
	}
	return 0, uint32(o.Number) * uint32(unsafe.Sizeof(vector{}))
}

// Bind says where one of the caller's vectors is.
func (m *Machine) Bind(number int, values []float32) {
	m.vectors[number] = vector{unsafe.Pointer(unsafe.SliceData(values)), ^uintptr(0)}
	m.lengths[number] = len(values)
}

// Run takes the program through so many lanes, whose numbers start at first. It
// returns how many lanes were listed, and whether all that was committed is finite.
// A program that lists needs room for all lanes.
func (m *Machine) Run(lanes, first int, list []int32) (listed int, finite bool) {
	for _, length := range m.lengths {
		if length < lanes {
			panic("machine: a vector is shorter than the run")
		}
	}
	if m.lists {
		list = list[:lanes]
	}
	from := func(lo, hi int, list []int32) int {
		n, poison := interpret(m.code, (*[2]uintptr)(unsafe.Pointer(&m.vectors[0])), m.Scalars, list, lo, hi, int32(first))
		finite = finite && poison == 0
		return n
	}
	finite = true
	m.backward = !m.backward
	if !m.backward || !m.lists || lanes*len(m.lengths) <= cachedValues {
		listed = from(0, lanes, list)
		return listed, finite
	}
	// Every other run starts with the half that the last one left in the cache.
	half := lanes / 2 &^ (width - 1)
	late := from(half, lanes, list[half:])
	early := from(0, half, list)
	return early + copy(list[early:], list[half:half+late]), finite
}

// interpreter runs the lanes [lo, hi). It returns the length of the list, and NaN if a committed value was not finite, or else zero.
type interpreter func(code []uint32, vectors *[2]uintptr, scalars []float32, list []int32, lo, hi int, first int32) (int, float32)

// interpreters holds one for each kernel set of this architecture.
var interpreters = withPlain(generated)

var interpret = interpreters[tensor.Kernel()]

func withPlain(sets map[string]interpreter) map[string]interpreter {
	sets["go"] = interpretGo
	return sets
}

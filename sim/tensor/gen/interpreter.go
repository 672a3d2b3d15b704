package main

import (
	"bytes"
	"fmt"
	"go/format"
	"slices"
	"strings"
)

const interpreterSignature = "func(code []uint32, vectors *[2]uintptr, scalars []float32, list []int32, lo, hi int, first int32) (listed int, poison float32)"

// machineFolder is where the interpreter goes, as seen from package tensor.
const machineFolder = "../../internal/equations/machine/"

// interpreter describes the kernel of package machine, which documents the operations.
type interpreter struct {
	*stream
	x       []register // the accumulator
	poison  []register // zeros, until a committed value is not finite
	offset  register   // the index, in bytes
	next    register   // the instruction after the current one
	vectors register
	scalars register
	listEnd place
	// The labels at which the next instruction starts, and at which the program ends.
	decode, finish string
}

// describeInterpreters returns the interpreters of an architecture's sets, and writes their Go side.
func describeInterpreters(architecture string, sets ...isa) (all []*kernel) {
	source := bytes.NewBufferString(header + "package machine\n\nvar generated = map[string]interpreter{\n")
	for _, set := range sets {
		all = append(all, interpret(set))
		fmt.Fprintf(source, "%q: interpret%s,\n", strings.ToLower(set.name), set.name)
	}
	source.WriteString("}\n")
	for _, k := range all {
		fmt.Fprintf(source, "\n//go:noescape\nfunc %s%s\n", k.name, strings.TrimPrefix(k.signature, "func"))
	}
	write(machineFolder+"sets_"+architecture+".go", must(format.Source(source.Bytes())))
	return all
}

// interpret has three copies of the interpreter: with half of all registers as
// the accumulator, with a quarter of those, and with one for the last lanes.
func interpret(set isa) *kernel {
	k := newKernel(set, "interpret", interpreterSignature)
	m := &interpreter{stream: &stream{kernel: k, index: k.integer("lo")}}
	m.vectors = k.integer("vectors")
	m.scalars = k.base("scalars")
	m.listEnd = place{base: k.base("list"), index: k.fresh(word, instruction{op: clearWord}), scale: 4}
	m.poison = k.zeros(set.registers / 8)
	for _, width := range []int{set.registers / 2, set.registers / 8, 1} {
		end := k.integer("hi")
		if width > 1 {
			k.point(end, place{base: end, offset: 1 - width*set.lanes})
		}
		k.while(m.index, end, func() { m.pass(width) })
	}
	k.emit(instruction{op: result, from: []register{m.listEnd.index}, slot: must(k.frame().Results().At(0).Resolve())})
	for _, part := range m.poison[1:] {
		k.set(m.poison[0], add, m.poison[0], part)
	}
	k.emit(instruction{op: result, from: m.poison[:1], slot: must(k.frame().Results().At(1).Resolve())})
	return k
}

// pass takes the program through so many vectors.
func (m *interpreter) pass(width int) {
	if width == 1 {
		left := m.integer("hi")
		m.set(left, subWord, m.index)
		m.limit = m.within(left, 0)
	}
	m.x = m.zeros(width)
	m.offset = m.pointer(place{base: m.index})
	m.emit(instruction{op: scaleWord, to: m.offset, number: 2})
	m.next = m.base("code")
	m.decode = m.label("decode")
	m.finish = m.label("finish")
	m.emit(instruction{op: mark, label: m.decode})
	opcode := m.fresh(word, instruction{op: loadIndex, at: place{base: m.next}})
	m.point(m.next, place{base: m.next, offset: 16})
	m.branch(opcode, m.cases())
	m.emit(instruction{op: mark, label: m.finish})
	m.point(m.index, place{base: m.index, offset: width * m.lanes})
}

// opcodeCase is the code for one operation with one choice of vectors and scalars.
type opcodeCase struct {
	opcode, weight int
	emit           func()
}

func (m *interpreter) cases() (cases []opcodeCase) {
	for number, o := range m.operations() {
		for _, form := range o.forms {
			cases = append(cases, opcodeCase{4*number + form, o.weight, func() {
				var operands [2]operand
				for n := range o.operands {
					operands[n] = m.operand(n, form>>n&1 == 1)
				}
				o.emit(operands[0], operands[1])
			}})
		}
	}
	return cases
}

// branch finds an opcode's case by bisection, with common cases nearer the root.
// A program repeats, so the processor predicts these branches.
func (m *interpreter) branch(opcode register, cases []opcodeCase) {
	if len(cases) == 1 {
		cases[0].emit()
		m.jump(always, m.decode)
		return
	}
	total := 0
	for _, c := range cases {
		total += c.weight
	}
	below := 0
	half := slices.IndexFunc(cases, func(c opcodeCase) bool {
		below += c.weight
		return 2*below-c.weight > total
	})
	if half < 0 {
		half = len(cases) - 1
	}
	half = max(half, 1)
	upper := m.label("upper")
	m.emit(instruction{op: ifReaches, from: []register{opcode}, number: cases[half].opcode, label: upper})
	m.branch(opcode, cases[:half])
	m.emit(instruction{op: mark, label: upper})
	m.branch(opcode, cases[half:])
}

// operand is a scalar in every lane, or else the place of a vector.
type operand struct {
	scalar register
	at     place
}

// operand finds an operand of the current instruction, by its number.
func (m *interpreter) operand(n int, scalar bool) operand {
	entry := m.fresh(word, instruction{op: loadIndex, at: place{base: m.next, offset: 4*n - 12}})
	if scalar {
		return operand{scalar: m.fetch(broadcast, place{base: m.scalars, index: entry, scale: 1})}
	}
	at := place{base: m.vectors, index: entry, scale: 1}
	offset := m.fresh(word, instruction{op: loadWord, at: at.plus(8)})
	m.set(offset, andWord, m.offset)
	m.emit(instruction{op: loadWord, to: entry, at: at})
	m.point(entry, place{base: entry, index: offset, scale: 1})
	return operand{at: place{base: entry}}
}

// value returns the part of an operand that goes with the current part of the accumulator.
func (m *interpreter) value(o operand) register {
	if o.scalar != 0 {
		return o.scalar
	}
	return m.load(o.at)
}

// parts emits body for each register of the accumulator.
func (m *interpreter) parts(body func(x register)) {
	for m.part = range m.x {
		body(m.x[m.part])
	}
}

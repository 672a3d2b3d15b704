package main

import (
	"bytes"
	"fmt"
	"math/bits"
)

// Registers R0 to R14 and V0 to V29 are allocated. One instruction of a kernel
// may use R15, R16, R17, V30 and V31 as it likes.
const armWords, armVectors, spare = 15, 30, 31

// armMacros stand in for masks, which NEON lacks. They move the first n lanes
// of a vector, if n is positive, from or to the address in R15.
const armMacros = `#include "textflag.h"

#define LOADFIRST(n, v) \
	CMP $4, n; BLT 3(PC); VLD1 (R15), [v.S4]; B 10(PC); \
	VEOR v.B16, v.B16, v.B16; CMP $1, n; BLT 7(PC); VLD1.P 4(R15), v.S[0]; \
	CMP $2, n; BLT 4(PC); VLD1.P 4(R15), v.S[1]; BEQ 2(PC); VLD1 (R15), v.S[2]

#define STOREFIRST(n, v) \
	CMP $4, n; BLT 3(PC); VST1 [v.S4], (R15); B 9(PC); \
	CMP $1, n; BLT 7(PC); VST1.P v.S[0], 4(R15); \
	CMP $2, n; BLT 4(PC); VST1.P v.S[1], 4(R15); BEQ 2(PC); VST1 v.S[2], (R15)

`

// encoding is an instruction on four lanes that Go's assembler lacks, with its
// registers left zero (Arm Architecture Reference Manual, chapter C7).
type encoding struct {
	name string
	bits int
}

var (
	encodings = map[op]encoding{
		add: {"FADD", 0x4e20d400}, subtract: {"FSUB", 0x4ea0d400}, times: {"FMUL", 0x6e20dc00}, over: {"FDIV", 0x6e20fc00},
		least: {"FMIN", 0x4ea0f400}, most: {"FMAX", 0x4e20f400}, greater: {"FCMGT", 0x6ea0e400}, atLeast: {"FCMGE", 0x6e20e400},
		root: {"FSQRT", 0x6ea1f800}, round: {"FCVTNS", 0x4e21a800}, float: {"SCVTF", 0x4e21d800},
		timesInt: {"MUL", 0x4ea09c00}, greaterInt: {"CMGT", 0x4ea03400},
	}
	addPairs = encoding{"FADDP", 0x6e20d400}
	laneBits = table{"laneBits", 2, func(i int) uint64 { return (1 | 2<<32) << (2 * i) }}
)

// neon translates a kernel for NEON.
type neon struct {
	bytes.Buffer
	classes []class
	real    []int
}

func assembleNEON(kernels []*kernel) []byte {
	m := new(neon)
	m.WriteString(header + armMacros)
	for _, t := range []table{laneNumbers, laneBits, setLanes(4)} {
		for i := range t.words {
			fmt.Fprintf(m, "DATA %s<>+%d(SB)/8, $0x%016x\n", t.name, 8*i, t.word(i))
		}
		fmt.Fprintf(m, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n\n", t.name, 8*t.words)
	}
	for _, k := range kernels {
		fmt.Fprintf(m, "TEXT ·%s(SB), NOSPLIT, $0-%d\n", k.name, k.frame().Bytes())
		m.classes, m.real = k.classes, allocate(k, armWords, armVectors)
		for _, i := range k.code {
			m.translate(i)
		}
		m.WriteString("\tRET\n\n")
	}
	return bytes.TrimSuffix(m.Bytes(), []byte("\n"))
}

// print writes a line, whose verbs all stand for numbers.
func (m *neon) print(format string, numbers ...int) {
	arguments := make([]any, len(numbers))
	for i, n := range numbers {
		arguments[i] = n
	}
	fmt.Fprintf(m, "\t"+format+"\n", arguments...)
}

func (m *neon) encode(e encoding, to, a, b int) {
	m.print("WORD $0x%08x // "+e.name+" V%d", e.bits|b<<16|a<<5|to, to)
}

func (m *neon) translate(i instruction) {
	var from [3]int
	for n, r := range i.from {
		from[n] = m.real[r]
	}
	switch {
	case i.op < load:
		m.lanewise(i, m.real[i.to], from[0], from[1], from[2])
	case i.op < address:
		m.memory(i, m.real[i.to], from[0], from[1], from[2])
	default:
		m.control(i, m.real[i.to], from[0], from[1])
	}
}

func (m *neon) lanewise(i instruction, to, a, b, c int) {
	switch i.op {
	case addTimes, subTimes, addInt:
		m.print(map[op]string{addTimes: "VFMLA", subTimes: "VFMLS", addInt: "VADD"}[i.op]+" V%d.S4, V%d.S4, V%d.S4", b, a, to)
	case and, xor, both, either:
		m.print(map[op]string{and: "VAND", xor: "VEOR", both: "VAND", either: "VORR"}[i.op]+" V%d.B16, V%d.B16, V%d.B16", b, a, to)
	case left, right:
		m.print(map[op]string{left: "VSHL", right: "VUSHR"}[i.op]+" $%d, V%d.S4, V%d.S4", i.number, a, to)
	case timesPlus:
		m.print("VMOV V%d.B16, V31.B16; VFMLA V%d.S4, V%d.S4, V31.S4; VMOV V31.B16, V%[3]d.B16", b, a, to)
	case addWhere:
		m.print("VAND V%d.B16, V%d.B16, V31.B16", b, a)
		m.encode(encodings[add], to, to, spare)
	case choose:
		if to == b {
			m.print("VBIF V%d.B16, V%d.B16, V%d.B16", a, c, to)
		} else {
			m.print("VMOV V%d.B16, V%d.B16; VBIT V%d.B16, V%d.B16, V%[2]d.B16", c, to, a, b)
		}
	case move:
		m.print("VMOV V%d.B16, V%d.B16", a, to)
	case zero:
		m.print("VMOVI $0, V%d.B16", to)
	case fill:
		m.print("MOVW $0x%08x, R15; VDUP R15, V%d.S4", i.number, to)
	case spreadWord:
		m.print("VDUP R%d, V%d.S4", a, to)
	case count:
		m.print("MOVD $laneNumbers<>(SB), R15; VLD1 (R15), [V%d.S4]", to)
	default:
		m.encode(encodings[i.op], to, a, b)
	}
}

func (m *neon) control(i instruction, to, a, b int) {
	switch i.op {
	case address:
		m.print("ADD $%d, R%d, R%d", i.at.offset, m.indexed(i.at), to)
	case clearWord:
		m.print("MOVD ZR, R%d", to)
	case subWord:
		m.print("SUB R%d, R%d", a, to)
	case andWord:
		m.print("AND R%d, R%d", a, to)
	case ifReaches:
		m.print("CMP $%d, R%d; BGE "+i.label, i.number, a)
	case always:
		m.print("B " + i.label)
	case scaleWord:
		m.print("LSL $%d, R%d", i.number, to)
	case first:
		m.print("SUB $%d, R%d, R%d", i.number, a, to)
	case mark:
		m.WriteString(i.label + ":\n")
	case ifEqual:
		m.print("CBZ R%d, "+i.label, a)
	default:
		m.print("CMP R%d, R%d; "+map[op]string{ifBelow: "BLT ", ifNotBelow: "BGE "}[i.op]+i.label, b, a)
	}
}

// indexed returns a register that holds a place, but for its offset.
func (m *neon) indexed(at place) int {
	if at.index == 0 {
		return m.real[at.base]
	}
	m.print("ADD R%d<<%d, R%d, R15", m.real[at.index], bits.TrailingZeros(uint(at.scale)), m.real[at.base])
	return 15
}

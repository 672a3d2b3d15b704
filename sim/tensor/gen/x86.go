package main

import (
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// tailMasks has a line of set lanes, then a line of clear ones.
var tailMasks = table{"tailMasks", line, func(i int) uint64 { return math.MaxUint64 * uint64(1-2*i/line) }}

// x86 translates a kernel for AVX2 or AVX-512, which differ in whether a mask
// is a vector or a register of its own. Avo allocates the registers.
type x86 struct {
	*Context
	set                          isa
	classes                      []class
	registers                    []reg.Register
	tails, laneNumbers, setLanes Mem
}

func assembleX86(kernels []*kernel) []byte {
	m := &x86{Context: NewContext()}
	m.tails, m.laneNumbers, m.setLanes = m.table(tailMasks), m.table(laneNumbers), m.table(setLanes(8))
	for _, k := range kernels {
		m.Function(k.name)
		m.Attributes(NOSPLIT)
		m.Signature(k.frame())
		m.set, m.classes, m.registers = k.isa, k.classes, []reg.Register{nil}
		for _, c := range k.classes[1:] {
			m.registers = append(m.registers, m.register(c))
		}
		for _, i := range k.code {
			m.translate(i)
		}
		m.VZEROUPPER()
		m.RET()
	}
	file := must(m.Result())
	if err := pass.Compile.Execute(file); err != nil {
		log.Fatal(err)
	}
	return must(printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file))
}

func (m *x86) table(t table) Mem {
	at := m.StaticGlobal(t.name)
	m.DataAttributes(RODATA | NOPTR)
	for i := range t.words {
		m.AppendDatum(U64(t.word(i)))
	}
	return at
}

func (m *x86) wide() bool { return m.set.lanes == line }

func (m *x86) register(c class) reg.Register {
	switch {
	case c == word:
		return m.GP64()
	case !m.wide():
		return m.YMM()
	case c == vector:
		return m.ZMM()
	}
	return m.K()
}

// operands are those of an instruction, as avo takes them.
type operands struct {
	to, a, b, c, limit reg.Register
	at                 Mem
}

func (m *x86) translate(i instruction) {
	var from [3]reg.Register
	for n, r := range i.from {
		from[n] = m.registers[r]
	}
	o := operands{
		m.registers[i.to], from[0], from[1], from[2], m.registers[i.limit],
		Mem{Base: m.registers[i.at.base], Index: m.registers[i.at.index], Scale: uint8(i.at.scale), Disp: i.at.offset},
	}
	switch {
	case i.op < load:
		m.lanewise(i, o)
	case i.op < address:
		m.memory(i, o)
	default:
		m.control(i, o)
	}
}

// Predicates of VCMPPS. Neither holds for a NaN.
const atLeastQuiet, greaterQuiet = U8(0x1d), U8(0x1e)

func (m *x86) lanewise(i instruction, o operands) {
	binary := map[op]func(...Op){
		add: m.VADDPS, subtract: m.VSUBPS, times: m.VMULPS, over: m.VDIVPS, addTimes: m.VFMADD231PS, subTimes: m.VFNMADD231PS,
		timesPlus: m.VFMADD213PS, addInt: m.VPADDD, timesInt: m.VPMULLD, greaterInt: m.VPCMPGTD, and: m.VANDPS, xor: m.VXORPS,
	}
	switch i.op {
	case root, round, float, move:
		map[op]func(...Op){root: m.VSQRTPS, round: m.VCVTPS2DQ, float: m.VCVTDQ2PS, move: m.VMOVAPS}[i.op](o.a, o.to)
	case least, most: // which pass on their first operand if either is NaN
		map[op]func(...Op){least: m.VMINPS, most: m.VMAXPS}[i.op](o.a, o.b, o.to)
	case greater, atLeast:
		m.VCMPPS(map[op]U8{greater: greaterQuiet, atLeast: atLeastQuiet}[i.op], o.b, o.a, o.to)
	case left, right:
		map[op]func(...Op){left: m.VPSLLD, right: m.VPSRLD}[i.op](U8(i.number), o.a, o.to)
	case addWhere:
		if m.wide() {
			m.VADDPS(o.b, o.to, o.a, o.to)
		} else {
			part := m.YMM()
			m.VANDPS(o.a, o.b, part)
			m.VADDPS(part, o.to, o.to)
		}
	case both, either:
		if m.wide() {
			map[op]func(a, b, to Op){both: m.KANDW, either: m.KORW}[i.op](o.a, o.b, o.to)
		} else {
			map[op]func(...Op){both: m.VANDPS, either: m.VORPS}[i.op](o.a, o.b, o.to)
		}
	case choose:
		if m.wide() {
			m.VBLENDMPS(o.b, o.c, o.a, o.to)
		} else {
			m.VBLENDVPS(o.a, o.b, o.c, o.to)
		}
	case zero:
		m.VXORPS(o.to, o.to, o.to)
	case fill:
		general := m.GP64()
		m.MOVL(U32(i.number), general.As32())
		m.spread(general, o.to)
	case spreadWord:
		m.spread(o.a.(reg.GPVirtual), o.to)
	case count:
		m.VMOVUPS(m.laneNumbers, o.to)
	default:
		binary[i.op](o.b, o.a, o.to)
	}
}

func (m *x86) spread(from reg.GPVirtual, to reg.Register) {
	low := m.XMM()
	m.VMOVD(from.As32(), low)
	m.VBROADCASTSS(low, to)
}

func (m *x86) control(i instruction, o operands) {
	switch i.op {
	case address:
		m.LEAQ(o.at, o.to)
	case clearWord:
		m.XORQ(o.to, o.to)
	case subWord:
		m.SUBQ(o.a, o.to)
	case andWord:
		m.ANDQ(o.a, o.to)
	case ifReaches:
		m.CMPQ(o.a, U32(i.number))
		m.JGE(LabelRef(i.label))
	case always:
		m.JMP(LabelRef(i.label))
	case scaleWord:
		m.SHLQ(U8(i.number), o.to)
	case first:
		m.first(o.to, o.a, i.number)
	case mark:
		m.Label(i.label)
	default:
		if o.b == nil {
			m.TESTQ(o.a, o.a)
		} else {
			m.CMPQ(o.a, o.b)
		}
		map[op]func(Op){ifEqual: m.JEQ, ifBelow: m.JLT, ifNotBelow: m.JGE}[i.op](LabelRef(i.label))
	}
}

func (m *x86) first(to, values reg.Register, from int) {
	w := m.GP64()
	if m.wide() {
		m.MOVQ(I32(-1), w)
		m.BZHIQ(values, w, w)
		m.KMOVW(w.As32(), to)
		return
	}
	back := m.GP64()
	m.LEAQ(m.tails, w)
	m.MOVQ(values, back)
	m.NEGQ(back)
	m.VMOVUPS(Mem{Base: w, Index: back, Scale: 4, Disp: 4 * (line + from)}, to)
}

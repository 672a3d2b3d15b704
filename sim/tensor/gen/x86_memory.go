package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m *x86) memory(i instruction, o operands) {
	switch i.op {
	case load:
		m.move(m.VMOVUPS_Z, o.at, o.limit, o.to)
	case store:
		m.store(o.a, o.limit, o.at)
	case broadcast:
		m.VBROADCASTSS(o.at, o.to)
	case loadBytes:
		m.VPMOVZXBD(o.at, o.to)
	case loadIndex:
		m.MOVLQZX(o.at, o.to)
	case loadWord:
		m.MOVQ(o.at, o.to)
	case prefetch:
		m.PREFETCHT0(o.at)
	case prefetchFar:
		m.PREFETCHT1(o.at)
	case gatherBits:
		m.gatherBits(o)
	case list:
		m.list(o)
	case argument:
		switch {
		case m.classes[i.to] == vector:
			m.VBROADCASTSS(i.slot.Addr, o.to)
		case i.slot.Type.Name() == "bool":
			m.MOVBQZX(i.slot.Addr, o.to)
		default:
			m.MOVQ(i.slot.Addr, o.to)
		}
	default:
		if v, ok := o.a.(reg.VecVirtual); ok {
			m.VMOVSS(m.total(v), i.slot.Addr)
		} else {
			m.MOVQ(o.a, i.slot.Addr)
		}
	}
}

// move loads or stores, given AVX-512's way to do so within a limit.
func (m *x86) move(limited func(from, limit, to Op), from Op, limit reg.Register, to Op) {
	switch {
	case limit == nil:
		m.VMOVUPS(from, to)
	case m.wide():
		limited(from, limit, to)
	default:
		m.VMASKMOVPS(from, limit, to)
	}
}

func (m *x86) store(v, limit reg.Register, at Mem) {
	m.move(func(from, limit, to Op) { m.VMOVUPS(from, limit, to) }, v, limit, at)
}

func (m *x86) gatherBits(o operands) {
	if o.limit != nil && m.wide() {
		m.KANDW(o.limit, o.a, o.a)
	} else if o.limit != nil {
		m.VANDPS(o.limit, o.a, o.a)
	}
	map[bool]func(from, to Op){true: m.KMOVW, false: m.VMOVMSKPS}[m.wide()](o.a, o.to.(reg.GPVirtual).As32())
}

func (m *x86) list(o operands) {
	packed, w := m.register(vector), m.GP64()
	if m.wide() {
		m.VPCOMPRESSD_Z(o.b, o.a, packed)
	} else {
		m.LEAQ(m.setLanes, w)
		m.VPMOVZXBD(Mem{Base: w, Index: o.c, Scale: 8}, packed)
		m.VPERMD(o.b, packed, packed)
	}
	m.store(packed, o.limit, o.at)
	m.POPCNTQ(o.c, w)
	m.ADDQ(w, o.at.Index)
}

// total adds up the lanes of v.
func (m *x86) total(v reg.VecVirtual) reg.Register {
	upper := m.YMM()
	if m.wide() {
		m.VEXTRACTF32X8(U8(1), v, upper)
		m.VADDPS(upper, v.AsY(), v.AsY())
	}
	sum, other := v.AsX(), upper.AsX()
	m.VEXTRACTF128(U8(1), v.AsY(), other)
	m.VADDPS(other, sum, sum)
	m.VMOVHLPS(sum, sum, other)
	m.VADDPS(other, sum, sum)
	m.VMOVSHDUP(sum, other)
	m.VADDSS(other, sum, sum)
	return sum
}

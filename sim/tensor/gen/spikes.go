package main

import (
	"fmt"
	"strings"
)

// lister appends the numbers of chosen lanes to the parameter "list", without
// a branch. It writes whole vectors, but never past the line being read.
type lister struct {
	*stream
	end             place
	numbers, stride register // of the current vector's lanes, from the parameter "first" on
}

func (s *stream) lister() *lister {
	return &lister{
		stream: s, end: place{base: s.base("list"), index: s.fresh(word, instruction{op: clearWord}), scale: 4},
		numbers: s.apply(addInt, s.scalar("first"), s.apply(count)), stride: s.bits(uint32(s.lanes)),
	}
}

// collect walks the stream, lists the lanes that body chooses, and returns how many.
func (l *lister) collect(body func() (chosen register)) *kernel {
	l.each(func() {
		l.emit(instruction{op: list, from: []register{body(), l.numbers}, at: l.end, limit: l.limit})
		l.set(l.numbers, addInt, l.numbers, l.stride)
	})
	l.answer(l.end.index)
	return l.kernel
}

// membraneSettings are the fields of tensor.Membrane, in order.
var membraneSettings = strings.Fields(`leak bias driveGain excGain excDecay inhGain inhDecay
	floor threshold adaptationDecay`)

// settings returns a function that gives a field of the parameter "m" in every
// lane. Sixteen registers are too few to keep them all.
func (k *kernel) settings() func(name string) register {
	m, fetch := place{base: k.integer("m")}, map[string]func() register{}
	for i, name := range membraneSettings {
		fetch[name] = func() register { return k.fetch(broadcast, m.plus(4*i)) }
		if k.registers > 16 {
			kept := fetch[name]()
			fetch[name] = func() register { return kept }
		}
	}
	return func(name string) register { return fetch[name]() }
}

// membrane tests for each optional slice as it goes. Those branches go the same
// way throughout a call, so they cost little.
func membrane(set isa) *kernel {
	s := begin(set, "membrane", fmt.Sprintf("func(list []int32, v, drive, exc, inh, until, adaptation []float32, "+
		"m *[%d]float32, now float32, first int32) int", len(membraneSettings)), "v")
	voltage, drive, until, adaptation := s.slice("v"), s.slice("drive"), s.slice("until"), s.slice("adaptation")
	exc, inh, m, now, origin := s.slice("exc"), s.slice("inh"), s.settings(), s.scalar("now"), s.apply(zero)
	synapse := func(change register, at place, name string) {
		s.unlessZero(at.base, func() {
			input := s.load(at)
			s.plusTimes(change, input, m(name+"Gain"))
			s.store(s.apply(times, input, m(name+"Decay")), at)
		})
	}
	return s.lister().collect(func() register {
		old := s.load(voltage)
		change := s.plusTimes(s.apply(move, m("bias")), old, m("leak"))
		s.unlessZero(drive.base, func() { s.plusTimes(change, s.load(drive), m("driveGain")) })
		synapse(change, exc, "exc")
		synapse(change, inh, "inh")
		v := s.apply(most, s.apply(add, old, change), m("floor"))
		excess := s.apply(subtract, v, m("threshold"))
		s.unlessZero(adaptation.base, func() {
			raised := s.apply(times, s.load(adaptation), m("adaptationDecay"))
			s.store(raised, adaptation)
			s.set(excess, subtract, excess, raised)
		})
		s.unlessZero(until.base, func() {
			wait := s.apply(subtract, now, s.load(until)) // negative while refractory
			held := s.test(greater, origin, wait)
			s.set(v, choose, held, old, v)
			s.set(excess, choose, held, wait, excess)
		})
		s.store(v, voltage)
		return s.test(atLeast, excess, origin)
	})
}

func sample(set isa) *kernel {
	s := begin(set, "sample", "func(list []int32, counts []float32, limits []int32, key0, key1 uint32, first int32) int", "counts")
	counts, key0, key1, spikes, limits := s.slice("counts"), s.scalar("key0"), s.scalar("key1"), s.lister(), s.base("limits")
	end := s.pointer(place{base: limits, index: s.length("limits"), scale: 4})
	factors, one := [2]register{s.bits(0x21f0aaad), s.bits(0x735a2d97)}, s.constant(1)
	scramble := func(x register) register {
		for i, shift := range []int{16, 15, 15} {
			if x = s.apply(xor, x, s.shifted(right, x, shift)); i < len(factors) {
				x = s.apply(timesInt, x, factors[i])
			}
		}
		return x
	}
	return spikes.collect(func() register {
		x := scramble(s.apply(xor, scramble(s.apply(addInt, spikes.numbers, key0)), key1))
		drawn, next := s.apply(zero), s.pointer(place{base: limits})
		s.while(next, end, func() {
			s.set(drawn, addWhere, s.test(greaterInt, x, s.fetch(broadcast, place{base: next})), one)
			s.point(next, place{base: next, offset: 4})
		})
		s.store(drawn, counts)
		return s.test(atLeast, drawn, one)
	})
}

// gather adds rows of panels. See gatherKernel in package tensor for the parameters.
func gather(set isa, panels int) *kernel {
	s := &stream{kernel: newKernel(set, fmt.Sprint("gather", panels), "func(dst, b, counts []float32, list []int32, bPanel, last int, keep, jump float32)")}
	sums, b, counts, bPanel, next := s.zeros(panels*set.parts()), s.base("b"), s.base("counts"), s.bytesOf("bPanel"), s.base("list")
	s.while(next, s.pointer(place{base: next, index: s.length("list"), scale: 4}), func() {
		row := s.fresh(word, instruction{op: loadIndex, at: place{base: next}})
		amount := s.fetch(broadcast, place{base: counts, index: row, scale: 4})
		s.emit(instruction{op: scaleWord, to: row, number: 6})
		for i, sum := range sums {
			if s.part = i % set.parts(); i == 0 {
				s.point(row, place{base: row, index: b, scale: 1})
			} else if s.part == 0 {
				s.point(row, place{base: row, index: bPanel, scale: 1})
			}
			s.plusTimes(sum, s.load(place{base: row}), amount)
		}
		s.point(next, place{base: next, offset: 4})
	})
	dst, last, keep, jump := place{base: s.base("dst")}, s.integer("last"), s.scalar("keep"), s.scalar("jump")
	for s.part = range sums {
		if part := s.part - len(sums) + set.parts(); part >= 0 {
			s.limit = s.within(last, part)
		}
		s.set(sums[s.part], times, sums[s.part], jump)
		s.store(s.plusTimes(sums[s.part], s.load(dst), keep), dst)
	}
	return s.kernel
}

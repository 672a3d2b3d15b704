package main

import (
	"fmt"
	"strings"
)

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
	k := newKernel(set, "membrane", fmt.Sprintf("func(list []int32, cells *[6][]float32, m *[%d]float32, "+
		"lo, hi int, now float32, first int32, dense bool) int", len(membraneSettings)))
	s, cells := &stream{kernel: k, index: k.integer("lo"), count: k.integer("hi")}, place{base: k.integer("cells")}
	slice := func(field int) place { // of tensor.Cells
		return place{base: s.fresh(word, instruction{op: loadWord, at: cells.plus(24 * field)}), index: s.index, scale: 4}
	}
	voltage, drive, exc, inh, until, adaptation := slice(0), slice(1), slice(2), slice(3), slice(4), slice(5)
	m, now := s.settings(), s.scalar("now")
	return s.collect(func(each loop, _ func() register) (fired vectors) {
		var old, v vectors
		with := func(optional place, body func(i int)) {
			s.unlessZero(optional.base, func() { each(func() { body(s.part) }) })
		}
		synapse := func(at place, name string) {
			with(at, func(i int) {
				input := s.load(at)
				s.plusTimes(v[i], input, m(name+"Gain"))
				s.store(s.apply(times, input, m(name+"Decay")), at)
			})
		}
		each(func() { // v starts as the change
			old[s.part] = s.load(voltage)
			v[s.part] = s.plusTimes(s.apply(move, m("bias")), old[s.part], m("leak"))
		})
		with(drive, func(i int) { s.plusTimes(v[i], s.load(drive), m("driveGain")) })
		synapse(exc, "exc")
		synapse(inh, "inh")
		each(func() {
			s.set(v[s.part], most, s.apply(add, old[s.part], v[s.part]), m("floor"))
			fired[s.part] = s.test(atLeast, v[s.part], m("threshold"))
		})
		with(adaptation, func(i int) {
			raised := s.apply(times, s.load(adaptation), m("adaptationDecay"))
			s.store(raised, adaptation)
			s.set(fired[i], atLeast, v[i], s.apply(add, m("threshold"), raised))
		})
		with(until, func(i int) {
			free := s.test(atLeast, now, s.load(until))
			s.set(v[i], choose, free, v[i], old[i])
			s.set(fired[i], both, fired[i], free)
		})
		each(func() { s.store(v[s.part], voltage) })
		return fired
	})
}

func sample(set isa) *kernel {
	s := begin(set, "sample", "func(list []int32, counts []float32, limits []int32, key0, key1 uint32, first int32, dense bool) int", "counts")
	counts, key0, key1, limits := s.slice("counts"), s.scalar("key0"), s.scalar("key1"), s.base("limits")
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
	return s.collect(func(each loop, numbers func() register) (positive vectors) {
		var x, drawn vectors
		each(func() {
			x[s.part], drawn[s.part] = scramble(s.apply(xor, scramble(s.apply(addInt, numbers(), key0)), key1)), s.apply(zero)
		})
		next := s.pointer(place{base: limits})
		s.while(next, end, func() {
			bound := s.fetch(broadcast, place{base: next})
			each(func() { s.set(drawn[s.part], addWhere, s.test(greaterInt, x[s.part], bound), one) })
			s.point(next, place{base: next, offset: 4})
		})
		each(func() {
			s.store(drawn[s.part], counts)
			positive[s.part] = s.test(atLeast, drawn[s.part], one)
		})
		return positive
	})
}

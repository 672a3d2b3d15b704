package main

import "math"

// operation describes one of package machine's operations.
type operation struct {
	operands int
	forms    []int // which operands may be scalars, as bits
	weight   int   // how common each form is
	emit     func(a, b operand)
}

// operations are in the order of machine.Op.
func (m *interpreter) operations() []operation {
	unary := func(weight int, body func(x register)) operation {
		return operation{0, []int{0}, weight, func(_, _ operand) { m.parts(body) }}
	}
	binary := func(weight int, body func(x, a register)) operation {
		return operation{1, []int{0, 1}, weight, func(a, _ operand) {
			m.parts(func(x register) { body(x, m.value(a)) })
		}}
	}
	ternary := func(weight int, body func(x, a, b register)) operation {
		return operation{2, []int{0, 1, 2, 3}, weight, func(a, b operand) {
			m.parts(func(x register) { body(x, m.value(a), m.value(b)) })
		}}
	}
	return []operation{
		{1, []int{0, 1}, 24, m.loadAccumulator},
		{1, []int{0}, 32, func(a, _ operand) { m.parts(func(x register) { m.store(x, a.at) }) }},
		ternary(16, func(x, a, b register) { m.set(x, timesPlus, a, b) }),
		ternary(6, func(x, a, b register) { m.set(x, addTimes, a, b) }),
		binary(8, func(x, a register) { m.set(x, times, x, a) }),
		binary(8, func(x, a register) { m.set(x, add, x, a) }),
		{1, []int{0}, 12, m.commit},
		{2, []int{0, 1, 2, 3}, 3, m.keep},
		binary(2, func(x, a register) { m.set(x, subtract, x, a) }),
		binary(2, func(x, a register) { m.set(x, subtract, a, x) }),
		binary(2, func(x, a register) { m.set(x, over, x, a) }),
		binary(2, func(x, a register) { m.set(x, over, a, x) }),
		binary(2, func(x, a register) { m.bound(least, x, a) }),
		binary(2, func(x, a register) { m.bound(most, x, a) }),
		m.comparison(greater, false),
		m.comparison(greater, true),
		m.comparison(atLeast, false),
		m.comparison(atLeast, true),
		unary(4, func(x register) { m.emit(instruction{op: left, to: x, from: []register{x}, number: 23}) }),
		unary(1, func(x register) { m.set(x, float, m.shifted(right, x, 23)) }),
		unary(1, func(x register) { m.set(x, root, x) }),
		{0, []int{0}, 1, func(_, _ operand) {
			magnitude := m.bits(math.MaxInt32)
			m.parts(func(x register) { m.set(x, and, x, magnitude) })
		}},
		{2, []int{3}, 1, m.random},
		{0, []int{0}, 4, m.list},
		{0, []int{0}, 4, func(_, _ operand) { m.jump(always, m.finish) }},
	}
}

func (m *interpreter) loadAccumulator(a, _ operand) {
	m.parts(func(x register) {
		if a.scalar != 0 {
			m.set(x, move, a.scalar)
		} else {
			m.emit(instruction{op: load, to: x, at: a.at.plus(4 * m.lanes * m.part), limit: m.limit})
		}
	})
}

// commit stores, and adds zero times each value to the poison. Lanes beyond the
// limit may hold anything, and reading back leaves them out.
func (m *interpreter) commit(a, _ operand) {
	origin := m.apply(zero)
	m.parts(func(x register) {
		m.store(x, a.at)
		if m.limit != 0 {
			x = m.load(a.at)
		}
		m.plusTimes(m.poison[m.part%len(m.poison)], x, origin)
	})
}

func (m *interpreter) keep(a, b operand) {
	c := m.operand(2, true).scalar
	m.parts(func(x register) { m.set(x, choose, m.test(greater, m.value(a), c), x, m.value(b)) })
}

// bound emits least or most. NEON's own instructions treat NaN and -0 otherwise than x86's.
func (m *interpreter) bound(o op, x, a register) {
	switch {
	case m.isa.name != "NEON":
		m.set(x, o, x, a)
	case o == least:
		m.set(x, choose, m.test(greater, x, a), a, x)
	default:
		m.set(x, choose, m.test(greater, a, x), a, x)
	}
}

func (m *interpreter) comparison(o op, swapped bool) operation {
	return operation{1, []int{0, 1}, 1, func(a, _ operand) {
		one := m.constant(1)
		origin := m.apply(zero)
		m.parts(func(x register) {
			first, second := x, m.value(a)
			if swapped {
				first, second = second, first
			}
			m.set(x, choose, m.test(o, first, second), one, origin)
		})
	}}
}

// numbers emits body for each register of the accumulator, with the numbers of its lanes.
func (m *interpreter) numbers(body func(x, numbers register)) {
	numbers := m.apply(addInt, m.scalar("first"), m.apply(count))
	m.set(numbers, addInt, numbers, m.apply(spreadWord, m.index))
	stride := m.bits(uint32(m.lanes))
	m.parts(func(x register) {
		body(x, numbers)
		m.set(numbers, addInt, numbers, stride)
	})
}

// random hashes as the kernel sample does. It goes stage by stage, which takes few registers.
func (m *interpreter) random(a, b operand) {
	scramble := func() {
		for i, shift := range []int{16, 15, 15} {
			m.parts(func(x register) { m.set(x, xor, x, m.shifted(right, x, shift)) })
			if i < 2 {
				factor := m.bits([]uint32{0x21f0aaad, 0x735a2d97}[i])
				m.parts(func(x register) { m.set(x, timesInt, x, factor) })
			}
		}
	}
	m.numbers(func(x, numbers register) { m.set(x, addInt, numbers, a.scalar) })
	scramble()
	m.parts(func(x register) { m.set(x, xor, x, b.scalar) })
	scramble()
	step := m.constant(1.0 / (1 << 24))
	m.parts(func(x register) { m.set(x, times, m.apply(float, m.shifted(right, x, 8)), step) })
}

// list ends the pass if no lane is positive. Otherwise it lists without a branch.
func (m *interpreter) list(_, _ operand) {
	origin := m.apply(zero)
	lanes := func(of register) register {
		return m.fresh(word, instruction{op: gatherBits, from: []register{of}, limit: m.limit})
	}
	some := m.test(greater, m.x[0], origin)
	for _, x := range m.x[1:] {
		m.set(some, either, some, m.test(greater, x, origin))
	}
	m.jump(ifEqual, m.finish, lanes(some))
	m.numbers(func(x, numbers register) {
		chosen := m.test(greater, x, origin)
		m.emit(instruction{op: list, from: []register{chosen, numbers, lanes(chosen)}, at: m.listEnd, limit: m.limit})
	})
}

package main

// bunch is how many vectors share a kernel's branches, at most.
const bunch = 4

// vectors holds a register for each vector of a bunch, by its part.
type vectors [bunch]register

// collect walks the stream, appends the numbers of the lanes that body chooses
// to the parameter "list", and returns how many. Those numbers start from the
// parameter "first". It writes whole vectors, but never past the lines being
// read. It skips a bunch without a chosen lane, unless the parameter "dense"
// says that no such branch can be foreseen.
func (s *stream) collect(body func(each loop, numbers func() register) (chosen vectors)) *kernel {
	end := place{base: s.base("list"), index: s.fresh(word, instruction{op: clearWord}), scale: 4}
	start, dense := s.apply(addInt, s.scalar("first"), s.apply(count)), s.integer("dense")
	numbers := func() register {
		return s.apply(addInt, start, s.fresh(vector, instruction{op: spreadWord, from: []register{s.pointer(place{base: s.index, offset: s.part * s.lanes})}}))
	}
	bunched := func(each loop) {
		chosen, some := body(each, numbers), register(0)
		lanes := func(of register) register {
			return s.fresh(word, instruction{op: gatherBits, from: []register{of}, limit: s.limit})
		}
		each(func() {
			if some == 0 {
				some = chosen[s.part]
			} else {
				some = s.test(either, some, chosen[s.part])
			}
		})
		s.unlessZero(s.pointer(place{base: dense, index: lanes(some), scale: 1}), func() {
			each(func() {
				s.emit(instruction{op: list, from: []register{chosen[s.part], numbers(), lanes(chosen[s.part])}, at: end, limit: s.limit})
			})
		})
	}
	if s.registers > 16 {
		s.bunches(bunch/s.parts(), bunched)
	}
	s.each(func() { bunched(func(one func()) { one() }) })
	s.answer(end.index)
	return s.kernel
}

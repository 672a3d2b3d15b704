package main

// stream describes a kernel that walks equally long slices, a line at a time.
type stream struct {
	*kernel
	index register // of the current line's first value
	count register
	part  int      // the vector of the line that is being emitted
	limit register // the lanes that exist, in the last line only
}

// begin starts a kernel that walks as many values as the slice named by length holds.
func begin(set isa, name, signature, length string) *stream {
	k := newKernel(set, name, signature)
	return &stream{kernel: k, index: k.fresh(word, instruction{op: clearWord}), count: k.length(length)}
}

// slice returns the current place in a slice parameter.
func (s *stream) slice(name string) place { return place{base: s.base(name), index: s.index, scale: 4} }

func (s *stream) load(from place) register {
	return s.fresh(vector, instruction{op: load, at: from.plus(4 * s.lanes * s.part), limit: s.limit})
}

func (s *stream) store(v register, to place) {
	s.emit(instruction{op: store, from: []register{v}, at: to.plus(4 * s.lanes * s.part), limit: s.limit})
}

// each emits body for every whole line that remains, then limited for the rest.
func (s *stream) each(body func()) *kernel {
	s.groups(1, body)
	s.set(s.count, subWord, s.index)
	s.unlessZero(s.count, func() {
		for s.part = range s.parts() {
			s.limit = s.within(s.count, s.part)
			body()
		}
	})
	return s.kernel
}

// groups emits a loop that runs body on each vector of that many lines, while so many remain.
func (s *stream) groups(lines int, body func()) *kernel {
	return s.bunches(lines, func(vectors loop) { vectors(body) })
}

// loop emits its body for each of some vectors.
type loop func(body func())

// bunches is groups for a body that goes over the vectors as often as it likes.
func (s *stream) bunches(lines int, body func(vectors loop)) *kernel {
	s.while(s.index, s.pointer(place{base: s.count, offset: 1 - lines*line}), func() {
		body(func(each func()) {
			for s.part = range lines * s.parts() {
				each()
			}
		})
		s.point(s.index, place{base: s.index, offset: lines * line})
	})
	return s.kernel
}

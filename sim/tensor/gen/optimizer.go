package main

func rmsprop(set isa) *kernel {
	s := begin(set, "rmsprop", "func(w, g, v []float32, rate, epsilon, vGain float32)", "w")
	g, descend := s.slice("g"), s.descent(s.flusher())
	return s.each(func() {
		gradient := s.load(g)
		descend(gradient, gradient)
	})
}

func adam(set isa) *kernel {
	s := begin(set, "adam", "func(w, g, m, v []float32, rate, epsilon, mGain, vGain float32)", "w")
	flushed := s.flusher()
	g, m, mGain, descend := s.slice("g"), s.slice("m"), s.scalar("mGain"), s.descent(flushed)
	return s.each(func() {
		gradient := s.load(g)
		descend(s.average(m, gradient, mGain, flushed), gradient)
	})
}

// average moves the running mean at a place towards x, and returns it.
func (s *stream) average(at place, x, gain register, flushed unary) register {
	mean := s.load(at)
	s.store(flushed(s.plusTimes(mean, s.apply(subtract, x, mean), gain)), at)
	return mean
}

// descent returns a function that emits the update of the mean square v, and
// w -= rate·direction / (√v + epsilon).
func (s *stream) descent(flushed unary) func(direction, gradient register) {
	w, v := s.slice("w"), s.slice("v")
	rate, epsilon, vGain := s.scalar("rate"), s.scalar("epsilon"), s.scalar("vGain")
	return func(direction, gradient register) {
		size := s.apply(root, s.average(v, s.apply(times, gradient, gradient), vGain, flushed))
		weight := s.load(w)
		s.set(weight, subTimes, s.apply(over, direction, s.apply(add, size, epsilon)), rate)
		s.store(weight, w)
	}
}

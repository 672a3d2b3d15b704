package plasticity

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// closed is the size below which a gate counts as zero. Next to 1, float32
// cannot tell a smaller p - η; this treats η = 0 alike.
const closed = 0x1p-25

// layer is a [Gated] rule at work on the projections into one population.
type layer struct {
	*Gated
	*sim.Component
	target     *sim.Population
	factor     factor
	slope      func(dst []float32, row int)
	sampling   sim.Schedule
	maxAge     sim.Tick
	trace      *trace
	descender  *descender
	loss       *sim.Meter
	gates      []float32
	sampleRows func(lo, hi int)
}

func (l *layer) build(projections []*sim.Projection, channel sim.Channel) error {
	onset := l.Timing.Onset // the label's
	l.sampling = sim.Periods(onset+l.Ticks(l.Onset), l.Length, l.TicksOr(l.Interval, l.target.Period))
	if l.sampling.Len() == 0 {
		return sim.Refuse("onset", "leaves no whole interval before the trial ends, %v after the label's onset", l.Time(l.Length-onset))
	}
	l.maxAge = sim.Tick(min(float64(channel.Silence(l.target)-1), float64(horizon*l.Eligibility/l.Dt)))
	if l.maxAge > sim.MaxKeep {
		return sim.Refuse("eligibility", "would keep the samples of more than %d ticks", sim.MaxKeep)
	}
	for _, p := range projections {
		if p.CarriesSpikes {
			return sim.Refuse("kind", "needs projections that carry activity, and %q carries spikes", p.Name)
		}
		p.Keep(l.maxAge)
	}
	l.target.WantActivity()
	l.trace = newTrace(l.Component, int(l.maxAge/l.sampling.Every)+1, l.target.Size, projections)
	l.descender = newDescender(&l.Descent, l.Component, projections, len(l.trace.ring), l.sampling.Len())
	l.loss = l.Meter("loss", l.target.Name)
	sim.Slice(l.Component, "gates", &l.gates, l.MaxRows, sim.Unsaved)
	l.sampleRows = l.factors
	if l.maxAge > 0 {
		l.Handle(sim.Sample, l.sampling, func(sim.Event) error {
			l.sample()
			return nil
		})
	}
	channel.Listen(l.target, l.gate)
	return nil
}

// sample adds the current tick to the trace.
func (l *layer) sample() {
	s := l.trace.push()
	rows := l.target.Latest().Activity.Rows
	if l.factor.prepare != nil {
		rows = max(rows, l.factor.prepare())
	}
	s.at = l.Now()
	s.post.Rows = rows
	s.notes.Rows = rows
	for i, g := range l.descender.gradients {
		s.frames[i] = g.Delivered
	}
	if l.trace.lesioned {
		l.noteLesions(s)
	}
	l.Pool.Split(rows, 3*l.target.Size, l.sampleRows)
	s.notes.Fork(l.Trial().Rows)
}

func (l *layer) noteLesions(s *sample) {
	s.lesions.Rows = l.Trial().Stimuli
	for row := range s.lesions.Rows {
		for i, g := range l.descender.gradients {
			s.lesions.Row(row)[i] = g.Factor(row)
		}
	}
}

func (l *layer) factors(lo, hi int) {
	s := l.trace.sample(l.trace.next - 1)
	for row := lo; row < hi; row++ {
		f, gate, loss := l.factor.of(row)
		l.slope(s.post.Row(row), row)
		tensor.Multiply(s.post.Row(row), f)
		*s.note(row) = note{1, gate.at0, gate.slope, loss.at0, loss.slope}
	}
}

// gate turns the trace into a gradient, now that η is known.
func (l *layer) gate(b sim.Broadcast) {
	if l.Trial().Frozen {
		return
	}
	// A sample that cannot outlast its tick is taken only if it is needed.
	if l.maxAge == 0 && l.sampling.Has(l.Elapsed()) && !l.sampledNow() {
		l.sample()
	}
	for number := l.trace.oldest; number < l.trace.next; number++ {
		s := l.trace.sample(number)
		if l.Now()-s.at <= l.maxAge && l.open(s, b) {
			l.descender.add(s, l.gates[:len(b.Value)])
		}
	}
	l.descender.delivered()
}

func (l *layer) sampledNow() bool {
	return l.trace.next > 0 && l.trace.sample(l.trace.next-1).at == l.Now()
}

// open sets each trial's gate for a sample, and reports whether the broadcast
// reached any trial in which that was still unused.
func (l *layer) open(s *sample, b sim.Broadcast) (reached bool) {
	weight := float32(l.Eligibility.Decay(l.Time(l.Now()-s.at)) * 2 / float64(l.target.Size*len(b.Value)))
	for row, eta := range b.Value {
		n := s.note(row)
		l.gates[row] = 0
		if b.Strength[row] == 0 || n[unused] == 0 {
			continue
		}
		n[unused] = 0
		reached = true
		l.loss.Add(float64(n.linear(lossAt).at(eta)), 1)
		gate := n.linear(gateAt).at(eta)
		if gate > closed || gate < -closed {
			l.gates[row] = weight * b.Strength[row] * gate
		}
	}
	return reached
}

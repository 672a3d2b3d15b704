package plasticity

import (
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// synapseModel is [Equations] at work on one projection. It takes the trials of a
// batch one after another.
type synapseModel struct {
	*rulePlan
	component          *sim.Component
	outgoing, incoming *contacts
	synapseAt          []int32 // by place, once the weights are read
	columns            map[*formula.Node]*column
	decaying           []*column
	relay              *relay
	level              *tensor.Matrix

	start, tick, pre, post, broadcast passes
	settle, peek                      *pass

	reached sim.Tick   // the time up to which the model has advanced
	updated []sim.Tick // the same for each synapse's event-driven variables
	heard   int64      // the last of the source's frames that has arrived

	// What the passes share while they run:
	inputs   formula.Inputs
	arriving sim.Broadcast // empty outside on_broadcast
	row      int
	round    int64 // counts a neuron's spikes within one tick
	fired    []int32
	batch    indices
	failure  error
}

// passes has a pass for each scope. That of the synapses runs first, as it reads
// the neurons' values from before. A product may stand in for it.
type passes struct {
	of      [perSynapse + 1]*pass
	product *product
}

// sweep runs the passes over all their values, in so many trials. Where strengths
// are given, it leaves out the trials in which they are zero.
func (p *passes) sweep(rows int, strengths []float32) {
	multiplies := p.product != nil && !p.product.model.component.Trial().Frozen
	for row := range rows {
		if multiplies {
			p.product.collect(row)
		}
		if strengths == nil || strengths[row] != 0 {
			p.of[perSynapse].sweep(row)
			p.of[perSource].sweep(row)
			p.of[perTarget].sweep(row)
		}
	}
	if multiplies {
		p.product.apply()
	}
}

func newSynapseModel(plan *rulePlan, channel sim.Channel) {
	p := plan.projection
	c := p.Part("equations").Internal()
	sim.Follow[sim.Rule](c, plan.Equations)
	m := &synapseModel{rulePlan: plan, component: c, columns: map[*formula.Node]*column{}}
	m.inputs = m.input
	c.Reserve(contactBytes * int64(p.Synapses.Len()))
	c.OnStart(m.listContacts)
	m.compensate()
	m.declareVariables()
	m.compile()
	sim.Value(c, "reached", &m.reached, sim.OneTrial)
	sim.Value(c, "heard", &m.heard, sim.OneTrial)
	c.OnReset(m.reset)
	p.Watch = m.watch

	// A spike must be relayed before the update that adds it to the port.
	arrival := sim.Sample
	if p.CarriesSpikes {
		m.relay = newRelay(m)
		p.Relay = m.relay
		if !p.Target.PortOf(p.Receptor).Late {
			arrival = sim.Deliver
		}
	}
	if len(plan.onPre) > 0 {
		p.Source.Keep(p.Delay)
	}
	c.Handle(arrival, sim.Periods(0, c.Length, 1), m.advance)
	if plan.OnPost != "" {
		c.Handle(sim.Sample, p.Target.Updates(), m.hearTargets)
	}
	if m.settle != nil && c.Repeats {
		c.Handle(sim.Learn, sim.Once(c.Length-1), m.endTrial)
	}
	if plan.readsLevel() {
		m.level = channel.Level(p.Target)
	}
	if plan.OnBroadcast != "" {
		failing := c.Handle(sim.Modulate, sim.Never, nil)
		channel.Listen(p.Target, func(b sim.Broadcast) { m.receive(b, failing) })
	}
}

func (m *synapseModel) compile() {
	catchUp := m.catchingUp()
	m.start = m.newPasses("start", m.starting(), formula.Stage{}, false)
	m.tick = m.newPasses("tick", m.ticking(), formula.Stage{}, true)
	m.pre = m.newPasses("pre", m.reacting(m.onPre, false), catchUp, false)
	m.post = m.newPasses("post", m.reacting(m.onPost, false), catchUp, false)
	m.broadcast = m.newPasses("broadcast", m.reacting(m.onBroadcast, true), catchUp, true)
	if len(catchUp.Assignments) > 0 {
		declareState(m, "updated", &m.updated, perSynapse, m.component.MaxRows, sim.OneTrial)
	}
	if slices.ContainsFunc(catchUp.Assignments, func(a formula.Assignment) bool { return a.To == m.weight.Node }) {
		m.settle = m.newPass("settle", perSynapse, catchUp)
		m.peek = m.newReader(m.weight, 1)
	}
}

// newPasses compiles some stages. Synapses that have anything to do catch up first.
func (m *synapseModel) newPasses(name string, s stages, catchUp formula.Stage, reachesAll bool) (all passes) {
	if reachesAll && m.learns && !m.projection.CarriesSpikes && m.changesOnlyWeights(s) {
		all.product = m.newProduct(name, s.weightChange)
	}
	if all.product == nil && len(s.of[perSynapse].Assignments) > 0 {
		all.of[perSynapse] = m.newPass(name, perSynapse, catchUp, s.of[perSynapse])
	}
	all.of[perSource] = m.newPass(name, perSource, s.of[perSource])
	all.of[perTarget] = m.newPass(name, perTarget, s.of[perTarget])
	return all
}

func (m *synapseModel) listContacts() {
	p := m.projection
	m.outgoing = outgoingContacts(p)
	if m.post.of[perSynapse] != nil {
		m.incoming = m.outgoing.incoming(p.Target.Size)
	}
	m.fired = make([]int32, 0, max(p.Source.Size, p.Target.Size))
	for s := range m.batch {
		m.batch[s] = make([]int32, batchLanes)
	}
}

// reset runs once any starting weights have been loaded.
func (m *synapseModel) reset() {
	m.start.sweep(m.component.MaxRows, nil)
	if m.peek != nil && !m.component.Repeats {
		m.projection.Current = m.current
	}
}

// input returns the value of an input that is the same for all synapses.
func (m *synapseModel) input(name string) float64 {
	c := m.component
	switch {
	case name == equations.TimeInput:
		return float64(c.Time(c.Now()))
	case name == shareInput && c.Trial().Frozen:
		return 0
	case name == shareInput:
		return m.projection.RateFactor / float64(c.Trial().Rows)
	case name == strengthInput:
		return float64(m.arriving.Strength[m.row])
	case m.arriving.Value != nil:
		return float64(m.arriving.Value[m.row])
	}
	return float64(m.level.At(m.row, 0))
}

// advance takes the model to the end of the tick, and runs on_pre.
func (m *synapseModel) advance(event sim.Event) error {
	m.reached = event.At + 1
	if m.reached%sim.FlushEvery == 0 {
		for _, c := range m.decaying {
			if c.scope != perSynapse || m.tick.of[perSynapse] != nil {
				tensor.Flush(c.values)
			}
		}
	}
	m.tick.sweep(m.component.Trial().Rows, nil)
	source := m.projection.Source
	if len(m.onPre) > 0 && source.At(m.reached-m.projection.Delay) > m.heard {
		m.heard++
		m.react(&m.pre, source.Frame(m.heard), perSource, m.outgoing)
	}
	return m.takeFailure()
}

func (m *synapseModel) hearTargets(sim.Event) error {
	m.react(&m.post, m.projection.Target.Latest(), perTarget, m.incoming)
	return m.takeFailure()
}

// react runs an event for each spike of a frame. Those of a neuron that has fired several times go in rounds.
func (m *synapseModel) react(event *passes, frame *sim.Frame, side scope, all *contacts) {
	for row := range m.component.Trial().Rows {
		fired := m.fired[:0]
		for segment := range frame.Spikes.Segments {
			fired = append(fired, frame.Spikes.List(row, segment)...)
		}
		for m.round = 0; len(fired) > 0; m.round++ {
			event.of[perSynapse].overSynapses(row, fired, all)
			event.of[side].overNeurons(row, fired)
			counts := frame.Counts.Row(row)
			fired = slices.DeleteFunc(fired, func(neuron int32) bool { return int64(counts[neuron]) <= m.round+1 })
		}
	}
	m.round = 0
}

func (m *synapseModel) receive(b sim.Broadcast, handler *sim.Handler) {
	m.arriving = b
	m.broadcast.sweep(len(b.Strength), b.Strength)
	m.arriving = sim.Broadcast{}
	if m.failure != nil {
		handler.Fail(m.takeFailure())
	}
}

// endTrial brings the weights up to date, as the next trial may start without these traces.
func (m *synapseModel) endTrial(sim.Event) error {
	for row := range m.component.Trial().Rows {
		m.settle.sweep(row)
	}
	return m.takeFailure()
}

func (m *synapseModel) takeFailure() error {
	err := m.failure
	m.failure = nil
	return err
}

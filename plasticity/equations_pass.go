package plasticity

import (
	"fmt"
	"math"
	"strings"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// batchLanes is the most synapses or neurons whose values a pass gathers at once.
const batchLanes = 1024

// pass is a program over the values of one scope. It gathers them into buffers,
// runs, and puts back what has changed.
type pass struct {
	*formula.Runner
	model   *synapseModel
	scope   scope
	key     sim.Key
	columns []*column // by vector; nil for those that have only a buffer
	buffers [][]float32
	// needs says which indices the pass uses.
	needs [perPlace + 1]bool
	// The buffers of the inputs of those names, if the program has them.
	elapsed, delivered, result []float32
	writesWeights              bool

	row   int
	lanes int // that have run since begin
}

// newPass returns nil if there is nothing to do.
func (m *synapseModel) newPass(name string, of scope, stages ...formula.Stage) *pass {
	program := formula.Compile(stages...)
	if program.Len() == 0 {
		return nil
	}
	m.GuardTime(m.component, program)
	p := &pass{Runner: program.NewRunner(), model: m, scope: of, key: m.component.Key(name)}
	for number, n := range program.Vectors {
		c := m.column(n)
		buffer := tensor.Alloc(batchLanes)
		p.columns = append(p.columns, c)
		p.buffers = append(p.buffers, buffer)
		switch {
		case c != nil:
			p.needs[c.scope] = true
			p.writesWeights = p.writesWeights || c.scope == perPlace && program.Written[number]
		case n.Name == elapsedInput:
			p.elapsed = buffer
			p.needs[perSynapse] = true
		case n.Name == deliveredInput:
			p.delivered = buffer
			p.needs[perTarget] = true
		case n.Name == resultInput:
			p.result = buffer
		}
	}
	return p
}

// begin prepares for one trial.
func (p *pass) begin(row int) {
	p.row = row
	p.lanes = 0
	for _, c := range p.columns {
		if c != nil && c.read != nil {
			c.read(c.values, row)
		}
	}
	if p.DependsOnMoment() {
		p.model.row = row
		p.At(p.model.inputs, p.model.component.Moment(p.key).At(int64(row)).At(p.model.round))
	}
	if p.writesWeights {
		p.model.projection.Version++
	}
}

// run takes n lanes through the program. Where their indices of a scope are nil,
// they are those that follow the lanes so far.
func (p *pass) run(at *indices, n int) {
	for number, c := range p.columns {
		buffer := p.buffers[number][:n]
		switch {
		case c == nil:
		case at[c.scope] == nil:
			buffer = c.row(p.row)[p.lanes:][:n]
		case p.Read[number]:
			gather(buffer, c.row(p.row), at[c.scope])
		}
		p.Bind(number, buffer)
	}
	if p.elapsed != nil {
		p.measureElapsed(at[perSynapse], n)
	}
	_, finite := p.Run(n, p.lanes, nil)
	for number, c := range p.columns {
		if c != nil && p.Written[number] && at[c.scope] != nil {
			scatter(c.row(p.row), p.buffers[number][:n], at[c.scope])
		}
	}
	if p.delivered != nil {
		p.model.relay.add(p.row, p.delivered[:n], at[perTarget])
	}
	if !finite {
		p.findBlowUp(at, n)
	}
	p.lanes += n
}

func gather(dst, values []float32, indices []int32) {
	for i, index := range indices[:len(dst)] {
		dst[i] = values[index]
	}
}

func scatter(dst, values []float32, indices []int32) {
	for i, index := range indices[:len(values)] {
		dst[index] = values[i]
	}
}

// measureElapsed sets the time since each synapse was last brought up to date.
// Unless the pass only reads, that is then now.
func (p *pass) measureElapsed(synapses []int32, n int) {
	m := p.model
	updated := m.updated[p.row*m.capacity(perSynapse):]
	dt := float32(m.component.Dt)
	for i := range p.elapsed[:n] {
		synapse := p.lanes + i
		if synapses != nil {
			synapse = int(synapses[i])
		}
		p.elapsed[i] = dt * float32(m.reached-updated[synapse])
		if p.result == nil {
			updated[synapse] = m.reached
		}
	}
}

func (p *pass) findBlowUp(at *indices, n int) {
	for number, c := range p.columns {
		values := p.buffers[number][:n]
		if c != nil && at[c.scope] == nil {
			values = c.row(p.row)[p.lanes:][:n]
		}
		for _, value := range values {
			if p.Written[number] && p.model.failure == nil && !(math.Abs(float64(value)) <= math.MaxFloat32) {
				name := strings.TrimPrefix(p.Vectors[number].Name, "variable ")
				if name == resultInput {
					name = p.model.weight.Name
				}
				p.model.failure = fmt.Errorf("the variable %s of a synapse has become %v; check the rule's equations", name, value)
			}
		}
	}
}

// sweep runs over all values of the pass's scope.
func (p *pass) sweep(row int) {
	if p == nil {
		return
	}
	p.begin(row)
	all := p.model.outgoing
	for total := p.model.length(p.scope); p.lanes < total; {
		var at indices
		if p.scope == perSynapse {
			for _, s := range [...]scope{perSource, perTarget, perPlace} {
				at[s] = all.indices[s][p.lanes:]
			}
		}
		p.run(&at, min(batchLanes, total-p.lanes))
	}
}

// evaluate sets dst to the result for each source or target.
func (p *pass) evaluate(dst []float32, row int) {
	p.begin(row)
	for p.lanes < len(dst) {
		first := p.lanes
		p.run(new(indices), min(batchLanes, len(dst)-first))
		copy(dst[first:p.lanes], p.result)
	}
}

// overNeurons runs over some sources or targets.
func (p *pass) overNeurons(row int, neurons []int32) {
	if p == nil {
		return
	}
	p.begin(row)
	for p.lanes < len(neurons) {
		var at indices
		at[p.scope] = neurons[p.lanes:]
		p.run(&at, min(batchLanes, len(neurons)-p.lanes))
	}
}

// overSynapses runs over the synapses of some sources or targets.
func (p *pass) overSynapses(row int, neurons []int32, all *contacts) {
	if p == nil {
		return
	}
	p.begin(row)
	batch := &p.model.batch
	n := 0
	for _, neuron := range neurons {
		for first, end := int(all.starts[neuron]), int(all.starts[neuron+1]); first < end; {
			count := min(end-first, batchLanes-n)
			for s, needed := range p.needs {
				if needed {
					copy(batch[s][n:], all.indices[s][first:first+count])
				}
			}
			first += count
			n += count
			if n == batchLanes {
				p.run(batch, n)
				n = 0
			}
		}
	}
	if n > 0 {
		p.run(batch, n)
	}
}

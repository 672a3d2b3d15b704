package plasticity

import (
	"fmt"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// product changes all weights by a sum of terms f(source)·g(target), as most rules
// on activity do. Summed over a batch, each term is one product of matrices, which
// is a hundred times faster than a pass over the synapses of each trial.
type product struct {
	model *synapseModel
	terms []*productTerm
	sum   []float32 // by place
}

type productTerm struct {
	source, target *pass
	pre            tensor.Matrix
	post           tensor.Panels
	postRow        []float32
}

// newProduct returns nil unless a change of the weights has that form.
func (m *synapseModel) newProduct(name string, change *formula.Node) *product {
	one := m.Number(1)
	pairs := m.Expand(change, formula.Expansion{One: one, Join: m.Mul, Leaf: func(n *formula.Node) []formula.Pair {
		switch m.scopeOf(n) {
		case perSynapse:
			return nil
		case perTarget:
			return []formula.Pair{{First: one, Second: n}}
		}
		return []formula.Pair{{First: n, Second: one}}
	}})
	if pairs == nil {
		return nil
	}
	p := &product{model: m}
	c := m.component
	sim.Slice(c, "change of weights", &p.sum, m.capacity(perSynapse), sim.Scratch)
	for i, pair := range pairs {
		term := new(productTerm)
		term.source = m.newPass(name, perSource, m.result(m.Mul(m.share(), pair.First)))
		term.target = m.newPass(name, perTarget, m.result(pair.Second))
		c.Matrix(fmt.Sprint("factors of sources ", i), &term.pre, m.capacity(perSource), sim.Scratch)
		c.Panels(fmt.Sprint("factors of targets ", i), &term.post, c.MaxRows, m.capacity(perTarget), sim.Scratch)
		sim.Slice(c, "factors of one trial", &term.postRow, m.capacity(perTarget), sim.Scratch)
		p.terms = append(p.terms, term)
	}
	return p
}

// collect computes the factors of one trial.
func (p *product) collect(row int) {
	for _, term := range p.terms {
		term.pre.Rows = p.model.component.Trial().Rows
		term.post.Rows = term.pre.Rows
		term.source.evaluate(term.pre.Row(row), row)
		term.target.evaluate(term.postRow, row)
		term.post.SetRow(row, term.postRow, 1)
	}
}

// apply changes the weights, once the factors of all trials are there.
func (p *product) apply() {
	projection := p.model.projection
	for i, term := range p.terms {
		projection.Synapses.Accumulate(tensor.All, p.sum, &term.pre, &term.post, i > 0, nil)
		projection.Pool.Wait()
	}
	tensor.Axpy(projection.Synapses.Weights(), p.sum, 1)
	projection.Synapses.Commit(0, len(p.sum))
	projection.Version++
}

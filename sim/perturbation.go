package sim

import "github.com/etasim/etasim/sim/tensor"

// Perturbations are what an experimenter does to a population's neurons. Each
// matrix is set while building, has a value for each neuron and trial, and does
// nothing while it has no rows.
type Perturbations struct {
	// Injected is added to the drive.
	Injected *tensor.Matrix
	// Spared is 0 for a neuron whose activity or spikes are suppressed, and otherwise 1.
	Spared *tensor.Matrix
}

func acts(m *tensor.Matrix) bool { return m != nil && m.Rows > 0 }

// perturbedRows returns how many trials the perturbations and lesions tell apart.
func (p *Population) perturbedRows() (rows int) {
	if p.Injected != nil {
		rows = p.Injected.Rows
	}
	if p.Spared != nil {
		rows = max(rows, p.Spared.Rows)
	}
	for _, factor := range p.factors {
		rows = max(rows, factor.Rows)
	}
	return rows
}

// silence removes the spikes of a block's neurons that are not spared, and returns the rest.
func (p *Population) silence(b *Block, list []int32) []int32 {
	spared := b.Of(p.Spared)
	if p.Spiking.Repeats {
		tensor.Multiply(b.Counts, spared)
	}
	kept := list[:0]
	for _, neuron := range list {
		if spared[int(neuron)-b.Lo] != 0 {
			kept = append(kept, neuron)
		}
	}
	return kept
}

// SetFactor has all that a projection delivers multiplied by a value for each
// trial, whenever the matrix has rows. Call it while building.
func (p *Projection) SetFactor(factor *tensor.Matrix) {
	p.factor = factor
	p.Target.factors = append(p.Target.factors, factor)
	if p.Reciprocal != nil {
		p.Reciprocal.SetFactor(factor)
	}
}

// HasFactor reports whether SetFactor has been called.
func (p *Projection) HasFactor() bool { return p.factor != nil }

// Factor returns the present factor in a trial: 1, unless the projection is lesioned.
func (p *Projection) Factor(row int) float32 {
	if acts(p.factor) {
		return p.factor.At(row, 0)
	}
	return 1
}

// DriveScale returns what a trial's row of Drive is multiplied by on its way into the target.
func (p *Projection) DriveScale(row int) float32 {
	return p.Scale(p.Delivered).At(row, 0) * p.Factor(row)
}
